"""The lab's part as a speaker: it makes a dictionary of each seat, commits it, and edits messages by it."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from nursery_lab.core.arrays import Array, Arrays, narrowed
from nursery_lab.core.edits import Edited
from nursery_lab.core.objects import Index, offered_objects
from nursery_lab.core.play import NOTHING
from nursery_lab.core.world import MOST_CANDIDATES
from nursery_lab.engine.loop import Played, Room
from nursery_lab.engine.probes import Probe
from nursery_lab.metrics.induction import induce
from nursery_lab.metrics.phrasebook import Phrasebook, Questioner
from nursery_lab.records import probes as names
from nursery_lab.records.entries import Place


class Decipherer:
    """It hears only tests of seen objects, so no held-out target can shape a dictionary."""

    def __init__(self, room: Room) -> None:
        world, limits = room.world.tested, room.gateway.limits
        assert world.catalogue
        self._recorder, self._codes = room.recorder, world.catalogue.objects.codes.astype(np.int64)
        (self._telling,), self._sender = world.talk.steps, world.talk.sender
        self._acts = [index for index, step in enumerate(world.script) if step.verb == "act"]
        self._room = limits["length"] - ("declarations" in limits)  # the last place is then no part of what is said
        self._least = limits.get("min_length", self._room)
        self._corpora: dict[str, list[tuple[Array, Array]]] = defaultdict(list)
        self._questioners: dict[str, Questioner] = {}
        self._books: dict[str, Phrasebook] = {}
        self._committed = False

    def hear(self, test: Probe, played: Sequence[Played]) -> None:
        listens = test.name in (names.SEEN, names.SURVEY)
        for one in played if listens or test.scenes == names.QUESTIONS else ():
            speaker, meanings = one.lane.cast[self._sender], self._at(one.scene, one.scene["target"])
            if listens:
                self._corpora[speaker].append((meanings, one.moves[self._telling][:, : self._room].astype(np.int64)))
            else:
                pick = one.moves[self._acts[0]] if len(self._acts) == 1 else one.outcome["pick"]
                self._questioners[speaker].hear((self._at(one.scene, pick) == meanings) & (pick >= 0)[:, None])

    def prepare(self, test: Probe, number: int) -> Callable[[str, Arrays, np.random.Generator, Array], Edited]:
        """The edit for round `number`. Before the first that is no question, the dictionaries are committed."""
        for speaker in sorted(self._corpora):
            meanings, messages = map(np.concatenate, zip(*self._corpora.pop(speaker), strict=True))
            self._books[speaker] = Phrasebook(deciphered := induce(meanings, messages))
            if deciphered.found:
                self._questioners[speaker] = Questioner(deciphered, meanings, messages, self._least)
        if test.scenes == names.QUESTIONS:
            return self._ask
        if not self._committed:
            self._books |= {speaker: one.phrasebook() for speaker, one in self._questioners.items()}
            for speaker, book in self._books.items():
                self._recorder.dictionary(Place("probes", number, seat=speaker), book)
            self._committed = True
        return self._swap if test.edit and test.edit.name == "swap" else self._compose

    def knows(self, speaker: str) -> bool:
        return speaker in self._questioners

    def _at(self, scene: Arrays, places: Array) -> Array:
        """(episodes, attributes): the values of the candidates at these places."""
        return np.asarray(self._codes[offered_objects(scene, len(self._codes))[np.arange(len(places)), places]])

    def _ask(self, speaker: str, scene: Arrays, rng: np.random.Generator, sent: Array) -> Edited:
        return Edited(_like(sent, self._questioners[speaker].ask(self._at(scene, scene["target"]), rng)))

    def _compose(self, speaker: str, scene: Arrays, _: np.random.Generator, sent: Array) -> Edited:
        return Edited(_like(sent, self._books[speaker].compose(self._at(scene, scene["target"]))))

    def _swap(self, speaker: str, scene: Arrays, rng: np.random.Generator, sent: Array) -> Edited:
        """Each target becomes a candidate that differs from it in one attribute: any attribute, then any value."""
        meanings, offered = self._at(scene, scene["target"]), offered_objects(scene, len(self._codes))
        if offered.shape[1] > MOST_CANDIDATES:
            offered = self._neighbours(scene["target"])
        rows, differs = np.arange(len(sent)), self._codes[offered] != meanings[:, None]
        near, attributes = differs.sum(2) == 1, differs.argmax(2)
        draws = np.take_along_axis(
            rng.permuted(np.tile(np.arange(meanings.shape[1]), (len(sent), 1)), axis=1), attributes, 1
        )
        place = np.where(near, draws + rng.random(near.shape), -1).argmax(1)
        attribute, hybrid = (
            np.where(near.any(1), table[rows, place], NOTHING) for table in (attributes, offered.astype(np.int64))
        )
        said = sent[:, : self._room].astype(np.int64)
        swapped = self._books[speaker].swap(said, meanings, attribute, self._codes[hybrid, attribute])
        return Edited(_like(sent, swapped), {"attribute": narrowed(attribute), "hybrid": narrowed(hybrid)})

    def _neighbours(self, targets: Array) -> Array:
        """(episodes, values): each target with one value in place of its own; or itself, if no object is that."""
        index, blocks = Index(self._codes), []
        for attribute, size in enumerate(self._codes.max(0) + 1):
            changed = self._codes[targets, None].repeat(size, axis=1)
            changed[:, :, attribute] = np.arange(size)
            blocks.append(index.numbers(changed))
        return np.where((found := np.hstack(blocks)) < 0, targets[:, None], found)


def _like(sent: Array, marks: Array) -> Array:
    """In the carrier's own form."""
    message = np.full_like(sent, NOTHING)
    message[:, : marks.shape[1]] = marks
    return message
