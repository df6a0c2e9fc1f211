"""Where the listener makes one of many objects, a code for only some attributes is almost never exactly right."""

from collections.abc import Callable
from dataclasses import replace

import msgspec
import numpy as np

from nursery_lab.analysis.episodes import Episodes
from nursery_lab.analysis.judging import Judgement
from nursery_lab.analysis.thresholds import Thresholds
from nursery_lab.analysis.trial import Trial
from nursery_lab.records import probes as names

MANY_OBJECTS = 256

Judge = Callable[[Trial, str], Judgement]

_USUAL_GAIN = Thresholds.model_fields["gain"].default
_ORDER = ("not_run", "fail", "inconclusive", "pass")


def or_by_values(judge: Judge) -> Judge:
    """The same judge, which then gives such a pair a second hearing, on the share of the values that it gets right."""

    def either(trial: Trial, way: str) -> Judgement:
        exact, seen, codes = judge(trial, way), trial.get(way, names.SEEN), trial.catalogue.objects.codes
        if exact.status == "pass" or not (seen and seen.offers_all) or len(codes) <= MANY_OBJECTS or codes.shape[1] < 2:
            return exact
        loose = judge(_by_values(trial), way)
        if _ORDER.index(loose.status) <= _ORDER.index(exact.status):
            return exact
        return msgspec.structs.replace(loose, sentence=f"{loose.sentence} Here each value that is right counts.")

    return either


def _by_values(trial: Trial) -> Trial:
    """Luck gets many more values right than objects, so the gain that is needed does not fall with chance."""
    loose, seen = replace(trial, by_values=True), trial.catalogue.objects.codes[~trial.catalogue.held_out]

    def graded(some: Episodes) -> Episodes:
        return replace(some, success=loose.credit(some, some.target)) if some.offers_all else some

    return replace(
        loose,
        chance=float(np.mean([np.bincount(column).max() for column in seen.T])) / len(seen),
        probes={name: {way: graded(some) for way, some in ways.items()} for name, ways in trial.probes.items()},
        thresholds=trial.thresholds.model_copy(update={"gain": max(trial.thresholds.gain, _USUAL_GAIN)}),
    )
