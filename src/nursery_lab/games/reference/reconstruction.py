"""Reconstruction in place of choice."""

from typing import Literal

import numpy as np
from pydantic import Field

from nursery_lab.toolkit import ConstructionWorld, Credit, SourceOptions, provenance_of, stock_from


class ReconstructionOptions(SourceOptions):
    credit: Credit = Field("parts", description='reward for each attribute that is right; or only for the "whole"')
    outcome: list[Literal["reward", "success", "answer"]] = Field(
        ["reward"], description='what both seats are told after each episode; only the receiver gets "answer"'
    )
    show_values: bool | None = Field(
        None, examples=[False], description="whether each choice is shown as its feature; by default, in a small world"
    )


class ReconstructionWorld(ConstructionWorld):
    """The receiver sees no candidates, and must give the value of each of the target's attributes."""

    Options = ReconstructionOptions

    def __init__(self, options: ReconstructionOptions, rng: np.random.Generator) -> None:
        stock = stock_from(options, rng)
        self.set_up(stock, options.credit, options.outcome, options.skew, options.show_values)
        self.provenance = provenance_of(options, stock)
