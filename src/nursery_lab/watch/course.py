"""What is remembered of a run between two looks at it, so that each look reads only what is new."""

from typing import Any

import msgspec

from nursery_lab.analysis.result import Analysis
from nursery_lab.core.errors import BadInput
from nursery_lab.evidence.layout import RUN_LOG
from nursery_lab.records.entries import WORLD_LOG, Body, chair_of
from nursery_lab.records.interactions import Interactions
from nursery_lab.records.record import Record
from nursery_lab.runs.experiment import Experiment
from nursery_lab.runs.rebuild import foreign_code, stored_experiment
from nursery_lab.watch.curve import Curve
from nursery_lab.watch.exhibits import Legend
from nursery_lab.watch.lexicons import History

_EVENTS = ("alert", "watching", "intervention", "paused", "recovery", "seal")


class Course:
    """begun: rounds, of training and then of tests. whole: the training rounds that are over.

    untrusted: the kinds whose code may not be run.
    """

    def __init__(self, record: Record, *, trust_code: bool) -> None:
        self.origin, self.manifest = record.head.origin, record.manifest
        self.legend = Legend.of(record)
        self.rounds: int = self.manifest.experiment["schedule"]["rounds"]
        self.chairs = sorted({chair_of(seat) for seat in self.manifest.seats})
        self.untrusted = [] if trust_code else foreign_code(record)
        self.curve = Curve(self.rounds, self.manifest.experiment["schedule"]["batch"])
        self.events: list[Body] = []
        self.seal: Body | None = None
        self.concluded: tuple[Analysis, dict[str, Any]] | None = None
        self.begun = self.whole = 0
        self._histories = {seat: History(seat) for seat in self.manifest.seats}
        self._experiment: Experiment | None = None
        self._read = 1
        self._settled = 0

    def catch_up(self, record: Record) -> None:
        for entry in record.entries(RUN_LOG, self._read):
            body, self._read = entry.body, entry.body.seq + 1
            if body.action == "resume" and self.events:  # an earlier release gave it the round of its snapshot
                body = msgspec.structs.replace(body, round=max(one.round or 0 for one in (body, *self.events)))
            if body.kind in _EVENTS:
                self.events.append(body)
            if body.kind == "seal":
                self.seal = body
            if body.kind == "snapshot":
                self._settled = body.round or 0
        if size := record.size(WORLD_LOG):
            last = record.body(WORLD_LOG, size - 1)
            self.begun = (last.round or 0) + 1
            told = last.kind == "delivery" and last.lane is None
            self.whole = min(max(self.begun - (not told), self._settled), self.rounds)

    @property
    def alerts(self) -> list[Body]:
        return [body for body in self.events if body.kind == "alert"]

    def seats_at(self, record: Record, round_: int) -> list[str]:
        """Those that played in it, where there are more seats than chairs."""
        if len(self.chairs) == len(self.manifest.seats):
            return sorted(self.manifest.seats)
        lanes = Interactions.of(record, unfinished=True).round(min(round_, self.rounds - 1))
        return sorted({seat for lane in lanes for seat in lane.cast.values()} or self.manifest.holders.values())

    def history(self, record: Record, seat: str) -> History:
        self._histories[seat].catch_up(record)
        return self._histories[seat]

    def experiment(self, record: Record) -> Experiment:
        """Building it runs the code of its world and its carrier, but never a learner's."""
        settings = self.manifest.experiment
        if own := sorted({settings["world"].get("kind"), settings["channel"].get("carrier")} & {*self.untrusted}):
            raise untrusted(own)
        self._experiment = self._experiment or stored_experiment(record)
        return self._experiment


def untrusted(kinds: list[str]) -> BadInput:
    return BadInput(
        f"This would run code that is not built in: {', '.join(kinds)}. "
        "Read it (files are in the folder's blobs), then start `nursery watch` with --trust-code."
    )
