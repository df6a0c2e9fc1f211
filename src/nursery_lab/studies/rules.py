"""A study's decision rule: claims, stated before any run, that the seeds then support or not."""

from typing import Literal

from pydantic import Field

from nursery_lab.core.options import Options


class Rule(Options):
    """One claim about each of `conditions`. The hypothesis is supported when every claim is.

    against: a number; `chance`, which is each run's own; or another condition, paired with this one by seed.
    margin: for `equivalent`, how near counts as equal. For the other tests, the least difference that counts.
    """

    test: Literal["greater", "less", "differs", "equivalent"]
    against: float | str
    conditions: list[str] | None = Field(None, min_length=1, description="by default, all but `against`")
    measure: str | None = Field(None, description="by default, the study's primary measure")
    margin: float = Field(0.0, ge=0)
