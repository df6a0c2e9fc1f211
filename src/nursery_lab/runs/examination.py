"""Judges a pair that was trained elsewhere: two functions take the seats of a run that has tests and no training."""

import shutil
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from nursery_lab.core import live
from nursery_lab.core.arrays import Array
from nursery_lab.core.credentials import leaves
from nursery_lab.core.errors import BadInput
from nursery_lab.core.learner import Learner
from nursery_lab.core.objects import Catalogue
from nursery_lab.core.options import Options, parse
from nursery_lab.core.play import NOTHING, Move, Turn
from nursery_lab.core.world import MOST_CANDIDATES
from nursery_lab.runs.build import build_experiment
from nursery_lab.runs.experiment import Experiment
from nursery_lab.runs.given import GivenObjects, as_array, given_objects, whole_numbers
from nursery_lab.runs.play import check_writable, choose_folder, claim, play
from nursery_lab.runs.report import report
from nursery_lab.runs.settings import Settings, nested
from nursery_lab.runs.stored import Run
from nursery_lab.worlds.choice import ChoiceWorld, Distractors
from nursery_lab.worlds.pool import ObjectPool

_OPEN = (
    "world.candidates", "world.distractors", "schedule.test_episodes", "schedule.test_batch", "schedule.turn_seconds",
    "thresholds", "metrics", "operator", "anchor",
)  # fmt: skip
_CANDIDATES = 5
_FOR_EGG = " EGG ends each message with an extra 0: give end=0, and its max_len as length."


class _Channel(Options):
    symbols: int = Field(ge=1, le=1024)
    length: int = Field(ge=1, le=32)
    end: int | None = Field(ge=0)


class _ScenesOptions(Options):
    candidates: int = Field(ge=2, le=MOST_CANDIDATES)
    distractors: Distractors = "random"


class _FunctionOptions(Options):
    function: str


class _ShortMessage(Exception):
    """The channel was taken to be of fixed length."""


def examine(
    speak: Callable[[Any], Any],
    listen: Callable[[Any, Any], Any],
    objects: Any,
    *,
    symbols: int,
    length: int,
    held_out: Any = None,
    out: str | Path | None = None,
    end: int | None = None,
    seed: int = 1,
    settings: Mapping[str, Any] | None = None,
) -> Run:
    """Give a pair that was trained elsewhere every test, with its verdict, dictionary, evidence and report.

    speak: takes (n, attributes) targets, and returns (n, length) marks below `symbols`, padded with `NOTHING`.
    listen: takes such messages and (n, candidates, attributes) objects, and returns (n,) places among those. It must
        answer any message, even one with `NOTHING` in any or every place, among any number of candidates.
    objects: (objects, attributes) whole numbers, a data frame, or a table's path. The functions get its rows as they
        are, in NumPy arrays: of integers if every cell is one, and otherwise of Python objects.
    held_out: the rows that training never showed, as their numbers or as booleans.
    end: a mark that ends a message, such as EGG's 0. What follows it is dropped, and `listen` gets it for `NOTHING`.
    settings: for the tests, by dotted key, as in `{"schedule.test_episodes": 500}`.

    Raises `BadInput`, also for a function that raises or returns something else, and then leaves no folder.
    """
    for name, function in (("speak", speak), ("listen", listen)):
        if not callable(function):
            raise BadInput(f"{name} is a {type(function).__name__}, but it should be a function.")
    channel = parse(_Channel, nested({"symbols": symbols, "length": length, "end": end}), "")
    if channel.end is not None and channel.end >= channel.symbols:
        raise BadInput(f"end is {end}, but it should be one of the marks, from 0 to {channel.symbols - 1}.")
    given = given_objects(objects, held_out)
    chosen = {"seed": seed, **_for_the_tests(settings or {}, given)}
    folder = choose_folder(None if out is None else Path(out), f"examined-seed{seed}")
    check_writable(folder)
    pair = _Pair(speak, listen, given, channel)
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        try:
            _play(pair, chosen, played := Path(scratch, "fixed"))
        except _ShortMessage:
            pair.shortest = 1
            _play(pair, chosen, played := Path(scratch, "varying"))
        claim(folder, stack)
        try:
            shutil.copytree(played, folder, dirs_exist_ok=True)
        except OSError:
            raise BadInput(f"{folder} could not be filled. See that its disk has room, or choose another.") from None
    return report(folder)


