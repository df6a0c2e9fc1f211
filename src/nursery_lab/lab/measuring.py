"""Metrics for meanings and messages that come from any tool."""

import numbers
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from typing import Any

import msgspec
import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.errors import BadInput
from nursery_lab.lab.corpus import Corpus, coded_meanings, coded_messages
from nursery_lab.lab.listing import SPLITS
from nursery_lab.metrics.consistency import speaker_consistency
from nursery_lab.metrics.disentanglement import bosdis, posdis
from nursery_lab.metrics.distances import BETWEEN_MEANINGS, BETWEEN_MESSAGES
from nursery_lab.metrics.language import NO_MARK
from nursery_lab.metrics.score import PERMUTATIONS, Score
from nursery_lab.metrics.topsim import topsim
from nursery_lab.metrics.usage import entropy_bits, vocabulary_use
from nursery_lab.tables.limits import MOST_ROWS, check_shape

MOST_PERMUTATIONS = 9_999
MOST_COMPARISONS = 50_000_000
_FEW_VALUES = 50


class Measurement(msgspec.Struct, frozen=True):
    """A language's metrics. `notes` says how the input was read."""

    topsim: Score
    posdis: Score
    bosdis: Score
    entropy_bits: Score
    vocabulary_use: Score
    speaker_consistency: Score
    rows: int
    notes: list[str]


def measure(
    meanings: Iterable[Any],
    messages: Iterable[Any],
    *,
    eos: int | str | None = None,
    meaning_distance: str = "hamming",
    message_distance: str = "edit",
    permutations: int = PERMUTATIONS,
    seed: int = 0,
) -> Measurement:
    """Measure a language, given as a meaning and a message for each row. Raises `BadInput`.

    Each side is an array, a tensor, a data frame or a list of lists, of numbers or strings. Messages may differ
    in length. `eos` ends a message: it and all that follows are dropped. `meaning_distance` (hamming, euclidean,
    cosine) and `message_distance` (edit, levenshtein, hamming) are topsim's. `permutations=0` gives no nulls.
    """
    meanings, messages = _rows(meanings, "meanings"), _rows(messages, "messages")
    if len(meanings) != len(messages) or not meanings:
        raise BadInput(f"There are {len(meanings)} meanings and {len(messages)} messages. Give one of each a row.")
    return measure_corpus(
        Corpus("The input", meanings, messages, lambda row: f"Row {row}, counting from 0"),
        eos=eos,
        split=None,
        meaning_distance=meaning_distance,
        message_distance=message_distance,
        permutations=permutations,
        seed=seed,
    )


def measure_corpus(
    corpus: Corpus,
    *,
    eos: int | str | None,
    split: str | None,
    meaning_distance: str,
    message_distance: str,
    permutations: int,
    seed: int,
) -> Measurement:
    _check_choice("The meaning distance", meaning_distance, BETWEEN_MEANINGS)
    _check_choice("The message distance", message_distance, BETWEEN_MESSAGES)
    if split is not None:
        _check_choice("--split", split, SPLITS)
    _check_whole("The number of permutations", permutations, MOST_PERMUTATIONS)
    _check_whole("The seed", seed, 2**63 - 1)
    meanings, values, about_meanings = coded_meanings(corpus)
    messages, about_messages = coded_messages(corpus, eos=eos, split=split)
    if meaning_distance != "hamming" and values is None:
        raise BadInput(
            f"{corpus.name} has meanings with words or missing values, which have no {meaning_distance} distance. "
            "Use hamming, or give a number for every attribute."
        )
    continuous = _why_continuous(values)
    if not continuous and int((messages != NO_MARK).sum()) * meanings.shape[1] > MOST_COMPARISONS:
        raise BadInput(
            f"{corpus.name} is over the limit of {MOST_COMPARISONS:,} for marks times attributes. "
            "Keep a sample of the rows."
        )

    # In one order, the same rows give the same sample and the same nulls, however they were saved.
    order = np.lexsort(np.hstack([meanings, messages]).T)
    meanings, messages = meanings[order], messages[order]
    chance = {"permutations": permutations, "seed": seed}
    undefined = Score(None, continuous) if continuous else None
    return Measurement(
        topsim=topsim(
            meanings if values is None else values[order],
            messages,
            meaning_distance=meaning_distance,
            message_distance=message_distance,
            **chance,
        ),
        posdis=undefined or posdis(meanings, messages, **chance),
        bosdis=undefined or bosdis(meanings, messages, **chance),
        entropy_bits=entropy_bits(messages),
        vocabulary_use=vocabulary_use(messages),
        speaker_consistency=speaker_consistency(meanings, messages, **chance),
        rows=len(meanings),
        notes=[*corpus.notes, *about_meanings, *about_messages],
    )


def _rows(given: Any, side: str) -> list[Any]:
    if hasattr(given, "columns") and hasattr(given, "to_numpy"):  # a data frame iterates over its columns
        given = given.to_numpy()
    if (
        isinstance(given, str | bytes | Mapping | set)
        or not isinstance(given, Iterable)
        or not getattr(given, "ndim", 1)
    ):
        raise BadInput(f"The {side} are a {type(given).__name__}. Give a list or an array, with an item for each row.")
    rows = list(islice(given, MOST_ROWS + 1))
    check_shape("The input", rows=len(rows), columns=1)
    return rows


def _check_choice(what: str, given: str, choices: Collection[str]) -> None:
    if not isinstance(given, str) or given not in choices:
        raise BadInput(f"{what} is {given!r}. Give one of {', '.join(choices)}.")


def _check_whole(what: str, given: object, most: int) -> None:
    if not isinstance(given, numbers.Integral) or not 0 <= int(given) <= most:
        raise BadInput(f"{what} is {given!r}. Give a whole number from 0 to {most:,}.")


def _why_continuous(values: Array | None) -> str | None:
    """A measurement that names its row tells all about every part of a message, which empties each gap."""
    for place, column in enumerate(() if values is None else values.T, start=1):
        if (column % 1).any() and len(np.unique(column)) > min(_FEW_VALUES, max(len(column) / 2, 4)):
            return f"attribute {place} holds measurements, not categories; put them in bins"
    return None
