"""Tests of the learners as they were. They are played after training, from snapshots, so they cannot affect it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from nursery_lab.core.errors import BadInput
from nursery_lab.core.world import Deal, World
from nursery_lab.engine.schedule import Schedule
from nursery_lab.records.evaluations import evaluation_name

MOST_EVALUATIONS = 100


@dataclass(frozen=True)
class Evaluation:
    """`ages`: for each chair, the rounds played before the snapshot that it plays from."""

    deal: Deal
    ages: Mapping[str, int]

    @property
    def name(self) -> str:
        return evaluation_name(self.ages["a"], self.ages["b"], self.deal.only)


def evaluated_rounds(schedule: Schedule) -> list[int]:
    """From the time that the tested pair is together."""
    every, rounds = schedule.options.evaluate_every, schedule.options.rounds
    if every is None:
        return []
    together = max(schedule.roster.changes, default=0)
    if (rounds - together) // every > MOST_EVALUATIONS:
        raise BadInput(f"schedule.evaluate_every makes more than {MOST_EVALUATIONS} evaluations. Raise it.")
    return sorted({together or min(every, rounds), *range((together // every + 1) * every, rounds, every), rounds})


def plan_evaluations(world: World, schedule: Schedule) -> Iterator[Evaluation]:
    """Each snapshot on the same scenes; and each learner of it with its partner as it was last time, and at first."""
    rounds = evaluated_rounds(schedule)
    if rounds and (world.catalogue is None or len(world.roles) != 2):
        raise BadInput("schedule.evaluate_every needs a game of two roles, with targets. Remove it.")
    targets = max(schedule.options.evaluation_episodes // 5, 2)
    for era in world.eras or (None,):
        deal = Deal(even=True, targets=targets, only=era)
        for before, now in zip([*rounds[:1], *rounds], rounds, strict=False):
            for a, b in dict.fromkeys(ages for then in (now, before, rounds[0]) for ages in ((then, now), (now, then))):
                yield Evaluation(deal, {"a": a, "b": b})
