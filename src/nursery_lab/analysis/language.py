"""Descriptive metrics of each direction's code. No finding rests on them."""

import msgspec
import numpy as np

from nursery_lab.analysis.audit import CHANGES_OF_MIND
from nursery_lab.analysis.codes import usual_forms, usual_messages
from nursery_lab.analysis.curves import Curve
from nursery_lab.analysis.directions import speaker_of
from nursery_lab.analysis.episodes import Episodes
from nursery_lab.analysis.families import medium_in
from nursery_lab.analysis.lengths import OF_LENGTH
from nursery_lab.analysis.trial import Trial
from nursery_lab.core.arrays import Array
from nursery_lab.metrics.consistency import speaker_consistency
from nursery_lab.metrics.disentanglement import bosdis, posdis
from nursery_lab.metrics.influence import influence_in_trials
from nursery_lab.metrics.information import entropy, labels
from nursery_lab.metrics.score import PERMUTATIONS, Null, Score
from nursery_lab.metrics.stability import revision_rate, rounds_to_convention
from nursery_lab.metrics.topsim import topsim
from nursery_lab.metrics.usage import entropy_bits, vocabulary_use
from nursery_lab.records import probes as names
from nursery_lab.records.record import Record

OF_THE_CODE = ("topsim", "posdis", "bosdis", "entropy_bits", "vocabulary_use", "speaker_consistency")
NAMES = (*OF_THE_CODE, *OF_LENGTH, "causal_influence", "rounds_to_convention", "revision_rate")

_TOO_FEW_TRIALS = Score(None, "no message was tried often enough in one scene to tell influence from chance")


def language_metrics(record: Record, trial: Trial, way: str, curve: Curve | None) -> dict[str, Score]:
    seen = trial.get(way, names.SEEN)
    assert seen
    changes = [
        body.round or 0
        for body, claim in record.lexicon_history(record.manifest.holders[speaker_of(way)])
        if claim.event in CHANGES_OF_MIND
    ]
    rounds = record.manifest.experiment["schedule"]["rounds"]
    kept_a_ledger = bool(trial.lexicons.get(speaker_of(way)))
    of_the_code = {name: code_metric(name, record, seen) for name in OF_THE_CODE}
    sample = f"on a sample of {len(np.unique(seen.object)):,} of the {seen.population:,} seen objects"
    return {
        **{name: _noted(score, sample) if seen.sampled else score for name, score in of_the_code.items()},
        "causal_influence": _influence(trial.get(way, names.SAME_SCENE, "shuffle")),
        "rounds_to_convention": _convention(trial, curve),
        "revision_rate": revision_rate(np.array(changes), rounds)
        if kept_a_ledger
        else Score(None, "it keeps no lexicon"),
    }


def code_metric(name: str, record: Record, some: Episodes, permutations: int = PERMUTATIONS) -> Score:
    """One of `OF_THE_CODE`."""
    assert record.catalogue
    codes, sent = record.catalogue.objects.codes, some.sent.astype(np.int64)
    if name == "entropy_bits":
        return entropy_bits(sent)
    if name == "vocabulary_use":
        return vocabulary_use(sent, record.manifest.limits.get("symbols"))
    if name == "speaker_consistency":
        return speaker_consistency(codes[some.object], sent, permutations=permutations)
    if medium := medium_in(record):
        if name != "topsim":
            return Score(None, "a sign is not made of marks")
        forms = usual_forms(some)
        return _topsim_of_signs(codes[list(forms)], medium.percept(np.array(list(forms.values()))), permutations)
    code = usual_messages(some)
    structure = topsim if name == "topsim" else posdis if name == "posdis" else bosdis
    return structure(codes[list(code)], np.array(list(code.values())), permutations=permutations)


def _noted(score: Score, note: str) -> Score:
    notes = "; ".join(filter(None, (note, score.note)))
    return score if score.value is None else msgspec.structs.replace(score, note=notes)


def _topsim_of_signs(meanings: Array, percepts: Array, permutations: int) -> Score:
    """The cosine of centred percepts is their likeness. They go first, since only that side takes fractions."""
    centred = percepts - percepts.mean(1, keepdims=True)
    found = topsim(centred, meanings, meaning_distance="cosine", message_distance="hamming", permutations=permutations)
    if found.value is None:
        return Score(None, "the objects, or their signs, are all equally far apart, or a sign is blank")
    return Score(found.value, null=found.null, note="by the likeness of signs")


def _convention(trial: Trial, curve: Curve | None) -> Score:
    if curve is None:
        return Score(None, "there was no training")
    gain = np.array(curve.success) - trial.chance
    return rounds_to_convention(np.array(curve.rounds), gain, np.array(curve.convention), trial.thresholds.gain)


def _influence(swapped: Episodes | None) -> Score:
    """Within a scene the shuffle sets each message at random, which is what do(message) asks for."""
    if swapped is None:
        return Score(None, "the test that it needs was not played")
    scene = np.zeros(len(swapped), int) if swapped.offers_all else labels(swapped.scene["candidates"])
    message = labels(swapped.forms.get("delivered", swapped.delivered))
    raw = influence_in_trials(scene, message, labels(swapped.action))
    if raw.value is None:
        return raw
    if raw.null is None:
        return _TOO_FEW_TRIALS
    # A few trials of a deaf listener that guesses show some information by chance. Rescale, so that the null's
    # mean is 0 and the most that the messages could carry is unchanged (Vinh et al. 2010).
    most = np.mean([bits for one in range(scene.max() + 1) if (bits := entropy(message[scene == one]))])
    if most - raw.null.mean < 1e-6:
        return _TOO_FEW_TRIALS
    value, high = (
        max(float((bits - raw.null.mean) / (most - raw.null.mean) * most), 0.0) for bits in (raw.value, raw.null.high)
    )
    return Score(value, null=Null(0.0, high, raw.null.p, raw.null.permutations), note="adjusted for chance")
