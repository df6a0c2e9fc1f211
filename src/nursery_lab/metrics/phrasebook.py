"""A dictionary that can be spoken: a word for each value, and the way to set words in a message."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.play import NOTHING
from nursery_lab.metrics.dictionary import NO_PART, Dictionary, Form, Morpheme
from nursery_lab.metrics.induction import Deciphered


class Word(msgspec.Struct, frozen=True):
    """How one value is said. parts: indices of morphemes; most words have one.

    ranks: for each part, about where it starts. Parts are said in the order of their ranks.
    """

    attribute: int
    value: int
    parts: tuple[int, ...]
    ranks: tuple[float, ...]


class _Piece(NamedTuple):
    rank: float
    form: Form
    position: int | None = None
    spare: bool = False


class Phrasebook(msgspec.Struct, frozen=True):
    """Runs store it: add fields, with defaults, and no more.

    filler: for each position that a message has, the mark for a gap there.
    least: the fewest marks in a message.
    """

    deciphered: Deciphered
    words: tuple[Word, ...] = ()
    filler: tuple[int, ...] = ()
    least: int = 0

    def compose(self, meanings: Array) -> Array:
        """(rows, attributes) to (rows, length). A value that has no word goes unsaid."""
        words = {(word.attribute, word.value): word for word in self.words}
        distinct, rows = np.unique(meanings, axis=0, return_inverse=True)
        said = [self.say(words[pair] for pair in enumerate(row) if pair in words) for row in distinct.tolist()]
        return np.array(said)[rows.ravel()]

    def say(self, words: Iterable[Word]) -> list[int]:
        return self._set(sorted((piece for word in words for piece in self._pieces(word)), key=lambda one: one.rank))

    def swap(self, messages: Array, meanings: Array, attributes: Array, values: Array) -> Array:
        """Each message with the parts for one attribute taken out, and the word for a new value in their place.

        All else stays as the speaker said it; but a part that also says another value gives way to a word for each.
        A row whose attribute is -1 is left alone.
        """
        dictionary, words = self.deciphered.dictionary, {(word.attribute, word.value): word for word in self.words}
        starts, swapped = dictionary.starts(messages, meanings), messages.copy()
        for row in np.flatnonzero(attributes >= 0).tolist():
            attribute, kept, places, wanted = int(attributes[row]), [], [], dict[int, int]()
            for piece, part in _segments(dictionary, messages[row].tolist(), starts[row].tolist()):
                if part != NO_PART and attribute in (meaning := dict(dictionary.morphemes[part].meaning)):
                    places.append(piece.rank)
                    wanted |= meaning
                else:
                    kept.append(piece)
            wanted.pop(attribute, None)
            pairs = [(attribute, int(values[row])), *wanted.items()]
            new = [piece for pair in pairs if pair in words for piece in self._pieces(words[pair])]
            new.sort(key=lambda piece: piece.rank)
            # A part with no place to take goes just before whatever stands where it usually does.
            ranks = [*places, *(piece.rank - 0.5 for piece in new[len(places) :])]
            new = [piece._replace(rank=rank) for piece, rank in zip(new, ranks, strict=False)]
            swapped[row, : len(self.filler)] = self._set(self._with_room(kept, new))
        return swapped

    def _pieces(self, word: Word) -> list[_Piece]:
        morphemes = (self.deciphered.dictionary.morphemes[part] for part in word.parts)
        return [_Piece(rank, one.form, one.position) for rank, one in zip(word.ranks, morphemes, strict=True)]

    def _with_room(self, kept: list[_Piece], new: list[_Piece]) -> list[_Piece]:
        """Marks that mean nothing give way, the nearest first."""
        excess = sum(len(piece.form) for piece in kept + new) - len(self.filler)
        spare = sorted((one for one in kept if one.spare), key=lambda one: abs(one.rank - new[0].rank) if new else 0)
        dropped = spare[: max(excess, 0)]
        return sorted([*(piece for piece in kept if piece not in dropped), *new], key=lambda piece: piece.rank)

    def _set(self, pieces: Sequence[_Piece]) -> list[int]:
        room, marks = len(self.filler), list[int]()
        free = room - sum(len(piece.form) for piece in pieces)
        for piece in pieces:
            gap = self.filler[len(marks) : piece.position or 0][: max(free, 0)]
            marks += [*gap, *piece.form]
            free -= len(gap)
        marks += self.filler[len(marks) : self.least]
        return [*marks, *[NOTHING] * room][:room]


def _segments(dictionary: Dictionary, marks: list[int], starts: list[int]) -> Iterable[tuple[_Piece, int]]:
    """A message's parts with their morphemes, and its other marks one by one."""
    at = 0
    while at < len(marks):
        if (part := starts[at]) != NO_PART:
            morpheme = dictionary.morphemes[part]
            yield _Piece(at, morpheme.form, morpheme.position), part
            at += len(morpheme.form)
            continue
        if marks[at] != NOTHING:
            yield _Piece(at, (marks[at],), spare=True), NO_PART
        at += 1