def _for_the_tests(settings: Mapping[str, Any], given: GivenObjects) -> dict[str, Any]:
    """Both seen and held-out scenes need their candidates."""
    flat = {key: value for key, value in leaves(nested(settings), "") if not key.endswith(":")}
    for key in (key for key in flat if not any(f"{key}.".startswith(f"{one}.") for one in _OPEN)):
        raise BadInput(f"{key} is not a setting of examine. Choose from: {', '.join(_OPEN)}.")
    total, held = len(given.held_out), int(given.held_out.sum())
    room, wanted = min(held or total, total - held), flat.get("world.candidates", 2)
    if isinstance(wanted, int) and wanted > room:
        raise BadInput(
            f"held_out sets aside {held:,} of {total:,} objects, and a scene needs {wanted} that are all seen, or all "
            f"held out. Change held_out{', or lower world.candidates' if wanted > 2 else ''}."
        )
    values = nested({"schedule.turn_seconds": 86_400, "world.candidates": min(room, _CANDIDATES)})
    for table, own in nested(settings).items():
        values[table] = values[table] | own if table in values else own
    return values


class _Pair:
    """Stands between the lab's turns and the caller's functions. `fault` is what one of them did wrong."""

    def __init__(
        self, speak: Callable[[Any], Any], listen: Callable[[Any, Any], Any], given: GivenObjects, channel: _Channel
    ) -> None:
        self.functions: dict[str, Callable[..., Any]] = {"speak": speak, "listen": listen}
        self.given, self.channel, self.shortest = given, channel, channel.length
        self.fault: Exception | None = None
        self._width = channel.length

    def name(self, role: str) -> str:
        function = self.functions[role]
        return str(getattr(function, "__qualname__", type(function).__qualname__))

    def meet(self, catalogue: Catalogue) -> None:
        """A view times this (features, attributes) table is its object's codes."""
        attribute, value = catalogue.features.T[:, :, None]
        self._decoder = (value * (attribute == np.arange(len(catalogue.objects.attributes)))).astype(np.float32)

    def play(self, turn: Turn) -> Move:
        try:
            if turn.verb == "speak":
                move = self._speak(self._cells(turn.observation["target"]))
            else:
                move = self._listen(turn.inbox[0].content, self._cells(turn.observation["candidates"]))
        except Exception as error:
            self.fault = error
            raise
        return Move(move, {"nothing": np.zeros(turn.episodes, bool)})

    def _cells(self, views: Array) -> Array:
        return self.given.cells((views @ self._decoder).astype(np.intp))

    def _speak(self, targets: Array) -> Array:
        count, length, end = len(targets), self.channel.length, self.channel.end
        wanted = (
            "It should take targets of shape (n, attributes) and return whole numbers of shape (n, length), here "
            f"{(count, length)}: marks from 0 to {self.channel.symbols - 1}, and nursery_lab.NOTHING after a short "
            "message."
        )
        marks = self._call("speak", f"targets of shape {targets.shape}", wanted, targets)
        closed = marks.shape == (count, length + 1) and (marks[:, -1] == (end or 0)).all()
        if marks.shape != (count, length) and not (closed and end is not None):
            raise self._fault("speak", f"returned the shape {marks.shape}", wanted + _FOR_EGG * bool(closed))
        self._width, marks = marks.shape[1], marks[:, :length]
        if end is not None:
            marks = np.where((marks == end).cumsum(1) > 0, NOTHING, marks)
        for mark in marks[(marks < NOTHING) | (marks >= self.channel.symbols)][:1]:
            raise self._fault("speak", f"returned the mark {mark}, and symbols is {self.channel.symbols}", wanted)
        said = marks != NOTHING
        for message in marks[(said[:, 1:] & ~said[:, :-1]).any(1)][:1]:
            raise self._fault("speak", f"returned {message.tolist()}, with a mark after NOTHING", wanted)
        if (said[:, 0] & ~said[:, self.shortest - 1]).any():
            raise _ShortMessage
        return marks

    def _listen(self, heard: Array, candidates: Array) -> Array:
        (count, choices), end = candidates.shape[:2], self.channel.end
        messages = heard.astype(np.int64)
        if end is not None:
            messages = np.pad(messages, ((0, 0), (0, self._width - heard.shape[1])), constant_values=NOTHING)
            messages[messages == NOTHING] = end
        wanted = (
            "It should take messages of shape (n, length) and candidates of shape (n, candidates, attributes), and "
            f"return whole numbers of shape (n,), here ({count},): places among the candidates, from 0 to "
            f"{choices - 1}. It must answer any message, though speak would never send it"
        )
        wanted += ", or it has NOTHING (-1) in some or all places." if end is None else "."
        asked = f"messages of shape {messages.shape} and candidates of shape {candidates.shape}"
        places = self._call("listen", asked, wanted, messages, candidates)
        if places.shape != (count,):
            hint = " If those are scores, take their argmax." * (places.shape == (count, choices))
            raise self._fault("listen", f"returned the shape {places.shape}", wanted + hint)
        for place in places[(places < 0) | (places >= choices)][:1]:
            raise self._fault("listen", f"returned the place {place}", wanted)
        return places

    def _call(self, role: str, asked: str, wanted: str, *arguments: Array) -> Array:
        try:
            returned = self.functions[role](*arguments)
        except (Exception, SystemExit) as error:
            raise self._fault(role, f"raised {type(error).__name__}: {error!s:.300}, for {asked}", wanted) from error
        if (array := as_array(returned)) is None:
            raise self._fault(role, f"returned a {type(returned).__name__} whose parts differ in shape", wanted)
        if (whole := whole_numbers(array)) is None:
            what = f"values of shape {array.shape} that are not whole numbers" if array.ndim else f"{returned!r:.60}"
            raise self._fault(role, f"returned {what}", wanted)
        return whole

    def _fault(self, role: str, what: str, wanted: str) -> BadInput:
        name = self.name(role)
        return BadInput(f"{role}{'' if name == role else f' ({name})'} {what}. {wanted}")


