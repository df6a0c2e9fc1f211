"""Who sits in each chair. Every learner of a population, and every newcomer, has a seat and a ledger of its own."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import cycle
from typing import Literal, NamedTuple

from pydantic import Field

from nursery_lab.core.errors import BadInput
from nursery_lab.core.options import Options

MOST_NEWCOMERS = 200

_Company = list[dict[str, str]]
"""Groups that play in turn, a round each. A group maps chairs to seats."""


class RosterOptions(Options):
    rounds: int = Field(2000, ge=0, le=100_000_000, description="training rounds")
    partners: int = Field(1, ge=1, le=32, description="learners that take turns in chair b, a round each")
    replace_every: int | None = Field(None, ge=1, examples=[300], description="rounds between newcomers")
    replace_until: int | None = Field(None, ge=1, examples=[4500], description="the last round that may bring one")
    replace: list[str] = Field(["a", "b"], min_length=1, description="the chairs that get them, in turn")
    newcomer: Literal["fresh", "raised_apart"] = Field(
        "fresh", description='or "raised_apart": it has had a partner of its own, every other round'
    )


class Change(NamedTuple):
    leave: tuple[str, ...]
    arrive: tuple[str, ...]


class Roster:
    def __init__(self, chairs: Sequence[str], options: RosterOptions) -> None:
        self._rounds = _rounds_of_change(options)
        _check(chairs, options, len(self._rounds))
        self._count = Counter(chairs)
        first = {chair: chair for chair in chairs}
        company = [first, *(first | {"b": self._new("b")} for _ in range(options.partners - 1))]
        self._companies = [company]
        for _, chair in zip(self._rounds, cycle(options.replace)):
            self._companies.append([self._companies[-1][0] | {chair: self._new(chair)}])
        if options.newcomer == "raised_apart":
            ((chair, newcomer),) = self._companies[1][0].items() - first.items()
            apart = {other: newcomer if other == chair else self._new(other) for other in chairs}
            self._companies[0] = [group for own in company for group in (own, apart)]
        present = [_seats(one) for one in self._companies]
        self.changes = {
            round_: Change(_without(before, after), _without(after, before))
            for round_, before, after in zip(self._rounds, present, present[1:], strict=False)
        }
        """By the number of rounds played before each."""
        self.arrivals = dict.fromkeys(present[0], 0) | {
            seat: at for at, one in self.changes.items() for seat in one.arrive
        }
        self.tested = self._companies[-1][0]

    def _new(self, chair: str) -> str:
        self._count[chair] += 1
        return f"{chair}{self._count[chair]}"

    def playing(self, round_: int) -> dict[str, str]:
        company = self._companies[bisect_right(self._rounds, round_)]
        return company[round_ % len(company)]

    def present(self, rounds_played: int) -> list[str]:
        return _seats(self._companies[bisect_right(self._rounds, rounds_played)])


def _seats(company: _Company) -> list[str]:
    return sorted({seat for group in company for seat in group.values()})


def _without(seats: Sequence[str], others: Sequence[str]) -> tuple[str, ...]:
    return tuple(seat for seat in seats if seat not in others)


def _rounds_of_change(options: RosterOptions) -> range:
    """A newcomer always has a round to play before it is tested."""
    if options.replace_every is None:
        if options.replace_until:
            raise BadInput("schedule.replace_until is set, but nobody is replaced. Set schedule.replace_every.")
        return range(0)
    end = min(options.rounds, (options.replace_until or options.rounds) + 1)
    return range(options.replace_every, end, options.replace_every)


def _check(chairs: Sequence[str], options: RosterOptions, newcomers: int) -> None:
    for chair in set(options.replace[:newcomers]) - set(chairs):
        raise BadInput(f"schedule.replace names {chair!r:.40}. Choose from: {', '.join(chairs)}.")
    if newcomers > MOST_NEWCOMERS:
        raise BadInput(
            f"schedule.replace_every brings {newcomers:,} newcomers, and the most is {MOST_NEWCOMERS}. "
            "Raise it, or set schedule.replace_until."
        )
    if options.newcomer == "raised_apart" and newcomers != 1:
        raise BadInput(
            f'schedule.newcomer = "raised_apart" is for a run with one newcomer, and this has {newcomers}. '
            "Set schedule.replace_every and schedule.replace_until to the round at which it comes."
        )
    if options.partners > 1 and ("b" not in chairs or set(options.replace[:newcomers]) - {"b"}):
        raise BadInput(
            'schedule.partners fills chair b, and a newcomer replaces them all. Set schedule.replace = ["b"].'
        )