def fillers(dictionary: Dictionary, meanings: Array, messages: Array) -> tuple[int, ...]:
    """For each position, the mark that most often stands there and belongs to no part; or else the like anywhere."""
    spare = (dictionary.parse(messages, meanings) == NO_PART) & (messages != NOTHING)

    def commonest(marks: Array, otherwise: int) -> int:
        return int(Counter(marks.tolist()).most_common(1)[0][0]) if len(marks) else otherwise

    anywhere = commonest(messages[spare], NOTHING)
    return tuple(commonest(column[rows], anywhere) for column, rows in zip(messages.T, spare.T, strict=True))


_PATTERNS = 3
_GUESSES = 3
_LEAST_SUPPORT = 5
_FAVOUR = 0.1  # for the speaker's usual word, in answers; an answer is the share of attributes that are right
_PRIOR_ANSWERS = 5
_SPREAD = 0.25  # about the standard deviation of an answer
_UNDERSTOOD = 0.6

_Value = tuple[int, int]


class Questioner:
    """Each value has rival words, among which it chooses by Thompson sampling. The first is the speaker's usual one.

    The rest are the speaker's other ways to say it, and guesses: marks that go with the value too loosely for the
    induction. A guess enters the dictionary only if the listener is seen to understand it.
    """

    def __init__(self, deciphered: Deciphered, meanings: Array, messages: Array, least: int) -> None:
        self._induced = deciphered
        morphemes = list(deciphered.dictionary.morphemes)
        self._rivals = _patterns(deciphered, meanings, messages)
        for pair, rivals in self._rivals.items():
            known = {one.form: index for index, one in enumerate(morphemes) if one.meaning == (pair,)}
            for guess, rank in _guesses(pair, meanings, messages):
                parts = (known.get(guess.form, len(morphemes)),)
                morphemes += [] if guess.form in known else [guess]
                rivals += [] if any(word.parts == parts for word in rivals) else [Word(*pair, parts, (rank,))]
            moved = [(word, rank) for word in rivals if len(word.parts) == 1 for rank in (-1.0, len(messages.T))]
            rivals += [msgspec.structs.replace(word, ranks=((word.ranks[0] + rank) / 2,)) for word, rank in moved]
        filler = fillers(deciphered.dictionary, meanings, messages)
        self._draft = Phrasebook(_with(deciphered, morphemes), (), filler, least)
        # For each rival: the questions that used it, their answers less the round's mean, and its own value's hits.
        self._tallies = {pair: np.zeros((3, len(rivals))) for pair, rivals in self._rivals.items()}
        self._asked: Array = np.zeros((0, 0), np.int64)
        self._chosen: Array = self._asked

    def ask(self, meanings: Array, rng: np.random.Generator) -> Array:
        """Messages for (rows, attributes) meanings. Each tries about one word, beside the best so far."""
        chosen: Array = np.full(meanings.shape, NO_PART)
        trying = rng.random(meanings.shape) < 1.5 / meanings.shape[1]
        for (attribute, value), (count, _, _) in self._tallies.items():
            rows, worth = np.flatnonzero(meanings[:, attribute] == value), self._worth((attribute, value))
            draws = rng.normal(worth, _SPREAD / np.sqrt(count + 1), (len(rows), len(worth)))
            chosen[rows, attribute] = np.where(trying[rows, attribute], draws.argmax(1), worth.argmax())
        self._asked, self._chosen = meanings, chosen
        pairs = zip(meanings.tolist(), chosen.tolist(), strict=True)
        words = ([self._rivals[n, row[n]][one] for n, one in enumerate(ones) if one != NO_PART] for row, ones in pairs)
        return np.array([self._draft.say(some) for some in words])

    def hear(self, right: Array) -> None:
        """(rows, attributes): whether the listener's pick had each value of the last questions."""
        answers = (right.mean(1) + right.all(1)) / 2
        for (attribute, value), tally in self._tallies.items():
            if (rows := self._asked[:, attribute] == value).any():
                weights = (None, answers[rows] - answers[rows].mean(), right[rows, attribute])
                tally += [np.bincount(self._chosen[rows, attribute], one, tally.shape[1]) for one in weights]

    def phrasebook(self) -> Phrasebook:
        """With the best word for each value."""
        induced, drafted = self._induced.dictionary.morphemes, self._draft.deciphered.dictionary.morphemes
        morphemes, words = list(induced), []
        for pair, rivals in self._rivals.items():
            count, _, hits = self._tallies[pair]
            guessed = np.array([any(part >= len(induced) for part in word.parts) for word in rivals])
            doubtful = guessed & ((count < _PRIOR_ANSWERS) | (hits < _UNDERSTOOD * count))
            # With many values each gets few questions, and a rival may lead by the luck of the words beside it.
            doubtful[1:] |= hits[1:] < count[1:] * (hits[0] + 0.5) / (count[0] + 1) / 2
            best = int(np.where(doubtful, -np.inf, self._worth(pair)).argmax())
            word = rivals[best]
            if guessed[best]:
                morphemes.append(drafted[word.parts[0]])
                word = msgspec.structs.replace(word, parts=(len(morphemes) - 1,))
            words.append(word)
        return msgspec.structs.replace(self._draft, deciphered=_with(self._induced, morphemes), words=tuple(words))

    def _worth(self, pair: _Value) -> Array:
        count, advantage, _ = self._tallies[pair]
        favour = (np.arange(len(count)) == 0) * _FAVOUR * _PRIOR_ANSWERS
        return np.asarray((advantage + favour) / (count + _PRIOR_ANSWERS))


