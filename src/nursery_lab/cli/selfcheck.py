"""The commands that test the lab itself, and a user's own world, carrier or learner."""

import secrets
import shlex
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import redirect_stdout
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NoReturn

import typer

from nursery_lab.cli.arguments import ExperimentName, Overrides, Seed, by_key
from nursery_lab.cli.output import AsJson, complain, say, say_json
from nursery_lab.core.extras import install_command
from nursery_lab.report.columns import aligned


def calibrate(
    seed: Annotated[
        int | None, typer.Option(min=0, help="Of the languages and the runs. By default, a fresh one.")
    ] = None,
    languages: Annotated[int, typer.Option(min=0, help="How many languages to draw. Every other one is flawed.")] = 10,
    out: Annotated[Path | None, typer.Option(help="A new folder in which to keep the runs.")] = None,
    as_json: AsJson = False,
) -> None:
    """Play pairs whose truth is known, and check that each gets its known result."""
    from nursery_lab.selfcheck import calibration

    chosen = secrets.randbelow(10**9) if seed is None else seed
    (complain if as_json else say)(f"Seed {chosen}. To play these pairs again, add --seed {chosen}.")
    try_each(lambda folder: calibration.calibrate(folder, chosen, languages), out, "pairs", as_json, seed=chosen)


def tamper_test(
    out: Annotated[Path | None, typer.Option(help="A new folder in which to keep the forgeries.")] = None,
    as_json: AsJson = False,
) -> None:
    """Play a small run, tamper with it in every known way, and check that the verifier catches each (E00)."""
    from nursery_lab.selfcheck.tampering import try_cases

    try_each(try_cases, out, "cases", as_json)


def try_each(
    cases: Callable[[Path], Iterable[Any]], out: Path | None, called: str, as_json: bool, **facts: Any
) -> NoReturn:
    """`cases` fills a new folder. Each has a `name`, what was `expected` and `observed`, and whether that is `ok`.

    It may have `traits` to show beneath it. `facts` go into the JSON.
    """
    from nursery_lab.runs.play import choose_folder

    tried = []
    with tempfile.TemporaryDirectory() as scratch:
        for case in cases(choose_folder(out or Path(scratch), "")):
            tried.append(case)
            line = f"{'ok' if case.ok else 'WRONG':<6}{case.name:<33}{case.observed}"
            (complain if as_json else say)(line if case.ok else f"{line} (expected {case.expected})")
            if traits := getattr(case, "traits", ""):
                (complain if as_json else say)(f"{'':<8}{traits}")
    ok = all(case.ok for case in tried)
    if as_json:
        say_json({"ok": ok, **facts, called: tried})
    raise typer.Exit(0 if ok else 1)


def channel_test(as_json: AsJson = False) -> None:
    """Have planted learners try every other route, at each level of isolation (E01)."""
    from nursery_lab.seats.sandbox import why_unavailable
    from nursery_lab.selfcheck.channel_test.routes import LEVELS, try_routes

    complain("This takes about a minute.")
    if obstacle := why_unavailable():
        complain(f"The sandbox is left out: {obstacle}.")
    cells = list(try_routes())
    ok = all(cell.ok for cell in cells)
    if as_json:
        say_json({"ok": ok, "routes": cells})
        raise typer.Exit(0 if ok else 1)
    words = {
        (cell.route, cell.isolation): (cell.state.upper() if cell.state == "open" else cell.state)
        + (f" {cell.success.value:.2f}" if cell.success else "")
        + ("" if cell.ok else " (WRONG)")
        for cell in cells
    }
    routes = dict.fromkeys(cell.route for cell in sorted(cells, key=lambda cell: cell.success is not None))
    rows = ([route, *(words.get((route, level), "-") for level in LEVELS)] for route in routes)
    say("\n".join(aligned([["Route", *LEVELS], *rows])))
    say("Figures are success with the channel muted, where chance is 0.50.")
    raise typer.Exit(0 if ok else 1)


if TYPE_CHECKING:
    from nursery_lab.selfcheck.hygiene.results import Bound, Hygiene

