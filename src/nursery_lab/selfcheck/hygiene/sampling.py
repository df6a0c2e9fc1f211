"""Plays many episodes through the real loop, and pairs what each chooser was sent with the true scene."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import msgspec

from nursery_lab.core import frames
from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.play import Turn
from nursery_lab.core.world import MOST_CANDIDATES, Deal, World
from nursery_lab.engine.loop import Round, play_round
from nursery_lab.evidence.notes import Signer
from nursery_lab.evidence.writer import Writer
from nursery_lab.records.entries import Place, Test, play_logs
from nursery_lab.records.recorder import Recorder
from nursery_lab.runs.experiment import Experiment
from nursery_lab.runs.seats import make_room, seated, start_learners
from nursery_lab.selfcheck.hygiene.tapping import Tap

_MOST_CANDIDATES_SHOWN = 500_000
_MOST_NUMBERS_SHOWN = 50_000_000
_WIDE_TEST_SHARE = 20


@dataclass(frozen=True)
class Sight:
    """One lane of one round, for one role: its turns up to an action, the right `answer`, and their scene."""

    phase: str
    turns: tuple[Turn, ...]
    scene: Arrays
    deal: Deal
    answer: Array


class _SceneKeeper(Recorder):
    def __init__(self, writer: Writer) -> None:
        super().__init__(writer)
        self.scenes: list[Arrays] = []

    def scene(self, place: Place, scene: Arrays, cast: Mapping[str, str], episodes: int, test: Test) -> None:
        self.scenes.append({name: part.copy() for name, part in scene.items()})
        super().scene(place, scene, cast, episodes, test)


def sample(experiment: Experiment, episodes: int) -> Iterator[Sight]:
    """About `episodes` of training, and as many of tests. Nothing, if scenes have no target."""
    tap, states = Tap(), dict[int, Arrays]()
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(Writer(Path(scratch), Signer(os.urandom(32)), "hygiene", play_logs(experiment.loads))) as writer,
        seated(experiment, tap.seat) as (seats, _),
    ):
        start_learners(seats)
        keeper = _SceneKeeper(writer)
        room = make_room(experiment, seats, keeper, lambda _: {}, Path(scratch))
        for round_ in _rounds(experiment, episodes):
            tap.sent.clear()
            keeper.scenes.clear()
            if round_.probe:
                room.gateway.clear()
            play_round(room, round_, {} if round_.probe else states)
            room.gateway.catch_up()
            turns = [frame.turn for frame in tap.sent if isinstance(frame, frames.Play)]
            for lane, scene in enumerate(keeper.scenes):
                if "target" not in scene:
                    return
                yield from _sights(experiment.world, round_, turns[lane :: len(keeper.scenes)], scene)


def _sights(world: World, round_: Round, turns: list[Turn], scene: Arrays) -> Iterator[Sight]:
    played = world.tested if round_.probe else world
    for action in (turn for turn in turns if turn.verb == "act" and turn.choices > 1):
        answer = played.answer(scene, played.script[action.step])
        if answer is not None and answer.ndim == 1 and answer.dtype.kind in "iub":
            before = tuple(turn for turn in turns if turn.role == action.role and turn.step <= action.step)
            yield Sight("tests" if round_.probe else "training", before, scene, round_.deal, answer)


def _rounds(experiment: Experiment, episodes: int) -> Iterator[Round]:
    world, schedule = experiment.world, experiment.schedule
    episodes = min(episodes, _affordable(world, _most_choices(world)))
    rounds = -(-episodes // schedule.options.batch)
    for number in range(rounds):
        yield Round(number, schedule.training_lanes(number), ("scenes", number))
    # An edit changes the message alone, so each set of scenes is played once, without any.
    tests = list({test.scenes: test for test in experiment.probes if not test.by_dictionary}.values())
    lanes = len(schedule.test_lanes(1, own_speaker=False))
    for test in tests:
        each = episodes // (lanes * max(sum(not other.deal.everything for other in tests), 1))
        if test.deal.everything and world.catalogue and len(world.shapes) > 1:
            candidates = min(len(world.catalogue.held_out), MOST_CANDIDATES)
            each = min(each, _affordable(world, candidates) // _WIDE_TEST_SHARE)
        each = max(each // test.deal.repeats, 1) * test.deal.repeats
        # Scaled up to this many episodes, a short test's few targets would pass for a leak in the candidates' order.
        # A target's own neighbours do point to it; a run checks that with all_seen.shuffle.
        deal = msgspec.structs.replace(test.deal, targets=None, nearest=False)
        for portion, size in enumerate(schedule.portions(each, deal)):
            if cast := schedule.test_lanes(size, test.own_speaker):
                yield Round(rounds, cast, (f"probe {test.scenes}", portion), test.scenes, deal)
                rounds += 1


def _most_choices(world: World) -> int:
    if world.catalogue and len(world.shapes) == 1:  # the receiver sees nothing, and names each value
        return max(len(attribute.values) for attribute in world.catalogue.objects.attributes)
    return max((shape[0] for shape in world.shapes.values() if len(shape) > 1), default=round(1 / (world.chance or 1)))


def _affordable(world: World, candidates: int) -> int:
    features = world.catalogue.view_size if world.catalogue and len(world.shapes) > 1 else 1
    return min(_MOST_CANDIDATES_SHOWN // candidates, _MOST_NUMBERS_SHOWN // (candidates * features))
