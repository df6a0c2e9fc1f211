"""`compositional`: can a part of a message be exchanged, so that the listener changes just what that part says?"""

from collections.abc import Iterator

import msgspec
import numpy as np

from nursery_lab.analysis.directions import speaker_of
from nursery_lab.analysis.episodes import Episodes
from nursery_lab.analysis.judging import UNPLAYED, Judgement, Part, best, judged, set_aside
from nursery_lab.analysis.trial import Trial, missing
from nursery_lab.core.arrays import Array
from nursery_lab.core.objects import Index
from nursery_lab.metrics.intervals import Estimate, clustered_share, ratio, scaled, shifted
from nursery_lab.records import probes as names

_PASSED = "Each attribute has parts of its own, which the listener obeys in any message"
_FAILED = "The lab did not find a separate part for each attribute"


def compositional(trial: Trial, way: str) -> Judgement:
    """Its figures are those of the swaps, for the worst attribute, whichever part decides."""
    attributes = [n for n, one in enumerate(trial.catalogue.objects.codes.T) if one.min() < one.max()]
    if len(attributes) < 2:
        return Judgement(status="not_run", sentence="Objects with one attribute have no parts to combine.")
    if trial.medium:
        return Judgement(status="not_run", sentence="A sign is read whole: the lab knows no parts of it to swap.")
    if (seen := trial.get(way, names.ALL_SEEN)) is None:
        return UNPLAYED
    swaps = [_swapped(trial, way, attribute) or _by_position(trial, way, seen, attribute) for attribute in attributes]
    conveyed = [part for attribute in attributes for part in _conveyed(trial, way, seen, attribute)]
    whole = judged(swaps + conveyed, _PASSED, _FAILED)
    if whole.status != "fail" and any(part.status == "not_run" for part in swaps):
        sentence = "The parts of its messages were not swapped, and marks in fixed positions do not show it."
        return msgspec.structs.replace(UNPLAYED, sentence=sentence, parts=whole.parts)
    if not (graded := [part for part in swaps if part.estimate is not None]):
        return whole
    worst = min(graded, key=lambda part: part.estimate or 0)
    sentence = judged(swaps, _PASSED, _FAILED).sentence if whole.status == "pass" else whole.sentence
    figures = {name: getattr(worst, name) for name in ("estimate", "interval", "threshold")}
    return msgspec.structs.replace(whole, sentence=sentence, **figures)


def _swap_name(trial: Trial, attribute: int) -> str:
    words = trial.catalogue.objects.attributes[attribute].name
    return f"the share of success kept when the part for {words} is swapped"


def _swapped(trial: Trial, way: str, attribute: int) -> Part | None:
    """Picks of exactly the hybrid, over picks of exactly the target when the same messages are left alone."""
    plain, swapped = trial.get(way, names.ALL_ANY), trial.get(way, names.ALL_ANY, "swap")
    name, needed, book = _swap_name(trial, attribute), trial.thresholds.hybrid, trial.phrasebooks.get(speaker_of(way))
    if plain and book and not book.deciphered.found:  # there was no part to swap
        return trial.test(f"{name} (it found no part to swap)", Estimate(0.0, 0.0, 0.0), needed, len(plain))
    if not (plain and swapped):
        return None
    if not (rows := swapped.edit["attribute"] == attribute).any():
        return trial.test(f"{name} (no two objects differ in that alone)", None, needed, 0)
    alike = rows if trial.catalogue.objects.codes.shape[0] < _combinations(trial) else np.ones(len(plain), bool)
    obeyed = clustered_share(_picks(trial, swapped, swapped.edit["hybrid"])[rows], swapped.units[rows])
    usual = clustered_share(_picks(trial, plain, plain.object)[alike], plain.units[alike])
    return trial.test(name, ratio(obeyed, usual), needed, int(rows.sum()))


def _combinations(trial: Trial) -> float:
    """With fewer objects than this, only some have a hybrid, and those are the harder ones to name."""
    return float(np.prod([float(len(one.values)) for one in trial.catalogue.objects.attributes]))


def _by_position(trial: Trial, way: str, seen: Episodes, attribute: int) -> Part:
    """Where the lab could not use a dictionary. A donor's mark in one position can show a part, but not its absence."""
    name, codes = _swap_name(trial, attribute), trial.catalogue.objects.codes
    if (swapped := trial.get(way, names.ALL_ANY, "substitute")) is None:
        return missing(name)
    hybrids = codes[swapped.object]
    hybrids[:, attribute] = codes[swapped.edit["donor_object"], attribute]
    hybrid = Index(codes).numbers(hybrids)
    offered = hybrid >= 0 if swapped.offers_all else (swapped.scene["candidates"] == hybrid[:, None]).any(1)
    possible = (hybrids != codes[swapped.object]).any(1) & offered
    hits, usual = _picks(trial, swapped, hybrid), clustered_share(_picks(trial, seen, seen.object), seen.units)
    tries = [missing(name)]
    for position in range(swapped.sent.shape[1]):
        if (rows := possible & (swapped.edit["position"] == position)).any():
            kept = ratio(clustered_share(hits[rows], swapped.units[rows]), usual)
            tries.append(trial.test(name, kept, trial.thresholds.hybrid, int(rows.sum())))
    return found if (found := best(tries)).status == "pass" else missing(name)


def _picks(trial: Trial, episodes: Episodes, objects: Array, attributes: int | slice = slice(None)) -> Array:
    """Whether each pick has the values of that episode's one of `objects`."""
    codes = trial.catalogue.objects.codes
    same = codes[episodes.objects_at(episodes.action), attributes] == codes[objects, attributes]
    return np.asarray(same.reshape(len(same), -1).all(1) & (episodes.action >= 0))


def _conveyed(trial: Trial, way: str, seen: Episodes, attribute: int) -> Iterator[Part]:
    """Among all objects, the pick must have the target's value: for seen targets, and nearly as often for new ones."""
    words = trial.catalogue.objects.attributes[attribute].name
    usual = _gain(trial, seen, attribute)
    yield trial.test(f"the gain over chance on {words}", usual, trial.thresholds.gain, len(seen))
    name = f"the share of the gain on {words} that held-out objects keep"
    if (unseen := trial.get(way, names.ALL_HELD_OUT)) is None:
        yield missing(f"{name} (it needs held-out objects)")
        return
    if room := _room(trial, unseen, attribute):  # where all held-out objects share one value, none can gain on it
        kept = ratio(scaled(_gain(trial, unseen, attribute), 1 / room), usual)
        kept = kept and scaled(kept, _room(trial, seen, attribute))
        part = trial.test(name, kept, trial.thresholds.unseen, len(unseen))
        yield part if kept or usual.high >= trial.thresholds.gain else set_aside(part)


def _gain(trial: Trial, episodes: Episodes, attribute: int) -> Estimate:
    """Chance is how often a pick would match if picks and targets, each as common as they were, met at random."""
    meant, made = (_shares(trial, one, attribute) for one in (episodes.object, episodes.objects_at(episodes.action)))
    right = clustered_share(_picks(trial, episodes, episodes.object, attribute), episodes.units)
    return shifted(right, -float(meant @ made))


def _room(trial: Trial, episodes: Episodes, attribute: int) -> float:
    """The gain of a perfect listener. A few held-out objects have uneven values, and so leave less."""
    meant = _shares(trial, episodes.object, attribute)
    return 1 - float(meant @ meant)


def _shares(trial: Trial, objects: Array, attribute: int) -> Array:
    values = trial.catalogue.objects.codes[:, attribute]
    return np.bincount(values[objects], minlength=int(values.max()) + 1) / len(objects)
