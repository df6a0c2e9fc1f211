"""Does what the manual says. `docs/development.md` tells what is run, and what is only built."""

import json
import re
import shutil
import signal
import tomllib
from itertools import product
from pathlib import Path
from unittest.mock import patch

import pytest
import typer
from docs_rig import PAGES, Command, blocks, commands
from llm_rig import competent
from model_rig import Call, model_server
from rig import ROOT, set_flags, small_run
from typer.testing import CliRunner

import nursery_lab
from nursery_lab import BadInput
from nursery_lab.cli import app
from nursery_lab.runs.api import prepare
from nursery_lab.runs.seats import seated
from nursery_lab.runs.settings import parse_override
from nursery_lab.seats.inline import InlineSeat
from nursery_lab.studies import planning, resolving
from nursery_lab.studies.study_file import read_study

pytestmark = pytest.mark.slow

FOLLOWED = (
    "README.md", "auditing.md", "ciphers.md", "export.md", "learners.md", "llm.md", "long-runs.md", "metrics.md",
    "models.md", "populations.md", "studies.md", "tutorial.md", "mechanisms.md",
)  # fmt: skip

TESTED_APART = {
    "llm-local", "learner.profile=local", "closed-door", "joint", "curriculum", "population", "generations",
    "--rpc", "--tsa-cert", "anchor.kind=evm",
}  # fmt: skip

SHORT = {"isolation": "inline", "schedule.rounds": 10, "schedule.batch": 8, "schedule.test_episodes": 10}
BIRDS = list(product(["gull", "tern", "skua", "auk"], ["north", "south", "east"], range(3000, 5000, 100)))
PROFILE = 'base_url = "http://127.0.0.1:9/v1"\nmodel = "never-asked"\ncontext_tokens = 8192\n'
NUMBERS = {"N": "1", "ROUND": "1"}
UNNAMED = {"EXPERIMENT", "STUDY", "FILE", "KIND", "KEY=VALUE"}

cli = typer.main.get_command(app)


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """The folder of a reader who has the files that the manual supposes."""
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(ROOT / "examples")
    for name in ("my-table.csv", "birds.csv", "penguins.csv"):
        Path(name).write_text("species,island,body_mass_g\n" + "".join("{},{},{}\n".format(*bird) for bird in BIRDS))
    pairs = list(product(range(3), repeat=2))
    for name in ("language.jsonl", "my-language.jsonl"):
        Path(name).write_text(
            "".join(json.dumps({"meaning": p, "message": [p[0] + 1, p[1] + 4]}) + "\n" for p in pairs)
        )
    Path("dump.txt").write_text("".join(f"{a} {b} {a + 1} {b + 4}\n" for a, b in pairs))
    stops = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
    yield tmp_path
    for number, handler in stops.items():  # a study takes them over
        signal.signal(number, handler)


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    """What the manual calls DIR."""
    return small_run(tmp_path_factory.mktemp("earlier"), SHORT | {"learner.kind": "planted", "schedule.batch": 32})


def name_games(page, monkeypatch):
    for folder in re.findall(r"export NURSERY_GAMES=(\S+)", PAGES[page].read_text("utf-8")):
        monkeypatch.setenv("NURSERY_GAMES", folder)


def parsed(command):
    """What the real command line makes of it. A sentence may name a command or a flag, and leave out its value."""
    name, *words = command.words
    if not command.typed:  # a synopsis, as in `check world|carrier KIND [--seed N]...`
        words = [re.sub(r"^\[|\]?(\.\.\.)?$", "", word) if "=[" not in word else word for word in words]
        words = [NUMBERS.get(word, word.partition("|")[0]) for word in words]
    try:
        return cli.commands[name].make_context(name, words).params
    except typer.TyperException as error:
        if command.typed or type(error).__name__ not in ("MissingParameter", "BadOptionUsage"):
            raise
        return None


def load_learners(experiment):
    """Only a learner's own code knows its options."""
    with seated(experiment, InlineSeat) as (_, loaded):
        experiment.with_learners(loaded)


def build_study(name, **options):
    """Its plan is made and checked. Its learners are loaded in this process, and not started, which is slow."""
    with (
        patch.object(resolving, "seat_maker", lambda *_: InlineSeat),
        patch.object(resolving, "start_learners", lambda _: None),
    ):
        planning.plan_study(read_study(name, **options), Path("unused"))


def build(command):
    name, given = command.words[0], parsed(command)
    if not given or name not in ("run", "study", "hygiene-test", "check"):
        return
    if UNNAMED & {word.strip("[].") for word in command.words}:
        return
    settings = dict(map(parse_override, given["settings"] or ()))
    if name == "study":
        build_study(given["name"], seeds=given["seeds"], full=given["full"], settings=settings)
        return
    if name == "check":
        key = {"world": "world.kind", "carrier": "channel.carrier", "learner": "learner.kind"}[given["subject"]]
        settings[key] = given["kind"]
    experiment, _ = prepare(given["experiment"], None, given.get("seed"), settings)
    if "reinforcer" not in str(settings):  # it needs PyTorch, and has tests of its own
        load_learners(experiment)


