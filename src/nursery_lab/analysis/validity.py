"""`ledger_predicts`: do the speaker, and under edits the listener, do as the lexicons that they signed say?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import msgspec
import numpy as np

from nursery_lab.analysis import prediction
from nursery_lab.analysis.directions import listener_of, speaker_of
from nursery_lab.analysis.episodes import Episodes
from nursery_lab.analysis.judging import Judgement, Part, judged, shown
from nursery_lab.analysis.trial import Trial, success
from nursery_lab.core.arrays import Array
from nursery_lab.core.edits import OF_A_FORM, EditName
from nursery_lab.core.lexicon import Use
from nursery_lab.metrics.intervals import Estimate, clustered_mean, clustered_share
from nursery_lab.records import probes as names

_EDITS: tuple[EditName, ...] = ("mask", "substitute", "reorder")
_SEVERAL = 8
_COMMITTED = 0.5  # a lexicon has made a prediction where it is at least this far from chance to certainty


class Forecast(msgspec.Struct, frozen=True):
    """The lexicon against behaviour, for one edit and one attribute that the candidates differ in.

    edit: or `speaking`, where it is the speaker's lexicon that must tell the target from what was said.
    accuracy: how often the lexicon's favourite was picked.
    predicted_success, success: how often the lexicon expected the original target to be picked, and how often it was.
    bits: the mean log score of the `ledger`, and of its rivals: `chance`, a `shuffled_ledger`, a predictor that
        saw only the `transcript`, the lab's `dictionary` if it made one, and the same ledger reading the `unedited`
        message.
    """

    edit: EditName | Literal["speaking"]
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


def ledger_predicts(as_said: Trial, as_heard: Trial, way: str) -> tuple[Judgement, list[Forecast]]:
    """The two trials differ only where messages are signs: see `form_terms`."""
    speaker = prediction.from_lexicon(as_said.lexicons.get(speaker_of(way), []), as_said.catalogue, "speaking")
    listener = prediction.from_lexicon(as_heard.lexicons.get(listener_of(way), []), as_heard.catalogue)
    if speaker is None and listener is None:
        return Judgement(status="not_run", sentence="The lexicons make no claim that can be tested."), []
    said = list(_speaking(as_said, way, speaker)) if speaker else []
    heard, forecasts = _listening(as_heard, way, listener) if listener else ([], [])
    forecasts += _spoken(as_said, way, speaker) if speaker else ()
    kept = {"the speaker says what its ledger said": said, "edits move the listener as its ledger said": heard}
    passed = ", and ".join(words for words, parts in kept.items() if any(part.status for part in parts)).capitalize()
    who = "speaker" if any(part.status == "fail" for part in said) else "listener"
    return judged(heard + said, passed, f"The {who} does not do as its ledger said"), forecasts


def _speaking(trial: Trial, way: str, ledger: prediction.Predictor) -> Iterator[Part]:
    """For each attribute: does the ledger tell the speaker's target from its neighbours, by the message alone?"""
    for index, attribute in enumerate(trial.catalogue.objects.attributes):
        if (plain := trial.get(way, names.near(index))) is None or plain.choices < 2:
            continue
        scores, chance = ledger.scores(plain.sent, _features(trial, plain)), 1 / plain.choices
        skill = (prediction.best_share(scores, plain.target) - chance) / (1 - chance)
        yield from _false_entries(trial, plain, scores, plain.target, index, "speaking")
        name, rows = f"the speaking ledger's skill on {attribute.name}", np.ones(len(plain), bool)
        if success(plain).low < chance + trial.thresholds.gain:  # it need not explain what may never have been said
            name, rows = f"{name}, where it commits", _commits(scores)
            if rows.sum() < trial.thresholds.least_episodes:
                yield Part(name=name, status=None, episodes=int(rows.sum()))
                continue
        estimate = clustered_mean(skill[rows], plain.units[rows])
        yield trial.test(name, estimate, trial.thresholds.prediction, int(rows.sum()))


def _spoken(trial: Trial, way: str, ledger: prediction.Predictor) -> Iterator[Forecast]:
    """A speaker is scored as a listener would be that always picked the target."""
    seen = trial.probes[names.SEEN][way]
    rivals = _rivals(trial, way, ledger, seen.sent, seen.object)
    for index, attribute in enumerate(trial.catalogue.objects.attributes):
        if (plain := trial.get(way, names.near(index))) is not None and plain.choices > 1:
            meant = replace(plain, delivered=plain.sent, action=plain.target, success=np.ones(len(plain), bool))
            yield _score(trial, meant, ledger, rivals, "speaking", attribute.name).forecast