def _play(pair: _Pair, chosen: Mapping[str, Any], folder: Path) -> None:
    class Scenes(ChoiceWorld):
        Options = _ScenesOptions

        def __init__(self, options: _ScenesOptions, rng: np.random.Generator) -> None:
            objects = pair.given.objects
            # The functions are never shown a combination that is not among the caller's objects.
            complete = len(objects.codes) == np.prod([float(len(one.values)) for one in objects.attributes])
            self.set_up(ObjectPool(objects, rng, pair.given.held_out, varies=bool(complete)), options.candidates, ())
            if options.distractors == "hard":
                self.make_hard(rng)
            pair.meet(self.catalogue)

    class Function(Learner):
        Options = _FunctionOptions

        def play(self, turn: Turn) -> Move:
            return pair.play(turn)

    pair.fault = None
    with live.holding(Scenes, "examined") as world, live.holding(Function, "function") as learner:
        play(_experiment(pair, chosen, world, learner), folder, lambda _: None)
    if pair.fault:
        raise pair.fault


def _experiment(pair: _Pair, chosen: Mapping[str, Any], world: str, learner: str) -> Experiment:
    fixed = {
        "isolation": "inline",
        "world.kind": world,
        "channel": {"symbols": pair.channel.symbols, "length": pair.channel.length},
        "learner": {"kind": learner, "a": {"function": pair.name("speak")}, "b": {"function": pair.name("listen")}},
        "schedule.rounds": 0,
        "schedule.batch": 2,
        "schedule.roles": "fixed",
        **({"channel.min_length": pair.shortest} if pair.shortest < pair.channel.length else {}),
    }
    values = nested(fixed, nested(chosen))
    opener = Settings("", values, Path(), ()).open
    # The functions are all that there is of the pair, so no test can show it before training.
    tests = [probe.name for probe in build_experiment(values, opener).probes if not probe.untrained]
    return replace(build_experiment(nested({"schedule.probes": tests}, values), opener), examined=True)
