"""The entries of a manifest over many studies, and the rules that its log must keep."""

from collections.abc import Sequence
from typing import Annotated

import msgspec

from nursery_lab.evidence.faults import Fault
from nursery_lab.evidence.layout import RUN_LOG
from nursery_lab.evidence.walk import Envelope

SUBJECT = "studies"
STUDIES = "studies"
"""Where a manifest's folder holds its studies."""
ORDERS = "unfinished.json"
"""What a programme keeps there until its manifest is signed."""


class Listing(Envelope, frozen=True, kw_only=True):
    """A `study` entry has a `folder` and the three lines of a last `checkpoint`; or else the `reason` for neither."""

    subject: str | None = None
    name: str = ""
    origin: str = ""
    key: str | None = None
    checkpoint: str | None = None
    folder: Annotated[str, msgspec.Meta(pattern=r"\A[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}\Z")] | None = None
    reason: str | None = None


class ManifestLog:
    """The verifier hands it each entry. Nothing here may be believed unless that verifier accepted the folder."""

    lead = RUN_LOG
    body = Listing

    def __init__(self) -> None:
        self.studies: dict[str, Listing] = {}

    @property
    def held(self) -> list[Listing]:
        return [entry for entry in self.studies.values() if entry.folder]

    def check(self, body: Listing, data: bytes | None, named: Sequence[Listing]) -> None:
        if body.log != RUN_LOG:
            raise Fault(body.log, body.seq, "a manifest has no log but run")
        if body.kind != "study":
            return
        if body.origin in self.studies:
            raise Fault(RUN_LOG, body.seq, "it lists a study for the second time")
        if not (body.origin and (body.key and body.checkpoint if body.folder else body.reason)):
            raise Fault(RUN_LOG, body.seq, "it gives neither a study's key and checkpoint, nor a reason")
        self.studies[body.origin] = body

    def finish(self) -> list[str]:
        lost = (entry for entry in self.studies.values() if not entry.folder)
        return [f"the study {entry.origin:.80} was registered, but is not here: {entry.reason:.400}" for entry in lost]
