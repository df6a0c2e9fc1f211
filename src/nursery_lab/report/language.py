"""A speaker's language, to be looked at: its entries with examples, its messages in parts, its course, its failures."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nursery_lab.analysis.codes import usual_messages
from nursery_lab.analysis.directions import listener_of, speaker_of
from nursery_lab.analysis.episodes import Episodes, joined, picks
from nursery_lab.analysis.result import Analysis
from nursery_lab.core.arrays import Array
from nursery_lab.core.marks import mark_name
from nursery_lab.core.objects import Catalogue
from nursery_lab.metrics.dictionary import Dictionary, Morpheme
from nursery_lab.metrics.glosses import Glossary
from nursery_lab.records import probes as names
from nursery_lab.records.interactions import Interactions
from nursery_lab.records.record import Record
from nursery_lab.report.heat import are_marks
from nursery_lab.report.pictures import Gallery

_MOST_MESSAGES, _MOST_FOLLOWED, _MOST_MISSES, _MOST_CONFUSIONS = 48, 6, 6, 4
_STAGES = (0.02, 0.1, 0.25, 0.5)
_USES_A_STAGE, _MOST_ROUNDS_A_STAGE = 12, 16
_FAILED_IN = {names.ALL_HELD_OUT: "held-out", names.ALL_SEEN: "seen", names.HELD_OUT: "held-out", names.SEEN: "seen"}


@dataclass(frozen=True)
class Piece:
    """Marks that go together. Those that the dictionary does not read have no `meaning`, and an `attribute` of -1."""

    marks: str
    meaning: str = ""
    attribute: int = -1


@dataclass(frozen=True)
class Said:
    object: int
    pieces: list[Piece]
    picked: int | None = None


@dataclass(frozen=True)
class Failures:
    """confusions: an attribute, the value meant, the value picked, and how often."""

    pool: str
    episodes: int
    choices: int
    missed: int
    confusions: list[tuple[str, str, str, int]]
    misses: list[Said]


@dataclass(frozen=True)
class Language:
    """examples: by attribute and meaning. course: by object, its usual message at each of `stages`, and at the end."""

    speaker: str
    listener: str
    objects: int
    messages: list[Said]
    examples: dict[tuple[int, str], Said]
    stages: list[int]
    course: dict[int, list[list[Piece] | None]]
    failures: Failures


class Splitter:
    """Reads messages with a run's dictionary."""

    def __init__(self, glossary: Glossary, catalogue: Catalogue) -> None:
        self._objects = objects = catalogue.objects
        numbers = {
            (one.name, value): (index, code)
            for index, one in enumerate(objects.attributes)
            for code, value in enumerate(one.values)
        }
        morphemes = (
            Morpheme(
                tuple(int(mark or 0) for mark in one.form),
                tuple(numbers[name, str(value)] for name, value in one.meaning.items()),
                one.position,
                one.support,
                one.precision,
            )
            for one in glossary.morphemes
        )
        self.dictionary = Dictionary(tuple(morphemes), len(objects.attributes))

    def split(self, messages: Array, targets: Sequence[int] | None = None) -> list[list[Piece]]:
        """Given the objects that were meant, it uses only the entries that are true of them."""
        meanings = None if targets is None else self._objects.codes[list(targets)].astype(np.int64)
        starts = self.dictionary.starts(messages.astype(np.int64), meanings)
        return [list(self._pieces(marks, at)) for marks, at in zip(messages.tolist(), starts.tolist(), strict=True)]

    def _pieces(self, marks: list[int], starts: list[int]) -> Iterator[Piece]:
        at, end = 0, max((place + 1 for place, mark in enumerate(marks) if mark >= 0), default=0)
        while at < end:
            if starts[at] < 0:
                yield Piece(mark_name(marks[at]))
                at += 1
                continue
            part = self.dictionary.morphemes[starts[at]]
            words = " + ".join(self._objects.attributes[index].values[value] for index, value in part.meaning)
            yield Piece(" ".join(map(mark_name, part.form)), words, part.meaning[0][0])
            at += len(part.form)


