"""The stop rules: what each monitor's alert does."""

from typing import Literal

from pydantic import Field

from nursery_lab.core.options import Options

Monitor = Literal["refusals", "stuck", "collapse", "echo", "divergence", "non_finite", "counter"]
Action = Literal["off", "log", "alert", "snapshot", "pause", "stop"]


class BabySitterOptions(Options):
    refusals: Action = Field("alert", description='a flood of them; or "off", "log", "snapshot", "pause", "stop"')
    stuck: Action = Field("alert", description="a learner repeats its moves, whatever it sees")
    collapse: Action = Field("alert", description="a learner sends one message for everything")
    echo: Action = Field("alert", description="a learner sends back what it last heard")
    divergence: Action = Field("alert", description="two lexicons go on giving the same terms different meanings")
    non_finite: Action = Field("alert", description="NaN or infinity in a note, an outcome or a snapshot")
    counter: Action = Field("alert", description="the turn counter does not advance")
    window: int = Field(50, ge=2, le=100_000, description="training rounds that are judged together")
