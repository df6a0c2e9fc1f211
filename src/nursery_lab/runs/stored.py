"""A stored run, as the public API gives it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from nursery_lab.analysis.integrity import evidence_intact
from nursery_lab.analysis.result import Result
from nursery_lab.core.errors import BadInput
from nursery_lab.evidence.layout import DATABASE
from nursery_lab.evidence.verifier import Verification
from nursery_lab.metrics.glosses import Glossary
from nursery_lab.records.interactions import Interactions
from nursery_lab.records.record import Record, open_record
from nursery_lab.records.subject import OF_MANY_RUNS, subject_of
from nursery_lab.records.verification import require_checked, verify_run
from nursery_lab.runs.analyse import analysed, examine
from nursery_lab.runs.control.asker import record_reading

if TYPE_CHECKING:
    import polars as pl

    from nursery_lab.runs.agents import Agent


class Unsound(BadInput):
    """The verifier rejects the evidence, so none of it is handed on."""


@dataclass(frozen=True)
class Run:
    """A run's folder, and the result that its evidence gives. `paused`: this play ended by `nursery pause`."""

    folder: Path
    result: Result
    paused: bool = False

    def __repr__(self) -> str:
        from nursery_lab.report.brief import as_text

        return as_text(self.folder, self.result)

    def _repr_html_(self) -> str:
        from nursery_lab.report.brief import as_html

        return as_html(self.folder, self.result)

    def agent(self, seat: str, *, round: int | None = None, trust_code: bool = False) -> "Agent":
        """The learner in a seat, such as "a", from its last snapshot or from the one after so many rounds.

        Code that is not built in is run only if your own key signed the folder, or with `trust_code`.
        """
        from nursery_lab.runs.agents import load_agent

        record_reading(self.folder, "Run.agent", None, None)
        with verified(self.folder) as (record, _):
            return load_agent(self.folder, record, seat, round, trust_code=trust_code)

    @property
    def interactions(self) -> Interactions:
        """Every finished round, as a lazy table. The evidence is verified first, and stays open while this is kept."""
        record_reading(self.folder, "Run.interactions", None, None)
        stack = ExitStack()
        record, _ = stack.enter_context(verified(self.folder))
        return Interactions.of(record, close=stack.close)

    def table(self, name: str, *, who: str | None = None, why: str | None = None) -> "pl.DataFrame":
        """One of the tables that `nursery export` writes, such as "episodes", "messages", "lexicons" or "metrics".

        Raises `BadInput` if this run has no such table, or if its evidence fails verification.
        A reading of an unsealed run is recorded, with `who` and `why`.
        """
        from nursery_lab.export.tables import table

        record_reading(self.folder, "Run.table", who, why)
        with verified(self.folder) as (record, verification):
            return table(name, record, lambda: analysed(self.folder, record, verification).result).whole()


def open_run(folder: str | Path, *, who: str | None = None, why: str | None = None) -> Run:
    """Work out the result of a stored run, from its evidence alone. A reading of an unsealed run is recorded."""
    record_reading(Path(folder), "open_run", who, why)
    with examine(Path(folder)) as (_, analysis):
        return Run(Path(folder), analysis.result)


def speakers_of(folder: Path) -> dict[str, Glossary]:
    """Each speaker's dictionary. Raises `BadInput` where the run has none."""
    result = open_run(folder).result
    if result.disposition != "valid":
        raise BadInput(f"{folder} is {result.disposition}, so it has no dictionary: {result.reason}.")
    if not result.dictionary:
        raise BadInput(f'{folder} has no dictionary. That needs a game with targets and marks, and the test "seen".')
    return result.dictionary


@contextmanager
def verified(folder: Path) -> Iterator[tuple[Record, Verification]]:
    """Open a run that the verifier accepts, sealed or not; or raise `Unsound`."""
    with ExitStack() as stack:
        try:
            # Opened first, so that a run still in play shows no entry newer than those that were checked.
            record = stack.enter_context(open_record(folder))
        except BadInput:
            if (folder / DATABASE).is_file() and subject_of(folder) not in OF_MANY_RUNS:
                _accepted(folder)
            raise
        yield record, _accepted(folder)


def _accepted(folder: Path) -> Verification:
    verification = require_checked(folder, verify_run(folder, allow_unsealed=True))
    if not verification.ok:
        raise Unsound(f"{evidence_intact(verification).sentence} Use a copy of {folder} that `nursery verify` accepts.")
    return verification