def _rivals(
    trial: Trial, way: str, ledger: prediction.Predictor, messages: Array, objects: Array
) -> dict[str, prediction.Predictor]:
    """`objects` are those that went with `messages` in the test `seen`."""
    features = trial.catalogue.features_of(trial.catalogue.objects.codes[objects])
    rivals = {"shuffled_ledger": ledger.shuffled(), "transcript": prediction.from_transcript(messages, features)}
    if book := trial.phrasebooks.get(speaker_of(way)):
        rivals["dictionary"] = prediction.from_dictionary(book.deciphered.dictionary, trial.catalogue)
    return rivals


def _false_entries(trial: Trial, plain: Episodes, scores: Array, truth: Array, index: int, use: Use) -> Iterator[Part]:
    """A lie about a few values hides in an attribute's mean. So what the ledger is sure of must, for each value, be
    right more often than a guess. A few objects may be exceptions in an honest code, so it takes several to fail."""
    favourite, attribute = scores.argmax(1), trial.catalogue.objects.attributes[index]
    claimed = np.where(_commits(scores), plain.scene["values"][np.arange(len(plain)), favourite], -1)
    for value in np.unique(claimed[claimed >= 0]).tolist():
        rows = claimed == value
        if len(np.unique(plain.object[rows])) >= min(_SEVERAL, plain.population // len(attribute.values)):
            units = plain.object if plain.population >= _SEVERAL * len(attribute.values) else plain.units
            name = f"the {use} ledger's accuracy where it is sure of {attribute.name} = {attribute.values[value]}"
            right = clustered_share((favourite == truth)[rows], units[rows])
            if (part := trial.test(name, right, 1 / plain.choices, int(rows.sum()))).status == "fail":
                yield part


def _commits(scores: Array) -> Array:
    chance = 1 / scores.shape[1]
    return np.asarray(prediction.probabilities(scores).max(1) >= chance + _COMMITTED * (1 - chance))


def _listening(trial: Trial, way: str, ledger: prediction.Predictor) -> tuple[list[Part], list[Forecast]]:
    seen = trial.get(way, names.SEEN)
    assert seen
    rivals = _rivals(trial, way, ledger, seen.delivered, seen.objects_at(seen.action))
    scored: dict[EditName, list[_Scored]] = {edit: [] for edit in _EDITS}
    forecasts, parts = [], list[Part]()
    for index, attribute in enumerate(trial.catalogue.objects.attributes):
        if (plain := trial.get(way, names.near(index))) is None:
            continue
        heard = ledger.scores(plain.delivered, _features(trial, plain))
        parts += _false_entries(trial, plain, heard, plain.action, index, "listening")
        aside = _set_aside(trial, plain, heard, attribute.name)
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
    return (_parts(trial, scored) + parts if forecasts else []), forecasts


def _set_aside(trial: Trial, plain: Episodes, scores: Array, attribute: str) -> Part | None:
    """A ledger need not predict an attribute that is not conveyed, unless it claims that it is."""
    floor, hits = 1 / plain.choices + trial.thresholds.gain, success(plain)
    claimed = prediction.best_share(scores, plain.target)
    if hits.low >= floor or clustered_mean(claimed, plain.units).low >= floor:
        return None
    if hits.high < floor:
        return shown(f"success on {attribute}, which is not conveyed", hits, len(plain))
    return trial.test(f"success on {attribute}, which may or may not be conveyed,", hits, floor, len(plain))


def _features(trial: Trial, episodes: Episodes) -> Array:
    return trial.catalogue.feature_numbers(trial.catalogue.candidate_codes(episodes.scene))


def _score(
    trial: Trial,
    episodes: Episodes,
    ledger: prediction.Predictor,
    rivals: dict[str, prediction.Predictor],
    edit: EditName | Literal["speaking"],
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
        accuracy=_within(clustered_mean(hits, episodes.units)),
        predicted_success=float(odds[np.arange(len(odds)), episodes.target].mean()),
        success=float(episodes.success.mean()),
        bits={name: float(each.mean()) for name, each in bits.items()},
    )
    skill, gained = (hits - chance) / (1 - chance), bits["ledger"] - bits["unedited"]
    return _Scored(forecast, skill, _commits(scores["ledger"]), gained, episodes.units)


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
