"""`ledger_predicts`: does the listener behave, under edits, as the lexicon that it signed beforehand says?"""

from dataclasses import dataclass

import msgspec
import numpy as np

from nursery_lab.analysis import prediction
from nursery_lab.analysis.directions import listener_of
from nursery_lab.analysis.episodes import Episodes
from nursery_lab.analysis.judging import UNPLAYED, Judgement, Part, judged, shown
from nursery_lab.analysis.trial import Trial, success
from nursery_lab.core.arrays import Array
from nursery_lab.core.edits import OF_A_FORM, EditName
from nursery_lab.metrics.intervals import Estimate, clustered_mean
from nursery_lab.records import probes as names

_EDITS: tuple[EditName, ...] = ("mask", "substitute", "reorder")
_COMMITTED = 0.5  # a lexicon has made a prediction where it is at least this far from chance to certainty


class Forecast(msgspec.Struct, frozen=True):
    """The lexicon against behaviour, for one edit and one attribute that the candidates differ in.

    accuracy: how often the lexicon's favourite was picked.
    predicted_success, success: how often the lexicon expected the original target to be picked, and how often it was.
    bits: the mean log score of the `ledger`, and of its rivals: `chance`, a `shuffled_ledger`, a predictor that
        saw only the `transcript`, and the same ledger reading the `unedited` message.
    """

    edit: EditName
    attribute: str
    episodes: int
    choices: int
    accuracy: Estimate
    predicted_success: float
    success: float
    bits: dict[str, float]


@dataclass(frozen=True)
class _Scored:
    """For each episode. `skill` is accuracy, rescaled so that chance is 0."""

    forecast: Forecast
    skill: Array
    committed: Array
    edit_bits: Array
    clusters: Array


def ledger_predicts(trial: Trial, way: str) -> tuple[Judgement, list[Forecast]]:
    ledger = prediction.from_lexicon(trial.lexicons.get(listener_of(way), []), trial.catalogue)
    seen = trial.get(way, names.SEEN)
    if ledger is None or seen is None:
        return Judgement(status="not_run", sentence="The listener's lexicon makes no claim that can be tested."), []
    picked = trial.catalogue.features_of(trial.catalogue.objects.codes[seen.objects_at(seen.action)])
    rivals = {"shuffled_ledger": ledger.shuffled(), "transcript": prediction.from_transcript(seen.delivered, picked)}
    scored: dict[EditName, list[_Scored]] = {edit: [] for edit in _EDITS}
    forecasts, parts = [], []
    for index, attribute in enumerate(trial.catalogue.objects.attributes):
        if (plain := trial.get(way, names.near(index))) is None:
            continue
        aside = _set_aside(trial, plain, ledger, attribute.name)
        parts += [aside] if aside else []
        for edit in _EDITS:
            if episodes := trial.get(way, names.near(index), edit):
                one = _score(trial, episodes, ledger, rivals, edit, attribute.name)
                forecasts.append(one.forecast)
                scored[edit] += [] if aside else [one]
    for edit in OF_A_FORM:
        if episodes := trial.get(way, names.SEEN, edit):
            scored[edit] = [_score(trial, episodes, ledger, rivals, edit, "any")]
            forecasts.append(scored[edit][0].forecast)
    if not forecasts:
        return UNPLAYED, []
    parts = _parts(trial, scored) + parts
    return judged(
        parts, "Edits move the listener as its ledger said", "The listener does not do as its ledger said"
    ), forecasts


def _set_aside(trial: Trial, plain: Episodes, ledger: prediction.Predictor, attribute: str) -> Part | None:
    """A ledger need not predict an attribute that is not conveyed, unless it claims that it is."""
    floor, hits = 1 / plain.choices + trial.thresholds.gain, success(plain)
    claimed = prediction.best_share(ledger.scores(plain.delivered, _features(trial, plain)), plain.target)
    if hits.low >= floor or clustered_mean(claimed, plain.object).low >= floor:
        return None
    if hits.high < floor:
        return shown(f"success on {attribute}, which is not conveyed", hits, len(plain))
    return trial.test(f"success on {attribute}, which may or may not be conveyed,", hits, floor, len(plain))


def _features(trial: Trial, episodes: Episodes) -> Array:
    return trial.catalogue.features_of(trial.catalogue.candidate_codes(episodes.scene)).astype(np.float32)


def _score(
    trial: Trial,
    episodes: Episodes,
    ledger: prediction.Predictor,
    rivals: dict[str, prediction.Predictor],
    edit: EditName,
    attribute: str,
) -> _Scored:
    candidates, chance = _features(trial, episodes), 1 / episodes.choices
    scores = {name: one.scores(episodes.delivered, candidates) for name, one in ({"ledger": ledger} | rivals).items()}
    scores |= {"unedited": ledger.scores(episodes.sent, candidates), "chance": np.zeros(candidates.shape[:2])}
    bits = {name: prediction.log_score(table, episodes.action) for name, table in scores.items()}
    hits, odds = prediction.best_share(scores["ledger"], episodes.action), prediction.probabilities(scores["ledger"])
    forecast = Forecast(
        edit=edit,
        attribute=attribute,
        episodes=len(episodes),
        choices=episodes.choices,
        accuracy=_within(clustered_mean(hits, episodes.object)),
        predicted_success=float(odds[np.arange(len(odds)), episodes.target].mean()),
        success=float(episodes.success.mean()),
        bits={name: float(each.mean()) for name, each in bits.items()},
    )
    committed = odds.max(1) >= chance + _COMMITTED * (1 - chance)
    return _Scored(
        forecast, (hits - chance) / (1 - chance), committed, bits["ledger"] - bits["unedited"], episodes.object
    )


def _within(share: Estimate) -> Estimate:
    return Estimate(share.value, max(share.low, 0.0), min(share.high, 1.0))


def _parts(trial: Trial, scored: dict[EditName, list[_Scored]]) -> list[Part]:
    limits = trial.thresholds

    def test(name: str, values: list[Array], clusters: list[Array], threshold: float) -> Part:
        count = sum(map(len, values))
        estimate = clustered_mean(np.concatenate(values), np.concatenate(clusters)) if count else None
        return trial.test(name, estimate, threshold, count)

    swaps = scored["substitute"]
    parts = [
        test(f"skill on {one.forecast.attribute} with a mark replaced", [one.skill], [one.clusters], limits.prediction)
        for one in swaps
    ]
    gains, clusters = [one.edit_bits for one in swaps], [one.clusters for one in swaps]
    parts.append(test("the bits gained by reading the replaced mark", gains, clusters, limits.prediction_bits))
    spoilings: dict[str, tuple[EditName, ...]] = {"a mark masked": ("mask",), "two marks exchanged": ("reorder",)}
    for words, edits in ({"a form edited": OF_A_FORM} if trial.medium else spoilings).items():
        # These edits can leave a message with no known term, and a ledger may honestly say nothing about that.
        some = [one for name, found in scored.items() if name in edits for one in found]
        skills, clusters = [one.skill[one.committed] for one in some], [one.clusters[one.committed] for one in some]
        part = test(f"skill with {words}, where the ledger commits", skills, clusters, limits.prediction)
        enough = (part.episodes or 0) >= limits.least_episodes
        parts.append(part if enough else Part(name=part.name, status=None, episodes=part.episodes))
    return parts