_ENDINGS = {
    "clean": "CLEAN: the audit found no leak.",
    "leak": "LEAK: a learner gets something that it must not. Mend the world before you trust its results.",
    "inconclusive": "INCONCLUSIVE: no leak is shown, or ruled out. Raise --episodes, or install what is named above.",
}


def hygiene_test(
    experiment: ExperimentName = "shapes",
    seed: Seed = None,
    settings: Overrides = None,
    episodes: Annotated[int | None, typer.Option(min=1, help="Episodes for each probe. Default: 20,000.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check that neither language nor the answer reaches a learner with its observations."""
    from nursery_lab.selfcheck.hygiene.audit import EPISODES, audit

    with redirect_stdout(sys.stderr):  # a user's own world may print
        found = audit(experiment, seed=seed, settings=by_key(settings), episodes=episodes or EPISODES)
    if as_json:
        say_json(found)
    else:
        say("\n".join([*_fields(found), "", *_text(found), "", *_guesses(found), "", _ENDINGS[found.status]]))
    raise typer.Exit(0 if found.ok else 1)


def _fields(found: "Hygiene") -> Iterator[str]:
    yield f"What reaches a learner in the world {found.world} (n is the number of episodes)"
    for role, fields in groupby(found.fields, lambda field: field.role):
        yield f"  {role or 'every seat'}"
        yield from aligned(((field.path, f"{field.type} {' or '.join(field.shapes)}") for field in fields), indent=4)


def _text(found: "Hygiene") -> Iterator[str]:
    yield "Text"
    yield f"  Names that the world chose: {', '.join(found.names) or 'none'}."
    yield f"  Changed for a second play: {', '.join(found.changed) or 'nothing, since it has no labels or files'}."
    yield from (f"  LEAK ({leak.kind.replace('_', ' ')}) in {leak.path}: {leak.detail}." for leak in found.leaks)
    if (pictures := found.pictures) and pictures.read:
        yield f"  Searched for writing: {pictures.read:,} of the {pictures.shown:,} pictures shown."
    elif pictures:
        yield f"  The pictures were NOT searched for writing. For that, run: {shlex.join(install_command('ocr'))}"
    if not found.leaks:
        yield "  No label, column name, file name, error text, seed, id or hash was found."


def _guesses(found: "Hygiene") -> Iterator[str]:
    yield f"Guessing the target with no message (clean if the upper bound is below {found.margin:+.3f})"
    yield from (f"  {bound.role} in {bound.phase}: {_guess(bound)}" for bound in found.bounds)
    if not found.bounds:
        yield "  This part does not apply: the world's scenes have no target for a role to pick."


def _guess(bound: "Bound") -> str:
    if (gain := bound.advantage) is None:
        return f"inconclusive, with only {bound.scored:,} episodes to score"
    status = f"LEAK through {bound.cue}" if bound.status == "leak" else bound.status
    return f"{status}; {gain.value:+.3f} over chance ({gain.low:+.3f} to {gain.high:+.3f}) in {bound.scored:,} episodes"


def check(
    subject: Annotated[Literal["world", "carrier", "learner"], typer.Argument(help="What is checked.")],
    kind: Annotated[str, typer.Argument(help="Such as file.py:Class.")],
    experiment: Annotated[str, typer.Option(help="Where it is tried: a TOML file, or a preset's name.")] = "shapes",
    settings: Overrides = None,
    as_json: AsJson = False,
) -> None:
    """Check your own world, carrier or learner against its contract."""
    import nursery_lab

    with redirect_stdout(sys.stderr):  # a user's own code may print
        found = getattr(nursery_lab, f"check_{subject}")(kind, settings=by_key(settings), experiment=experiment)
    if as_json:
        say_json(found)
    else:
        rows = (("FAILED" if one.status == "failed" else one.status, one.name, one.detail) for one in found.checks)
        say("\n".join(aligned(rows)))
        say(f"\nThe {subject} {kind} {'conforms' if found.ok else 'does NOT conform'}.")
    raise typer.Exit(0 if found.ok else 1)
