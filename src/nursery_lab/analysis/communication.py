"""Whether a direction works: `above_chance`, `signalling` and `listening` (after Lowe et al. 2019)."""

from functools import reduce

import numpy as np

from nursery_lab.analysis.episodes import Episodes
from nursery_lab.analysis.judging import UNPLAYED, Judgement, Part, best, judged, set_aside, shown
from nursery_lab.analysis.learning import doubt_of_luck
from nursery_lab.analysis.partial_codes import MANY_OBJECTS
from nursery_lab.analysis.prediction import best_share, counted_table, summed
from nursery_lab.analysis.trial import Trial, missing, success
from nursery_lab.core.arrays import Array
from nursery_lab.core.edits import EditName
from nursery_lab.core.objects import Catalogue
from nursery_lab.core.signs.likeness import distinct
from nursery_lab.metrics.intervals import clustered_gain, clustered_mean
from nursery_lab.records import probes as names

CONTROLS: dict[EditName, str] = {"mute": "a muted channel", "shuffle": "shuffled messages"}
DEPENDS, NO_BETTER = "Success depends on the messages", "Success is not clearly better than without the messages"

_OTHER_CONTROLS: dict[EditName, str] = {"constant": "one constant message", "random": "random messages"}
_PERMUTATIONS = 5
_RIVALS = 15  # other episodes' targets, which stand in for all of many objects
_SMOOTHING = 0.5


def above_chance(trial: Trial, way: str) -> Judgement:
    seen = trial.get(way, names.SEEN)
    assert seen
    rivals: dict[str, Array | float | None] = {"chance": trial.chance}
    for edit, words in CONTROLS.items():
        rivals[words] = control.success if (control := trial.get(way, names.SEEN, edit)) else None
    if any(rival is None for rival in rivals.values()):
        return UNPLAYED
    hits = seen.success.astype(float)
    parts = [
        trial.test(f"the gain over {words}", clustered_gain(hits, rival, seen.units), trial.thresholds.gain, len(seen))
        for words, rival in rivals.items()
        if rival is not None
    ]
    if all(part.status == "pass" for part in parts) and (doubt := doubt_of_luck(trial, way)):
        parts.append(doubt)
    for edit, words in (CONTROLS | _OTHER_CONTROLS).items():
        if control := trial.get(way, names.SEEN, edit):
            parts.append(shown(f"success with {words}", success(control), len(control)))
    return judged(parts, DEPENDS, NO_BETTER)


def signalling(trial: Trial, way: str) -> Judgement:
    """Can anyone find the target from the message: an outside decoder, or else the listener itself?"""
    seen = trial.get(way, names.SEEN)
    assert seen
    rng = np.random.default_rng(0)
    messages = seen.sent
    if seen.forms:  # a code may lie in differences too slight to part two families, so the decoder gets those too
        messages = np.column_stack([messages, distinct(seen.forms["sent"])[1], seen.forms["sent"]])
    real = _decoded(seen, messages, trial.catalogue)
    null = np.mean([_decoded(seen, rng.permutation(messages), trial.catalogue) for _ in range(_PERMUTATIONS)], axis=0)
    gain = clustered_mean(real - null, seen.units)
    parts = [trial.test("an outside decoder's gain over its permutation null", gain, trial.thresholds.gain, len(seen))]
    if (rise := _rise(trial, way)).status != "not_run":
        parts.append(rise)
    if shuffled := trial.get(way, names.SEEN, "shuffle"):
        gain = clustered_gain(seen.success.astype(float), shuffled.success, seen.units)
        parts.append(trial.test("the listener's gain over shuffled messages", gain, trial.thresholds.gain, len(seen)))
    strongest = parts[0] if parts[0].status == "pass" else best(parts)
    parts = [part if part is strongest else set_aside(part) for part in parts]
    return judged(parts, "Messages tell the speaker's targets apart", "Messages say little or nothing about the target")


def _decoded(seen: Episodes, messages: Array, catalogue: Catalogue) -> Array:
    """For each episode, the chance that a naive Bayes decoder fitted on the other half picks the target.

    It reads each mark as evidence both about features and about whole objects, so it suits either kind of code.
    """
    flat = messages.reshape(len(messages), -1).astype(np.int64)
    terms = np.unique(flat * flat.shape[1] + np.arange(flat.shape[1]), return_inverse=True)[1].reshape(flat.shape)
    known, target = np.unique(seen.object, return_inverse=True)
    candidates, truth = seen.scene["candidates"], seen.target
    if seen.offers_all and seen.choices > MANY_OBJECTS:
        rivals = np.random.default_rng(0).choice(seen.object, (len(seen), _RIVALS))
        candidates, truth = np.column_stack([seen.object, rivals]), np.zeros(len(seen), int)
    slot = np.minimum(np.searchsorted(known, candidates), len(known) - 1)
    slot[known[slot] != candidates] = len(known)  # never a target, so never counted
    features = catalogue.feature_numbers(catalogue.objects.codes[candidates])
    meanings = catalogue.features_of(catalogue.objects.codes[seen.object])
    hits = np.zeros(len(seen))
    for half in (np.arange(len(seen)) % 2 == parity for parity in (0, 1)):
        fit = ~half
        lifts = counted_table(terms[fit], meanings[fit], terms.max() + 1)
        scores = summed(reduce(np.add, (lifts[column] for column in terms[half].T)), features[half])
        scores += _by_object(terms[fit], target[fit], terms[half], slot[half], len(known) + 1)
        hits[half] = best_share(scores, truth[half])
    return hits


def _by_object(terms: Array, targets: Array, asked: Array, candidates: Array, objects: int) -> Array:
    """The sum over marks of log P(mark | object) / P(mark), for (episodes, candidates)."""
    pairs = np.sort((terms * objects + targets[:, None]).ravel())
    wanted = asked[:, None, :] * objects + candidates[:, :, None]
    together = np.searchsorted(pairs, wanted, "right") - np.searchsorted(pairs, wanted, "left")
    base = (np.bincount(terms.ravel(), minlength=asked.max(initial=0) + 1)[asked] + 1) / (len(terms) + 1)
    met = np.bincount(targets, minlength=objects)[candidates]
    scores: Array = np.log((together / base[:, None, :] + _SMOOTHING) / (met[:, :, None] + _SMOOTHING)).sum(2)
    return scores


def listening(trial: Trial, way: str) -> Judgement:
    return judged([_rise(trial, way)], "The listener follows the message", "The listener does not follow the message")


def _rise(trial: Trial, way: str) -> Part:
    """In one scene, does the message for another target draw the listener to that target?"""
    plain, swapped = trial.get(way, names.SAME_SCENE), trial.get(way, names.SAME_SCENE, "shuffle")
    name = "the rise in picks of another target, given its message"
    if not (plain and swapped):
        return missing(name)
    other = swapped.edit["donor_target"]
    rows = other != swapped.target
    drawn = trial.credit(swapped, other) - trial.credit(plain, other)
    # What was sampled is a scene, with a target in it. A scene that holds every object is no sample.
    drawn_anew = np.arange(len(other)) // names.SAME_SCENE_EPISODES * swapped.choices + other
    units = drawn_anew if swapped.choices < swapped.population else np.arange(len(other))
    rise = clustered_mean(drawn[rows], units[rows]) if rows.any() else None
    return trial.test(name, rise, trial.thresholds.gain, int(rows.sum()))