def _with(deciphered: Deciphered, morphemes: list[Morpheme]) -> Deciphered:
    dictionary = msgspec.structs.replace(deciphered.dictionary, morphemes=tuple(morphemes))
    return msgspec.structs.replace(deciphered, dictionary=dictionary)


def _patterns(deciphered: Deciphered, meanings: Array, messages: Array) -> dict[_Value, list[Word]]:
    """For each value, the commonest sets of parts that say it alone; and always silence, first if it is unmarked."""
    dictionary = deciphered.dictionary
    starts, rivals = dictionary.starts(messages, meanings), {}
    alone = np.array([one.meaning[0][0] if len(one.meaning) == 1 else NO_PART for one in dictionary.morphemes] + [-1])
    unmarked = {one.meaning[0] for one in dictionary.morphemes if not one.form}
    for attribute, column in enumerate(meanings.T):
        places: dict[int, dict[tuple[int, ...], list[tuple[int, ...]]]] = defaultdict(lambda: defaultdict(list))
        for value, row in zip(column.tolist(), np.where(alone[starts] == attribute, starts, -1).tolist(), strict=True):
            if found := sorted((part, at) for at, part in enumerate(row) if part != NO_PART):
                parts, where = zip(*found, strict=True)
                places[value][parts].append(where)
        for value in np.unique(column).tolist():
            usual = sorted(places[value].items(), key=lambda item: -len(item[1]))[:_PATTERNS]
            words = [Word(attribute, value, parts, tuple(np.mean(where, 0).tolist())) for parts, where in usual]
            words.insert(0 if (attribute, value) in unmarked else len(words), Word(attribute, value, (), ()))
            rivals[attribute, value] = words
    return rivals


def _guesses(pair: _Value, meanings: Array, messages: Array) -> list[tuple[Morpheme, float]]:
    """The marks that most favour a value, each with its mean position."""
    holds, found = meanings[:, pair[0]] == pair[1], []
    own = messages[holds]
    for mark, _ in Counter(own.ravel().tolist()).most_common(4 * _GUESSES):
        where = own == mark
        if mark == NOTHING or (support := int(where.any(1).sum())) < _LEAST_SUPPORT:
            continue
        if (precision := float(holds[(messages == mark).any(1)].mean())) > 1.5 * holds.mean():
            rank = float(np.nonzero(where)[1].mean())
            found.append((Morpheme((mark,), (pair,), None, support, precision), rank))
    return sorted(found, key=lambda one: -one[0].precision * one[0].support)[:_GUESSES]
