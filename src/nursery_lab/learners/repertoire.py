"""A native lexicon of signs: which forms recur in a learner's own episodes, with what, and where each came from.

While a learner explores, nearly every form is new and never comes again. So a form is entered once others like it
have recurred, and the entry reaches back to the first of them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import numpy as np

from nursery_lab.core.arrays import Array, Arrays, pack, unpack
from nursery_lab.core.lexicon import Claim, Event, Term, Use
from nursery_lab.core.signs.likeness import ALIKE, distinct, form_name, form_term, heads_of, likeness, nearest
from nursery_lab.core.signs.medium import Medium

_WINDOW_EPISODES = 1024
_WINDOW_NUMBERS = 2**20  # of meanings, which may be images
_MOST_CANDIDATES = 192
_REVIEW_EVERY = 10
_ENOUGH_USES = 5
_LEAST_SHARE = 0.1  # of the uses of the commonest sign; below it lie the slips of a steady hand
_INCUMBENCY = 2.0  # a form keeps its entry until one like it is this much commoner
_REUSE_STEP = 10  # an entry is renewed each time that the sign's uses grow so many times
_PRIOR_EPISODES = 2.0
_ADOPT, _SWITCH, _DROP = 0.35, 0.15, 0.15  # of a feature's lift, as in the table of marks


class _Met(NamedTuple):
    round: int
    form: Array


class _Sign(msgspec.Struct):
    """feature: the one that the ledger last gave it, or -1. noted: its uses when the ledger last spoke of those."""

    form: Array
    since: int
    origin: str
    feature: int = -1
    uses: int = 0
    noted: int = 0


class Repertoire:
    """For one use. It stands in for a `TermTable`. `other` is the same learner's repertoire for the other use."""

    other: "Repertoire"

    def __init__(self, use: Use, medium: Medium, features: int, rounds: int) -> None:
        self._use, self._medium, self._last_round = use, medium, rounds - 1
        self._window = max(min(_WINDOW_EPISODES, _WINDOW_NUMBERS // features), 4 * _ENOUGH_USES)
        self.state: Arrays = {
            "forms": medium.blank(0),
            "meanings": np.zeros((0, features), np.float32),
            "worked": np.zeros(0, np.float32),
            "rounds": np.zeros(0, np.int64),
            "signs": _stored([]),
        }

    def count(self, round_: int, messages: Array, meanings: Array, worked: Array) -> None:
        said = ~self._medium.is_blank(messages)
        added = {"forms": messages, "meanings": meanings, "worked": worked, "rounds": np.full(len(said), round_)}
        for name, rows in added.items():
            kept = self.state[name]
            self.state[name] = np.concatenate([kept, rows[said].astype(kept.dtype)])[-self._window :]

    def changes(self, round_: int) -> list[Claim]:
        if round_ % _REVIEW_EVERY != _REVIEW_EVERY - 1 and round_ != self._last_round:
            return []
        before, claims = self._signs, []
        now = self._regrouped(before)
        if gone := [sign for sign in before if not any(sign is one for one in now)]:
            claims += [self._claim(one, "abandoned", rows) for one, rows in zip(gone, self._members(gone), strict=True)]
        fresh = self.state["rounds"] >= round_ - round_ % _REVIEW_EVERY
        for sign, rows in zip(now, self._members(now), strict=True):
            sign.uses += int((rows & fresh).sum() if sign.uses else rows.sum())
            events = self._review(sign, rows, is_new=not any(sign is one for one in before))
            claims += [self._claim(sign, event, rows, words) for event, words in events]
        self.state["signs"] = _stored(now)
        return claims

    def claims(self) -> list[Claim]:
        if not (signs := self._signs):
            return []
        support = float(self.state["worked"].sum())
        against = max(len(self.state["worked"]) - support, 0.0)
        rates = Claim(term=Term(), use=self._use, weights=self._base(), confidence=1, support=support, against=against)
        members = zip(signs, self._members(signs), strict=True)
        return [rates, *(self._claim(sign, "held", rows, sign.origin) for sign, rows in members)]

    def earliest(self, forms: Array) -> list[_Met | None]:
        """For each form, the first that it remembers like it; but by the name of an entry, where it has one."""
        signs = self._signs
        known = np.concatenate([*(sign.form[None] for sign in signs), self.state["forms"]])
        rounds = np.array([*(sign.since for sign in signs), *self.state["rounds"].tolist()])
        alike = likeness(self._medium.percept(forms), self._medium.percept(known)) >= ALIKE
        return [_Met(int(rounds[row].min()), known[row.argmax()]) if row.any() else None for row in alike]

    @property
    def _signs(self) -> list[_Sign]:
        return unpack(self.state["signs"].tobytes(), list[_Sign])

    def _places(self, forms: Array, heads: Array) -> Array:
        return nearest(self._medium.percept(forms), self._medium.percept(heads))

    def _members(self, signs: list[_Sign]) -> Array:
        """(signs, episodes) booleans."""
        places = self._places(self.state["forms"], self._forms_of(signs))
        return np.asarray(places == np.arange(len(signs))[:, None])

    def _forms_of(self, signs: list[_Sign]) -> Array:
        return np.array([sign.form for sign in signs]).reshape(len(signs), self._medium.width)

    def _regrouped(self, before: list[_Sign]) -> list[_Sign]:
        """Each group of alike forms that is common enough, under its commonest form."""
        forms, _, counts = distinct(self.state["forms"])
        held = {sign.form.tobytes(): sign for sign in before}
        standing = counts * np.array([_INCUMBENCY if form.tobytes() in held else 1.0 for form in forms])
        candidates = forms[np.argsort(-standing, kind="stable")[:_MOST_CANDIDATES]]
        heads = candidates[heads_of(self._medium.percept(candidates))]
        sizes = np.bincount(self._places(self.state["forms"], heads) + 1, minlength=len(heads) + 1)[1:]
        heads = heads[sizes >= max(_ENOUGH_USES, _LEAST_SHARE * sizes.max(initial=0))]
        if len(new := heads[[form.tobytes() not in held for form in heads]]):
            parents = self._places(new, self._forms_of(before)).tolist()
            for form, own, other, at in zip(new, self.earliest(new), self.other.earliest(new), parents, strict=True):
                assert own
                held[form.tobytes()] = self._entered(form, own.round, other, before[at] if at >= 0 else None)
        return [held[form.tobytes()] for form in heads]

    def _entered(self, form: Array, since: int, met: _Met | None, parent: _Sign | None) -> _Sign:
        if met and met.round == since:
            origin = "came from both sides at once"
        else:
            origin = origin_of(self._use, *(met if met and met.round < since else ()))
        if parent is None:
            return _Sign(form, since, origin)
        return _Sign(form, since, f"{origin}; a variant of {form_name(parent.form)}", -1, parent.uses, parent.noted)

    def _review(self, sign: _Sign, rows: Array, *, is_new: bool) -> Iterator[tuple[Event, str]]:
        if is_new:
            sign.noted = sign.noted or sign.uses
            yield "first_use", sign.origin
        lift = self._weights(rows) - self._base()
        standing = lift[sign.feature] if sign.feature >= 0 else 0.0
        if lift.max() >= max(_ADOPT, standing + _SWITCH):
            yield "revised", "reused for another meaning" if sign.feature >= 0 else ""
            sign.feature = int(lift.argmax())
        elif sign.feature >= 0 and standing < _DROP:
            yield "contradicted", ""
            sign.feature = -1
        if sign.uses >= _REUSE_STEP * sign.noted:
            sign.noted = sign.uses
            yield "held", f"reused: {sign.uses:,} uses by now"

    def _base(self) -> Array:
        worked = self.state["worked"]
        return np.asarray(worked @ self.state["meanings"] / max(worked.sum(), 1e-6)).clip(0, 1)

    def _weights(self, rows: Array) -> Array:
        worked = self.state["worked"] * rows
        together = worked @ self.state["meanings"] + _PRIOR_EPISODES * self._base()
        return np.asarray(together / (worked.sum() + _PRIOR_EPISODES)).clip(0, 1)

    def _claim(self, sign: _Sign, event: Event, rows: Array, words: str = "") -> Claim:
        weights, support = self._weights(rows), float(self.state["worked"][rows].sum())
        return Claim(
            term=form_term(sign.form),
            use=self._use,
            event=event,
            weights=weights,
            confidence=float(weights[(weights - self._base()).argmax()]),
            support=support,
            against=max(int(rows.sum()) - support, 0.0),
            rounds=(sign.since, int(self.state["rounds"][rows].max(initial=sign.since))),
            gloss=words,
        )


def _stored(signs: list[_Sign]) -> Array:
    return np.frombuffer(pack(signs), np.uint8)


def origin_of(use: Use, since: int = 0, model: Array | None = None) -> str:
    """By the side on which the learner first met a sign.

    `model` is a like form that it had met in its other use, from round `since`.
    """
    if model is None:
        return "coined" if use == "speaking" else "coined by the partner"
    if use == "speaking":
        return f"imitates {form_name(model)}, heard since round {since}"
    return f"the partner imitates {form_name(model)}, sent since round {since}"
