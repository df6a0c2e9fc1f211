"""One folder under watch. Its record is reached only through `opened`, which first puts the reading on it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nursery_lab.analysis.result import Analysis
from nursery_lab.core.errors import BadInput
from nursery_lab.records.record import Record, open_record
from nursery_lab.report import page
from nursery_lab.runs.analyse import analysed
from nursery_lab.runs.control.asker import WAIT_SECONDS, NotYours, Recorded, Sealed, submit
from nursery_lab.runs.control.request import Action, Request, request
from nursery_lab.runs.rebuild import object_images
from nursery_lab.watch.course import Course
from nursery_lab.watch.standing import Standing, checked, glance


@dataclass(frozen=True)
class Onlooker:
    """The person at the page, as the record will name them. `wait`: the seconds in which a live run must answer."""

    who: str | None = None
    why: str | None = None
    trust_code: bool = False
    wait: float = WAIT_SECONDS


class Faulty(BadInput):
    """The verifier rejects the folder, so nothing in it is shown."""


class Watched:
    """unrecorded: why the reading could not be put on the record, if it could not."""

    def __init__(self, key: str, folder: Path, onlooker: Onlooker) -> None:
        self.key = key
        self.folder = folder
        self.standing = Standing("unchecked")
        self.unrecorded: str | None = None
        self._onlooker = onlooker
        self._course: Course | None = None
        self._course_under: Standing | None = None
        self._admitted: str | None = None
        self._lock = threading.RLock()
        self._door = threading.Lock()  # apart, since a slow round can hold it for a minute

    def glance(self) -> Standing:
        with self._lock:
            self.standing = glance(self.folder, self.standing)
            return self.standing

    def check(self) -> Standing:
        with self._lock:
            self.standing = checked(self.folder, self.standing)
            return self.standing

    @property
    def is_open(self) -> bool:
        """Whether it can be shown with no further entry."""
        state = self.standing.state
        return state == "sealed" or (state in ("playing", "unsealed") and self._admitted is not None)

    def admit(self) -> None:
        """Record the reading, once. Raises `BadInput` if nothing may be shown yet."""
        with self._door:
            if self._fit().state == "sealed" or self._admitted:
                return
            with self._lock, open_record(self.folder) as record:
                origin = str(record.head.origin)
            onlooker, self.unrecorded = self._onlooker, None
            try:
                with suppress(Sealed):
                    self._submit(request("reading", onlooker.who, onlooker.why, "watch"))
            except NotYours as obstacle:
                self.unrecorded = str(obstacle)
            self._admitted = origin

    @contextmanager
    def opened(self) -> Iterator[tuple[Record, Course]]:
        """Keep it short: while a reader is open, a live run cannot start its write-ahead log afresh."""
        with self._lock:
            standing = self._fit()
            with open_record(self.folder) as record:
                if standing.state != "sealed" and record.head.origin != self._admitted:
                    self._admitted = None
                    raise BadInput("This run is shown once the reading is on its record.")
                yield record, self._caught_up(record, standing)

    def answer(self, record: Record, course: Course) -> dict[str, Any]:
        """What a sealed run found, as its report has it. It is worked out once."""
        return self._concluded(record, course)[1]

    def report(self) -> str:
        """Made from the evidence: the page in the folder is not signed."""
        with self.opened() as (record, course):
            analysis, shown = self._concluded(record, course)
            return page.render(record, analysis, shown["gallery"].views)

    def _concluded(self, record: Record, course: Course) -> tuple[Analysis, dict[str, Any]]:
        if self.standing.state != "sealed" or self.standing.verification is None:
            raise BadInput("This can be had once the run is sealed.")
        if course.concluded is None:
            analysis = analysed(self.folder, record, self.standing.verification)
            course.concluded = analysis, page.answer(record, analysis, object_images(record)) | {"linked": False}
        return course.concluded

    def ask(self, action: Action, words: str) -> Recorded:
        """`words` are the reason for a pause or a stop, or the text of a note."""
        who = self._onlooker.who
        asked = request(action, who, text=words) if action == "note" else request(action, who, words)
        _one_run(self.glance())
        return self._submit(asked)

    def _submit(self, asked: Request) -> Recorded:
        """With no live writer this process is the writer, and its own readers would be in its way."""
        with nullcontext() if self.standing.state == "playing" else self._lock:
            return submit(self.folder, asked, self._onlooker.wait)

    def _fit(self) -> Standing:
        standing = self.check()
        if standing.state == "faulty":
            raise Faulty("The evidence fails verification.")
        _one_run(standing)
        if standing.state == "unchecked":
            raise BadInput("The folder changed while it was being verified.")
        return standing

    def _caught_up(self, record: Record, standing: Standing) -> Course:
        """What was read while it played was not verified, so it is read again after each verification."""
        under = None if standing.state == "playing" else standing
        course, self._course = self._course, None  # one that fails halfway is not kept
        if course is None or course.origin != record.head.origin or (under and under is not self._course_under):
            course = Course(record, trust_code=self._onlooker.trust_code)
        course.catch_up(record)
        self._course, self._course_under = course, under
        return course


def _one_run(standing: Standing) -> None:
    if standing.of_many:
        raise BadInput(f"This is {standing.of_many}. Choose one of its runs.")
