"""An experiment that has been checked: its options, and the parts that were built from them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pydantic import Field

from nursery_lab.core import frames, seeds
from nursery_lab.core.carrier import Carrier
from nursery_lab.core.errors import BadInput
from nursery_lab.core.learner import Setup
from nursery_lab.core.model_learner import EDITION
from nursery_lab.core.options import File, Options, suggestion
from nursery_lab.core.spec import Spec
from nursery_lab.core.world import World
from nursery_lab.engine.babysitter.options import BabySitterOptions
from nursery_lab.engine.budget import BudgetOptions
from nursery_lab.engine.edits import offered
from nursery_lab.engine.probes import Probe, plan_probes
from nursery_lab.engine.schedule import Schedule
from nursery_lab.engine.specs import derive_spec
from nursery_lab.records.entries import Carried, chair_of
from nursery_lab.runs.anchoring.options import AnchorOptions
from nursery_lab.runs.learners import (
    DEFAULT_LEARNER,
    built_in_learner,
    coupling_of,
)
from nursery_lab.runs.model_seats import ModelSeat
from nursery_lab.runs.parents import Heir

DEFAULT_KINDS = {"world": "reference", "channel": "tokens", "learner": DEFAULT_LEARNER}


class ExperimentOptions(Options):
    """The experiment file. A plain table is checked later, since its keys or defaults depend on what is chosen."""

    seed: int = Field(1, ge=0, lt=2**63, description="every random stream is derived from it")
    world_seed: int | None = Field(None, ge=0, lt=2**63, examples=[1], description="for the objects and their split")
    parent: str | None = Field(None, examples=["runs/old@500"], description="start from this run's snapshot")
    parents: dict[str, str] = {}
    isolation: Literal["auto", "inline", "process", "sandbox"] = Field(
        "auto", description='the strongest that works here; or "inline", "process", "sandbox"'
    )
    operator: str = Field("", max_length=200, description="your name in the record; else your key's name")
    memory_mb: int = Field(8192, ge=256, le=2**30, description="address space of each process in a sandbox")
    replay: bool | Literal["solo"] = Field(False, description='play it again before the seal: true, or "solo"')
    metrics: list[str] = Field([], description='to follow over training: "topsim", or your own, as "file.py"')
    world: dict[str, Any] = {}
    channel: dict[str, Any] = {}
    learner: dict[str, Any] = {}
    schedule: dict[str, Any] = {}
    thresholds: dict[str, Any] = {}
    babysitter: BabySitterOptions = Field(default_factory=BabySitterOptions.model_construct, validate_default=False)
    anchor: AnchorOptions = Field(default_factory=AnchorOptions.model_construct, validate_default=False)
    budget: BudgetOptions = Field(default_factory=BudgetOptions.model_construct, validate_default=False)


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """Everything but the learners, whose code and options are checked in their own seats.

    resolved: every setting, defaults included, with files by their names alone.
    files: the files that settings name, by dotted key.
    edition: of the rules by which its models are asked in tests.
    stored: it was built from resolved settings. commit: the one that resolved them, if that is known.
    examined: its seats hold the functions of a pair that was trained elsewhere.
    """

    options: ExperimentOptions
    world: World
    carriers: dict[str, Carrier]
    schedule: Schedule
    loads: dict[str, frames.Load]
    resolved: dict[str, Any]
    files: dict[str, File]
    model_seats: dict[str, ModelSeat]
    heirs: dict[str, Heir]
    carried: Carried
    edition: int = EDITION
    stored: bool = False
    commit: str | None = None
    examined: bool = False

    @property
    def readings(self) -> tuple[str, ...]:
        of_carriers = (name for carrier in self.carriers.values() for name in carrier.readings)
        roster = self.schedule.roster
        no_pair_stays = roster.is_population or roster.teachers or self.schedule.options.replace_together
        general = {
            "contrasts": self.world.tested.contrasts and not self.world.judges_itself,
            "drift": self.schedule.options.evaluate_every,
            "population": roster.is_population,
            "partners": len(self.loads) > len(self.world.roles) and not no_pair_stays,
            "generations": roster.changes,
            "teaching": self.schedule.options.committed and (roster.changes or not roster.is_population),
        }
        wanted = (name for name, applies in general.items() if applies)
        return tuple(dict.fromkeys((*self.world.readings, *of_carriers, *wanted)))

    @property
    def notes(self) -> list[str]:
        """What was done to the user's files."""
        stored = self.world.catalogue.objects.notes if self.world.catalogue else ()
        return [*(remark for file in self.files.values() for remark in file.remarks), *stored]

    @property
    def coupling(self) -> str | None:
        """What the seats of a joint host share."""
        return next(filter(None, map(coupling_of, self.loads.values())), None)

    @property
    def isolation(self) -> str:
        """The level that is asked for. A joint host is one process."""
        if self.coupling and self.options.isolation not in ("auto", "inline"):
            raise BadInput(
                f'isolation is "{self.options.isolation}", but these learners share a host. Set it to "inline".'
            )
        return "inline" if self.coupling else self.options.isolation

    @property
    def carrier(self) -> Carrier:
        """That of the main channel."""
        return self.carriers[self.world.talk.channel]

    @cached_property
    def _specs(self) -> tuple[Spec, Spec | None]:
        world, tested = self.world, self.world.tested
        return derive_spec(world, self.carriers), None if tested is world else derive_spec(tested, self.carriers)

    def setup(self, seat: str) -> Setup:
        world, tested = self.world, self.world.tested
        briefings = {f"channel.{name}": dict(carrier.briefing) for name, carrier in self.carriers.items()}
        roles = {tests: self.schedule.roles_of(chair_of(seat), tests=tests) for tests in (True, False)}
        roles[False] |= {world.talk.receiver} if seat in self.schedule.roster.teachers else set()
        for tests, played in ((True, tested), (False, world)):
            briefings |= {role: played.briefing(role) for role in roles[tests]}
        return Setup(
            seed=seeds.derive(self.options.seed, f"learner-{seat}"),
            rounds=self.schedule.options.rounds,
            episodes=self.schedule.lane_episodes,
            script=self.world.script,
            shapes=self.world.shapes,
            channels={name: carrier.limits for name, carrier in self.carriers.items()},
            game=world.game,
            briefings={name: words for name, words in sorted(briefings.items()) if words},
            test_script=tested.script if tested is not world else (),
            test_shapes=tested.shapes if tested is not world else {},
            raw=tested.catalogue is not None and tested.catalogue.lens is not None,
            key=tested.key() if getattr(built_in_learner(self.loads[seat]), "is_given_the_key", False) else {},
            edition=self.edition if seat in self.model_seats else None,
            spec=self._specs[0],
            test_spec=self._specs[1],
            rules=world.rules if seat in self.model_seats else (),
            roles=tuple(sorted(roles[True] | roles[False])),
        )

    @property
    def probes(self) -> list[Probe]:
        return plan_probes(self.world, self.schedule, offered(self.carrier))

    def with_learners(self, loaded: Mapping[str, frames.Loaded]) -> dict[str, Any]:
        """`resolved`, completed by what the seats made of their options."""
        known = {key for reply in loaded.values() for key in reply.options}
        for key in next(iter(self.loads.values())).shared.keys() - known:
            raise BadInput(f"learner.{key} is not a setting of these learners. {suggestion(key, {*known, 'kind'})}")
        learners = {seat: {"kind": self.loads[seat].kind, **reply.options} for seat, reply in loaded.items()}
        return self.resolved | {"learner": learners}