@pytest.mark.parametrize("page", [page for page in PAGES if any(commands(page))])
def test_every_command_is_parsed_and_its_experiment_built(page, desk, monkeypatch):
    name_games(page, monkeypatch)
    Path("mine.toml").write_text(PROFILE)
    Path("experiment.toml").touch()
    for command in dict.fromkeys(commands(page)):
        try:
            parsed(command) if is_run(command) and command.words[0] != "study" else build(command)
        except Exception as error:
            pytest.fail(f"{command}\n{error!r}")


@pytest.mark.parametrize(
    "line",
    [
        "fly",
        "verify",
        "run --sede 3",
        "run shaps",
        "run --set world.colour=red",
        "run --set learner.kind=urn --set learner.hidden=3",
        "study E99",
        "study E11 --set schedule.round=3",
    ],
)
def test_a_planted_wrong_command_is_found(line, desk):
    with pytest.raises((KeyError, typer.TyperException, BadInput)):
        build(Command("planted.md", tuple(line.split()), typed=True))


def is_run(command):
    name = command.words[0]
    if name == "study" and command.page not in ("studies.md", "tutorial.md"):
        return False
    if TESTED_APART & {*command.words}:
        return False
    return command.typed and command.page in FOLLOWED and name not in ("watch", "anchor")


def answer(request):
    """A model that plays well, says a word where it may, and does as `qualify` asks."""
    if request.sent.tools and request.sent.tools[0].name == "answer":
        return Call({"n": 0})
    if "\n# Now\n" not in request.sent.user:
        return Call({"symbols": re.findall(r"S\d\d", request.sent.user)[-2:] or ["S01"]})
    fields = request.sent.tools[0].schema["properties"]
    if "features" in fields:
        return competent(request)
    return Call({"text": "the first"} if "text" in fields else {"choice": 1})


def shrunk(command, key, server):
    """The same command, made quick. It is never left to reach any server but the test's own."""
    words = [key if re.fullmatch(r"nursery-\w+\+\.\.\.", word) else word for word in command.words]
    name, given = words[0], parsed(command)
    if name == "qualify":
        Path("mine.toml").unlink(missing_ok=True)
        return [*words, "--base-url", server.base_url, "--trials", "1"]
    if name not in ("run", "study"):
        return words
    typed, short = dict(map(parse_override, given["settings"] or ())), dict(SHORT)
    if "learner.profile" in typed:
        assert server.base_url in Path(typed["learner.profile"]).read_text()
        short |= {"schedule.rounds": 2, "schedule.batch": 1, "schedule.test_episodes": 2, "schedule.probes": ["seen"]}
    elif given.get("experiment") in (None, "shapes", "naming"):
        short["learner.kind"] = "urn"
    if "schedule.snapshot_every" in typed:
        short |= {"schedule.rounds": 2 * typed["schedule.snapshot_every"], "schedule.test_episodes": 0}
    flags = set_flags({key: value for key, value in short.items() if key not in typed})
    return words + flags + ["--seeds", "1", "--workers", "1"] * (name == "study")


@pytest.mark.parametrize("page", FOLLOWED)
def test_a_reader_can_follow(page, desk, earlier, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-the-scripted-server")
    if page == "studies.md":  # its manifest would gather the studies of other tests
        monkeypatch.setenv("NURSERY_HOME", str(desk / "home"))
    for name in ("DIR", "run"):
        shutil.copytree(earlier.folder, name)
    followed = list(filter(is_run, commands(page)))
    assert followed
    with model_server(answer) as server:
        for command in followed:
            ran = CliRunner().invoke(app, shrunk(command, earlier.result.key, server))
            assert ran.exit_code == 0, f"{command}\n{ran.output}\n{ran.exception!r}"


@pytest.mark.parametrize("page", ["running.md", "export.md", "metrics.md", "python.md"])
def test_the_python_blocks_run(page, desk, earlier, monkeypatch):
    def short(*given, settings, run=nursery_lab.run, **more):
        return run(*given, settings=settings | SHORT | {"learner.kind": "urn"}, **more)

    monkeypatch.setattr(nursery_lab, "run", short)
    shutil.copytree(earlier.folder, "runs/mine")
    pairs = list(product(range(3), repeat=2))
    found = blocks(page, "python")
    assert found
    exec(
        "\n".join(found),
        {"nursery_lab": nursery_lab, "meanings": pairs, "messages": [[a + 1, b + 4] for a, b in pairs]},
    )


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "toml")])
def test_every_toml_block_is_an_experiment_a_study_or_a_world(page, desk, monkeypatch):
    name_games(page, monkeypatch)
    for block in blocks(page, "toml"):
        Path("block.toml").write_text(block)
        keys = tomllib.loads(block).keys()
        if "actors" in keys:
            Path("mine.toml").write_text(PROFILE)
            prepare("terminal", None, None, {"world.file": "block.toml", "learner.profile": "mine.toml"})
        elif keys & {"hypothesis", "conditions", "rule"}:
            build_study("block.toml")
        else:
            load_learners(prepare("block.toml", None, None, {})[0])
