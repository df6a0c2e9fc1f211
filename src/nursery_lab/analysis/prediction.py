"""The one rule by which a lexicon predicts a listener's pick, or a speaker's target.

A candidate's score is the sum, over the terms in the message and the candidate's features, of
log P(feature | term) / P(feature). A softmax turns scores into probabilities.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nursery_lab.analysis.audit import base_rates
from nursery_lab.core.arrays import Array
from nursery_lab.core.lexicon import Claim, Term, Use
from nursery_lab.core.objects import Catalogue
from nursery_lab.metrics.dictionary import Dictionary

_FLOOR = 0.01  # added to both probabilities, so that no single term can rule a candidate out
_DOUBT = 0.05  # the share of a prediction that is spread evenly, so that a log score is bounded
_PRIOR_EPISODES = 2.0


@dataclass(frozen=True)
class Predictor:
    """log_lifts: (terms, features)."""

    terms: Sequence[Term]
    log_lifts: Array

    def scores(self, messages: Array, candidates: Array) -> Array:
        """(episodes, length) and (episodes, candidates, attributes) feature numbers to (episodes, candidates)."""
        pull = np.zeros((len(messages), self.log_lifts.shape[1]))
        marks_at: dict[int, dict[int, Array]] = defaultdict(dict)  # the usual terms: looked up, not searched for
        for term, lifts in zip(self.terms, self.log_lifts, strict=True):
            if len(term.marks) == 1 and term.position is not None:
                marks_at[term.position][term.marks[0]] = lifts
            else:
                pull[holds(messages, term)] += lifts
        for position, column in enumerate(messages.T):
            marks, rows = np.unique(column, return_inverse=True)
            pull += np.array([marks_at[position].get(mark, 0 * pull[0]) for mark in marks.tolist()])[rows]
        return summed(pull, candidates)

    def shuffled(self) -> "Predictor":
        """The same meanings, given to the wrong terms."""
        return Predictor(self.terms, np.random.default_rng(0).permutation(self.log_lifts))


def summed(pull: Array, candidates: Array) -> Array:
    """(episodes, features) weights, added up over each candidate's feature numbers."""
    scores: Array = pull[np.arange(len(pull))[:, None, None], candidates].sum(2)
    return scores


def holds(messages: Array, term: Term) -> Array:
    """(episodes,) booleans: whether each message has the term."""
    size, found = len(term.marks), np.zeros(len(messages), bool)
    for start in range(messages.shape[1] - size + 1):
        if term.position in (None, start):
            found |= (messages[:, start : start + size] == term.marks).all(1)
    return found


def usable(claims: Sequence[Claim], use: Use, catalogue: Catalogue) -> list[Claim]:
    """The claims that give a term a weight for each feature."""
    return [c for c in claims if c.use == use and c.term.marks and len(c.weights) == len(catalogue.features)]


def from_lexicon(claims: Sequence[Claim], catalogue: Catalogue, use: Use = "listening") -> Predictor | None:
    if not (own := usable(claims, use, catalogue)):
        return None
    weights = np.array([claim.weights for claim in own])
    return Predictor([claim.term for claim in own], _log_lift(weights, base_rates(claims, use, catalogue)))


def from_transcript(messages: Array, picked: Array) -> Predictor:
    """What an onlooker would make of messages and the (episodes, features) of the picks that followed them."""
    length = messages.shape[1]
    codes, terms = np.unique(messages.astype(np.int64) * length + np.arange(length), return_inverse=True)
    named = [Term((int(code) // length,), int(code) % length) for code in codes]
    return Predictor(named, counted_table(terms.reshape(messages.shape), picked, len(named)))


def from_dictionary(dictionary: Dictionary, catalogue: Catalogue) -> Predictor:
    """A morpheme's values are as likely as it is precise, and the other values of their attributes share the rest."""
    base, spoken = base_rates((), "listening", catalogue), [one for one in dictionary.morphemes if one.form]
    weights, (attributes, values) = np.tile(base, (len(spoken), 1)), catalogue.features.T
    for row, morpheme in zip(weights, spoken, strict=True):
        for attribute, value in morpheme.meaning:
            own = attributes == attribute
            row[own] = np.where(values[own] == value, morpheme.precision, (1 - morpheme.precision) / (own.sum() - 1))
    return Predictor([Term(one.form, one.position) for one in spoken], _log_lift(weights, base))


def counted_table(terms: Array, features: Array, count: int) -> Array:
    """Log lifts, (count, features), from (episodes, length) term numbers and (episodes, features) booleans."""
    episode, feature = np.nonzero(features)
    cells = (terms[episode] * features.shape[1] + feature[:, None]).ravel()
    together = np.bincount(cells, minlength=count * features.shape[1]).reshape(count, -1)
    uses = np.bincount(terms.ravel(), minlength=count)[:, None]
    base = features.sum(0) / max(len(features), 1)
    return _log_lift((together + _PRIOR_EPISODES * base) / (uses + _PRIOR_EPISODES), base)


def _log_lift(weights: Array, base: Array) -> Array:
    lifts: Array = np.log((np.maximum(weights, 0, dtype=float) + _FLOOR) / (np.maximum(base, 0) + _FLOOR))
    return lifts


def probabilities(scores: Array) -> Array:
    odds = np.exp(scores - scores.max(1, keepdims=True))
    shares: Array = (1 - _DOUBT) * odds / odds.sum(1, keepdims=True) + _DOUBT / scores.shape[1]
    return shares


def log_score(scores: Array, picks: Array) -> Array:
    """Bits for each episode; a proper scoring rule. A turn with no pick scores as badly as any can."""
    given = probabilities(scores)[np.arange(len(picks)), picks]
    return np.log2(np.where(picks < 0, _DOUBT / scores.shape[1], given))


def best_share(scores: Array, picks: Array) -> Array:
    """1 where the pick has the top score, shared equally among ties."""
    top = scores >= scores.max(1, keepdims=True) - 1e-6
    share: Array = top[np.arange(len(picks)), picks] * (picks >= 0) / top.sum(1)
    return share
