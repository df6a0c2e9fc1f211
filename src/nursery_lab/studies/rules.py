"""A study's decision rule: claims, stated before any run, that the seeds then support or not."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from nursery_lab.core.options import Options

Status = Literal["supported", "contradicted", "inconclusive"]


class Rule(Options):
    """One claim about each of `conditions`. The hypothesis is supported when every claim is.

    against: a number; `chance`, which is each run's own; or another condition, paired with this one by seed.
    margin: for `equivalent`, how near counts as equal. For the other tests, the least difference that counts.
    of: whether it is about the mean of the seeds' differences, or that of the typical seed.
    bounds: the least and the most that the measure can be, for a side that has no bound by its definition.
    says: the claim in plain words, for a programme's report. `{}` stands for the condition.
    """

    test: Literal["greater", "less", "differs", "equivalent"]
    against: float | str
    conditions: list[str] | None = Field(None, min_length=1, description="by default, all but `against`")
    measure: str | None = Field(None, description="by default, the study's primary measure")
    margin: float = Field(0.0, ge=0)
    of: Literal["mean", "median"] = "mean"
    bounds: list[float] | None = Field(None, min_length=2, max_length=2)
    says: str = Field("", max_length=300)

    def subjects(self, conditions: Iterable[str]) -> list[str]:
        return self.conditions or [name for name in conditions if name != self.against]


@dataclass(frozen=True, kw_only=True)
class Original:
    """What a sealed study found of one claim. `checkpoint` is the three lines of its last one."""

    key: str
    origin: str
    checkpoint: str
    first_seed: int
    last_seed: int
    status: Status
    difference: float | None
    low: float | None
    high: float | None


class Repeat(Rule):
    """One claim of another `study`, to be tested again. Only the lab writes these.

    criterion: names the rule for "replicated", so that a registered plan is always judged by the one that it had.
    lacking: why there is no `original` to compare with.
    """

    study: str
    criterion: Literal["settled_alike"]
    original: Original | None = None
    lacking: str | None = None
