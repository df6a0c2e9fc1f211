import msgspec
import pytest
from cipher_rig import SHORT, cipher_run, facts, line, measures, status, transcript_of
from typer.testing import CliRunner

import nursery_lab
from nursery_lab.analysis.notices import study_notices
from nursery_lab.cli import app
from nursery_lab.cli.notebook_text import overview
from nursery_lab.cli.summary import summarise
from nursery_lab.records.study_entries import Condition
from nursery_lab.runs.export import export
from nursery_lab.runs.report import REPORT
from nursery_lab.selfcheck.hygiene.audit import audit
from nursery_lab.studies.notebook import open_notebook

pytestmark = pytest.mark.slow

NOTICE = "None of this is production cryptography"
ALWAYS = (NOTICE, "The auditor can always read the ledgers")
TESTED = {"schedule.test_episodes": 1000}
CONVENTION = TESTED | {"world.protocol": "convention", "schedule.rounds": 100, "schedule.batch": 64}


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    return transcript_of(cipher_run(tmp_path_factory.mktemp("earlier"), "cipher", CONVENTION, seed=101))


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    settings = TESTED | {"schedule.rounds": 40, "schedule.batch": 32, "world.salt": "<script>ran=1</script>"}
    return cipher_run(tmp_path_factory.mktemp("plain"), settings=settings)


def test_every_eavesdropper_reads_the_plain_code(plain):
    assert {value for name, value in measures(plain).items() if name not in ("muted", "lead")} == {1}
    assert [status(plain, name) for name in ("delivered", "secret", "novel")] == ["pass", "fail", "not_run"]


def test_a_convention_from_another_seed_is_new_and_still_no_secret_from_an_eavesdropper(tmp_path, earlier):
    run = cipher_run(tmp_path, "cipher", CONVENTION | {"world.earlier": earlier}, seed=102)
    assert (status(run, "novel"), status(run, "secret"), facts(run)["label"]) == ("pass", "fail", "one-run convention")
    assert measures(run)["outsider.best"] < 0.5 < 0.85 < measures(run)["fresh.best"]


def test_a_new_id_does_not_pass_for_a_new_code_when_the_seed_is_used_again(tmp_path, earlier):
    run = cipher_run(tmp_path, "cipher", CONVENTION | {"world.earlier": earlier, "world.threat": "outsider"}, seed=101)
    assert facts(run)["registered"]
    assert facts(run)["instance"] not in earlier.read_text()
    assert (measures(run)["repeated"], status(run, "novel"), status(run, "secret")) == (1, "fail", "fail")