def languages(record: Record, analysis: Analysis, gallery: Gallery) -> dict[str, Language]:
    """By the speaker's chair. Signs that only training had are added to the `gallery`."""
    glossaries, catalogue = analysis.result.dictionary or {}, record.catalogue
    spoken = {way: some for way, some in analysis.probes.get(names.SEEN, {}).items() if are_marks(some.sent)}
    return {
        chair: _language(record, analysis, way, Splitter(glossaries[chair], catalogue), gallery)
        for way in spoken
        if catalogue and analysis.result.disposition == "valid" and (chair := speaker_of(way)) in glossaries
    }


def _language(record: Record, analysis: Analysis, way: str, splitter: Splitter, gallery: Gallery) -> Language:
    code = dict(sorted(usual_messages(analysis.probes[names.SEEN][way]).items()))
    every = list(map(Said, code, splitter.split(np.array(list(code.values())), list(code))))
    examples: dict[tuple[int, str], Said] = {}
    for said in sorted(every, key=lambda one: sum(not piece.meaning for piece in one.pieces)):
        examples |= {key: said for piece in said.pieces if (key := (piece.attribute, piece.meaning)) not in examples}
    stages = dict(_stages(record, way, len(code), gallery))

    def earlier(one: int) -> list[list[Piece] | None]:
        return [splitter.split(np.array([then[one]]), [one])[0] if one in then else None for then in stages.values()]

    course = {said.object: [*earlier(said.object), said.pieces] for said in _spread(every, _MOST_FOLLOWED) if stages}
    failures, shown = _failures(record, analysis, way, splitter), _spread(every, _MOST_MESSAGES)
    return Language(speaker_of(way), listener_of(way), len(every), shown, examples, list(stages), course, failures)


def _spread(every: list[Said], most: int) -> list[Said]:
    """By one fixed draw, so that none is picked to flatter."""
    return [every[at] for at in sorted(np.random.default_rng(0).permutation(len(every))[:most].tolist())]


def _stages(
    record: Record, way: str, objects: int, gallery: Gallery
) -> Iterator[tuple[int, dict[int, tuple[int, ...]]]]:
    """The rounds played, and each object's commonest message in the last few of them."""
    schedule, training = record.manifest.experiment["schedule"], Interactions.of(record, "training")
    span = min(-(-2 * _USES_A_STAGE * objects // schedule["batch"]), _MOST_ROUNDS_A_STAGE)
    ends = sorted({round(share * schedule["rounds"]) for share in _STAGES} - {0})
    speaker = record.manifest.holders[speaker_of(way)]
    alike = record.manifest.script_of("training") == record.manifest.script_of("probes")
    for before, end in pairwise([0, *ends] if alike else ()):
        lanes = training.select(rounds=range(max(end - span, before), end), direction=way)
        if some := [episodes for lane, episodes in picks(record, lanes) if lane.cast[lane.talk.sender] == speaker]:
            if (said := joined(some)).forms:
                gallery.add(said.forms["sent"])
            yield end, usual_messages(said)


def _failures(record: Record, analysis: Analysis, way: str, splitter: Splitter) -> Failures:
    """In the hardest test that was played."""
    assert record.catalogue
    objects, test = record.catalogue.objects, next(name for name in _FAILED_IN if way in analysis.probes.get(name, ()))
    episodes: Episodes = analysis.probes[test][way]
    picked = episodes.objects_at(episodes.action)
    rows = np.flatnonzero(picked != episodes.object)
    moved = rows[picked[rows] >= 0]
    meant, taken = objects.codes[episodes.object[moved]], objects.codes[picked[moved]]
    confused = Counter((int(at), int(meant[row, at]), int(taken[row, at])) for row, at in np.argwhere(meant != taken))
    confusions = [
        (objects.attributes[at].name, objects.attributes[at].values[was], objects.attributes[at].values[took], count)
        for (at, was, took), count in confused.most_common(_MOST_CONFUSIONS)
    ]
    first = {int(episodes.object[row]): row for row in rows[::-1].tolist()}
    worst = [first[one] for one, _ in Counter(episodes.object[rows].tolist()).most_common(_MOST_MISSES)]
    pieces = splitter.split(episodes.sent[worst]) if worst else []
    misses = [
        Said(int(episodes.object[row]), parts, int(picked[row])) for row, parts in zip(worst, pieces, strict=True)
    ]
    return Failures(_FAILED_IN[test], len(episodes), episodes.choices, len(rows), confusions, misses)
