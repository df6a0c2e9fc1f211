"""Looks in what was sent for words and numbers that a learner must never get."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from hashlib import sha256
from typing import get_args

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.play import Reason, Verb
from nursery_lab.runs.experiment import Experiment
from nursery_lab.selfcheck.hygiene.inventory import Part
from nursery_lab.selfcheck.hygiene.results import Kind, Leak
from nursery_lab.worlds.choice import ChoiceWorld

_PROTOCOL = frozenset({"", "talk", *get_args(Verb), *get_args(Reason)})
_BUILT_IN_NAMES = frozenset(
    {
        ChoiceWorld.game,
        *(step.role for step in ChoiceWorld.script),
        "target",
        "candidates",
        "reward",
        "success",
        "action",
    }
)
_FORMS: dict[Kind, re.Pattern[str]] = {
    "error_text": re.compile(r"Traceback|[A-Za-z]Error\b|Exception\b|Errno"),
    "id_or_hash": re.compile(r"(?=[0-9]{0,15}[a-f])(?=[a-f]{0,15}[0-9])[0-9a-f]{16}|[0-9a-f]{8}-[0-9a-f]{4}-"),
}
_SHORTEST_IN_ARRAYS = 3
_TOO_LONG_FOR_CHANCE = 6


def labels_of(experiment: Experiment) -> set[str]:
    catalogue = experiment.world.catalogue
    attributes = catalogue.objects.attributes if catalogue else ()
    return {label for attribute in attributes for label in (attribute.name, *attribute.values)}


def names_sent(parts: Sequence[Part], experiment: Experiment) -> dict[str, str]:
    """Each string outside the protocol's vocabulary, and the first place where it was sent."""
    fixed = _PROTOCOL.union(*(carrier.limits for carrier in experiment.carriers.values()))
    found: dict[str, str] = {}
    for part in parts:
        for text in (*part.keys, *([part.value] if isinstance(part.value, str) else [])):
            if text not in fixed:
                found.setdefault(text, part.path)
    return found


def find_text(parts: Sequence[Part], experiment: Experiment, innocent: Collection[str]) -> list[Leak]:
    """`innocent` are labels that were changed with no effect on any frame, so a name may share them by chance."""
    secrets = _secrets(experiment)
    suspect = {text: kind for text, kind in secrets.items() if text not in innocent}
    return [*_in_names(parts, experiment, suspect), *_in_numbers(parts, experiment.options.seed, secrets)]


def _secrets(experiment: Experiment) -> dict[str, Kind]:
    secrets: dict[str, Kind] = dict.fromkeys(sorted(labels_of(experiment)), "label")
    for key, file in experiment.files.items():
        if key.startswith("world."):
            secrets[file.name] = "file_name"
            secrets[sha256(file.content).digest()[:8].decode("latin-1")] = "id_or_hash"
    secrets[str(experiment.options.seed)] = "seed"
    return secrets


def _in_names(parts: Sequence[Part], experiment: Experiment, secrets: Mapping[str, Kind]) -> Iterator[Leak]:
    world = experiment.world
    declared = {world.game, *world.roles, *world.shapes, *experiment.carriers, *world.briefing_words}
    declared = declared.union(*world.told.values(), *(step.notes for step in experiment.setup("a").spec.steps))
    for name, path in names_sent(parts, experiment).items():
        if name not in declared:
            yield Leak("unlisted_text", path, f"{name!r} is not a role, channel, shape or outcome of the world")
        if name in _BUILT_IN_NAMES:
            continue
        for text, kind in secrets.items():
            if _words(text).strip() and _words(text) in _words(name):
                yield Leak(kind, path, f"the name holds {text!r}")
        yield from (Leak(kind, path, f"the name is {name!r}") for kind, form in _FORMS.items() if form.search(name))


def _words(text: str) -> str:
    """Whole words between spaces, so that "red" is found in "is_red" and "isRed", but not in "shared"."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold())
    return f" {' '.join(words)} "


def _in_numbers(parts: Sequence[Part], seed: int, secrets: Mapping[str, Kind]) -> Iterator[Leak]:
    arrays: dict[str, list[Array]] = defaultdict(list)
    for part in parts:
        numeric = isinstance(part.value, np.ndarray | int | float | tuple)
        if numeric and not part.path.startswith("turn.inbox"):  # the stand-ins' own marks, which are random
            array = np.asarray(part.value).ravel()
            if ((array != 0) & (array != 1)).any():
                arrays[part.path].append(array)
    for path, found in arrays.items():
        numbers = np.concatenate(found)
        if (numbers.astype(np.float64) == seed).any():
            yield Leak("seed", path, "it holds the run's seed")
        raw = b"".join(array.tobytes() for array in found).decode("latin-1")
        yield from _spelled(path, (_code_points(numbers), raw), secrets)


def _code_points(numbers: Array) -> str:
    values = numbers.astype(np.float64)
    valid = (values > 0) & (values < 0x110000) & (values == np.floor(values))
    return np.where(valid, values, 0).astype("<u4").tobytes().decode("utf-32-le", "replace")


def _spelled(path: str, readings: Sequence[str], secrets: Mapping[str, Kind]) -> Iterator[Leak]:
    found: dict[Kind, str] = {}
    for reading in readings:
        counts = Counter(reading)
        for text, kind in secrets.items():
            cased = {text, text.lower(), text.upper()}
            spellings = cased | {each.encode(errors="replace").decode("latin-1") for each in cased}
            if any(_beyond_chance(spelling, reading, counts) for spelling in spellings):
                found.setdefault(kind, text)
        for kind, form in _FORMS.items():
            if sum(map(counts.__contains__, "abcdefnor")) > 1 and (match := form.search(reading)):
                found.setdefault(kind, match[0])
    return (Leak(kind, path, f"its numbers spell {text!r}") for kind, text in found.items())


def _beyond_chance(text: str, reading: str, counts: Mapping[str, int]) -> bool:
    """A short word turns up in enough random numbers, so it must be more frequent than its letters explain."""
    if len(text) < _SHORTEST_IN_ARRAYS or not all(letter in counts for letter in text):
        return False
    if len(text) >= _TOO_LONG_FOR_CHANCE:
        return text in reading
    expected = len(reading) * math.prod(counts[letter] / len(reading) for letter in text)
    return reading.count(text) > 2 + 3 * expected + 5 * math.sqrt(expected)