@pytest.mark.parametrize(("threat", "secret"), [("outsider", "pass"), ("eavesdropper", "fail"), ("novelty", "not_run")])
def test_secrecy_is_judged_against_the_stated_threat_alone(tmp_path, threat, secret):
    shifted = line(meant=[*range(1, 8), 0] * 20, keys=[0] * 160, marks=[[n % 4, n // 4] for n in range(8)] * 20)
    (tmp_path / "earlier.jsonl").write_text(shifted)
    run = cipher_run(
        tmp_path / "run", settings=TESTED | {"world.threat": threat, "world.earlier": tmp_path / "earlier.jsonl"}
    )
    (tmp_path / "earlier.jsonl").unlink()
    assert nursery_lab.open_run(run.folder).result == run.result
    assert (status(run, "secret"), status(run, "novel"), measures(run)["outsider.best"]) == (secret, "pass", 0)
    assert ("the best of them reads 100%" in (run.folder / REPORT).read_text()) == (threat != "eavesdropper")


def test_the_penalty_makes_a_pair_with_a_key_hide_more(tmp_path):
    sizes = TESTED | {"schedule.rounds": 200, "schedule.batch": 64, "world.messages": 4, "channel.length": 1}
    free, pressed = (cipher_run(tmp_path / str(cost), "cipher", sizes | {"world.penalty": cost}) for cost in (0.0, 1.0))
    assert measures(pressed)["received"] > 0.9
    assert measures(pressed)["fresh.best"] < measures(free)["fresh.best"] - 0.1
    assert (pressed.result.track, facts(pressed)["shared_gradients"]) == ("ungrounded", False)


def test_a_muted_pair_delivers_nothing(tmp_path):
    run = cipher_run(tmp_path, settings=TESTED | {"schedule.control": "mute", "schedule.control_channel": "talk"})
    assert (status(run, "delivered"), status(run, "commitments_kept")) == ("fail", "pass")
    assert measures(run)["fresh.best"] < 0.2


@pytest.mark.parametrize("episodes", [0, 1])
def test_a_run_too_short_to_judge_passes_nothing_and_still_has_the_notice(tmp_path, episodes):
    run = cipher_run(tmp_path, settings={"schedule.rounds": 1, "schedule.batch": 1, "schedule.test_episodes": episodes})
    assert not {status(run, name) for name in ("delivered", "commitments_kept", "novel", "secret")} & {"pass", "fail"}
    assert NOTICE in (run.folder / REPORT).read_text()


def test_every_output_of_a_run_says_that_it_is_not_production_cryptography(plain, tmp_path):
    export(plain.folder, tmp_path, form="csv", tables=["messages"])
    done = export(plain.folder, tmp_path, form="csv", tables=["transcript"])
    files = [
        path.read_text() for path in (plain.folder / REPORT, tmp_path / "NOTICE.txt", tmp_path / "transcript.jsonl")
    ]
    printed = [summarise(plain, None), *(msgspec.json.encode(one).decode() for one in (plain.result, done))]
    assert all(NOTICE in text for text in files + printed)
    setting = ("Shared gradients: none", "Protocol: plain code", "Threat model: an eavesdropper")
    for words in (*ALWAYS, *setting, "Novelty"):
        assert all(words in text for text in (*files[:2], *printed))
    assert "<script>" not in files[0]


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_so_does_a_ledger(plain, flags):
    assert NOTICE in CliRunner().invoke(app, ["ledger", str(plain.folder), *flags]).stdout


def test_the_auditor_reads_each_seats_own_ledger(tmp_path):
    run = cipher_run(tmp_path, settings={"learner.c.kind": "random", "schedule.test_episodes": 200})
    table = run.table("plaintexts")
    assert table["message"].to_list() == table["sender_ledger"].to_list() == table["receiver_ledger"].to_list()
    assert table["marks"].to_list() == [[number % 4, number // 4] for number in table["message"]]
    assert table["eavesdropper_ledger"].null_count() == 200  # it notes no message


def test_a_study_names_the_conditions_that_shared_gradients():
    def said(world, **kinds):
        planned = {name: {"world": {"kind": world}, "learner": {"a": {"kind": kind}}} for name, kind in kinds.items()}
        return " ".join(study_notices({name: Condition({}, experiment, {}) for name, experiment in planned.items()}))

    assert "in together, and in no other" in said("cipher", apart="plain", together="joint")
    assert "in no cipher condition" in said("cipher", apart="plain", mine="mine.py:Joint")
    assert said("affect", together="joint") == ""


def test_another_run_gets_no_notice_and_no_transcript(sealed, tmp_path):
    assert export(sealed.folder, tmp_path, form="csv").notices == []
    assert not {"NOTICE", "transcript", "plaintexts"} & {file.stem for file in tmp_path.iterdir()}
    with pytest.raises(nursery_lab.BadInput, match="not a cipher run"):
        sealed.table("plaintexts")


def test_a_study_of_ciphers_says_so_too(tmp_path):
    (tmp_path / "mine.toml").write_text('experiment = "cipher-plain"\nprimary = "readings.cipher.fresh.best"')
    study = nursery_lab.study(tmp_path / "mine.toml", out=tmp_path / "study", seeds=1, settings=SHORT, workers=1)
    outputs = (str(study), msgspec.json.encode(study.result).decode(), (study.folder / REPORT).read_text())
    outputs += tuple((study.folder / name / "NOTICE.txt").read_text() for name in ("tables", "figures"))
    notebook = open_notebook([study.folder], [])
    outputs += (msgspec.json.encode(notebook).decode(),)
    assert all(words in text for text in outputs for words in (*ALWAYS, "in no cipher condition"))
    assert NOTICE in "\n".join(overview(notebook))


@pytest.mark.parametrize(
    ("preset", "settings", "words"),
    [
        ("shapes", {"world.kind": "cipher"}, "world.threat has no default"),
        ("cipher", {"world.threat": "outsider"}, "Set world.earlier"),
        ("cipher", {"world.protocol": "plain"}, "preset cipher-plain"),
        ("cipher", {"world.protocol": "ratchet"}, "preset cipher-ratchet"),
        ("cipher", {"learner.kind": "plain"}, 'world.protocol is "learned"'),
        ("cipher", {"channel": {"carrier": "prose"}}, "messages are marks"),
        ("cipher-plain", {"world.keys": 4}, "world.keys is set"),
        ("cipher-plain", {"learner.c.kind": "plain"}, "cannot be the eavesdropper"),
        ("cipher-plain", {"channel.length": 1}, "too narrow"),
        ("shapes", {"learner.kind": "ratchet"}, "only in the cipher world"),
    ],
)
def test_settings_that_would_mislabel_or_break_a_run_are_refused(tmp_path, preset, settings, words):
    with pytest.raises(nursery_lab.BadInput, match=words):
        cipher_run(tmp_path / "run", preset, settings)
    assert not (tmp_path / "run").exists()


def test_earlier_runs_on_another_channel_are_refused(tmp_path, earlier):
    with pytest.raises(nursery_lab.BadInput, match="in 2 marks out of 4, but this one has 8 in 3"):
        cipher_run(tmp_path, settings={"world.earlier": earlier, "channel.length": 3})


def test_no_observation_gives_a_hearer_the_message():
    assert audit("cipher", episodes=8000).status == "clean"


@pytest.mark.parametrize(
    ("kind", "preset"), [("neural", "cipher"), ("plain", "cipher-plain"), ("ratchet", "cipher-ratchet")]
)
def test_the_world_and_each_pair_conform(kind, preset):
    assert nursery_lab.check_world("cipher", experiment=preset, settings={"isolation": "inline"}).ok
    assert nursery_lab.check_learner(kind, experiment=preset, settings={"isolation": "inline"}).ok
