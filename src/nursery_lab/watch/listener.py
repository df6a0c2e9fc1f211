"""Puts a typed message to a sealed run's listener, restored from its last snapshot. Nothing is written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nursery_lab.analysis.episodes import Episodes, has_targets
from nursery_lab.analysis.form_terms import in_own_terms
from nursery_lab.analysis.prediction import from_lexicon, probabilities
from nursery_lab.analysis.thresholds import Thresholds, stated_thresholds
from nursery_lab.analysis.trial import Trial
from nursery_lab.core import seeds
from nursery_lab.core.arrays import Array
from nursery_lab.core.errors import BadInput
from nursery_lab.core.lexicon import Claim
from nursery_lab.core.marks import mark_name
from nursery_lab.core.objects import Catalogue
from nursery_lab.core.world import Deal
from nursery_lab.records.entries import chair_of
from nursery_lab.records.interactions import Interactions
from nursery_lab.records.record import Record
from nursery_lab.runs.agents import Booth, Frozen
from nursery_lab.runs.rebuild import latest_moment
from nursery_lab.watch.course import Course, untrusted
from nursery_lab.watch.exhibits import Exhibit, Legend

_SHOWN = 5


@dataclass(frozen=True)
class Offer:
    """What the page needs for its form: the seats that listen, after how many rounds, and a message once sent."""

    seats: list[str]
    played: int
    example: str
    notation: str


@dataclass(frozen=True)
class Listener:
    frozen: Frozen
    legend: Legend
    catalogue: Catalogue
    lexicon: list[Claim]
    thresholds: Thresholds


@dataclass(frozen=True)
class Candidate:
    """predicted: the ledger's probability that it is picked. first: no other has a higher one."""

    values: list[str]
    predicted: float | None
    first: bool
    picked: bool


@dataclass(frozen=True)
class Choice:
    """The likeliest `candidates`, and the pick, of so many `among`. foreseen: `None` if the ledger favours none."""

    among: int
    candidates: list[Candidate]
    foreseen: bool | None


@dataclass(frozen=True)
class Answer:
    seat: str
    message: Exhibit
    choices: list[Choice]


def offer(record: Record, course: Course) -> Offer:
    """Raises `BadInput`, with a sentence on why this run's listener cannot be asked."""
    manifest = record.manifest
    script: list[tuple[str, str]] = [(step.verb, step.role) for step in manifest.script_of("probes")]
    talk = manifest.talk_in("probes")
    simple = [("speak", talk.sender), ("act", talk.receiver)]
    if course.seal is None:
        raise BadInput("A listener can be asked once the run is sealed.")
    if not has_targets(record, "probes"):
        raise BadInput("In this world no listener picks among objects, so there is nothing to ask.")
    if script[:2] != simple or script.count(simple[1]) > 1:
        raise BadInput("In this world a pick takes more than one message and one move, so it cannot be asked here.")
    if course.untrusted:
        raise untrusted(course.untrusted)
    experiment, moment = course.experiment(record), latest_moment(record)
    states = moment.entry.body.states or {}
    hearing = [seat for seat in states if talk.receiver in experiment.schedule.roles_of(chair_of(seat), tests=True)]
    present = [seat for seat in hearing if seat in manifest.holders.values()] or hearing
    if not (seats := [seat for seat in present if seat not in experiment.model_seats]):
        raise BadInput("The listener is a language model, and this page calls no model server.")
    if not (seats := [seat for seat in seats if states[seat]]):
        raise BadInput("The listener keeps no snapshot, so it cannot be brought back.")
    notation = _notation(course.legend)
    sent = Interactions.of(record, unfinished=True).select(rounds=[course.whole - 1]).messages(talk.channel)
    example = next((_typed(lane.move(step)[0], course.legend) for lane, step in sent), "")
    return Offer(seats, moment.round, example, notation)


def listener_in(folder: Path, record: Record, course: Course, seat: str) -> Listener:
    offered = offer(record, course)
    if seat not in offered.seats or course.legend.catalogue is None:
        raise BadInput(f"The seats that listen are {', '.join(offered.seats)}. Choose one of them.")
    frozen = Frozen(folder, course.experiment(record), seat, record.snapshots(offered.played))
    lexicon = course.history(record, seat).after(offered.played)
    thresholds = stated_thresholds(record.manifest.experiment)
    return Listener(frozen, course.legend, course.legend.catalogue, lexicon, thresholds)


def ask(booth: Booth, listener: Listener, typed: str, scene: int) -> Answer:
    """Among all objects, and in scene number `scene`. Both are dealt as tests are: a world may have changed."""
    message = _message(typed, listener)
    deals = [Deal(pool="any", everything=True), Deal(even=True)]
    among_all, in_scene = (_choice(booth, listener, message, deal, scene) for deal in deals)
    choices = [among_all, in_scene] if in_scene.among < among_all.among else [in_scene]
    return Answer(listener.frozen.seat, listener.legend.message(listener.legend.main, message[0]), choices)


def _choice(booth: Booth, listener: Listener, message: Array, deal: Deal, number: int) -> Choice:
    world, catalogue = listener.frozen.experiment.world.tested, listener.catalogue
    scene = world.deal({}, 1, deal, seeds.stream(0, "typed", 0 if deal.everything else number))
    codes = catalogue.candidate_codes(scene)[0] if "candidates" in scene else catalogue.objects.codes
    pick = int(booth.act(listener.frozen, scene, message)[0, 0])
    return _beside(_predicted(listener, message, codes), pick, [listener.legend.values(one) for one in codes])


def _notation(legend: Legend) -> str:
    limits = legend.channels[legend.main].limits
    if medium := legend.media[legend.main]:
        return medium.notation
    if legend.glyphs or not {"symbols", "length"} <= limits.keys():
        raise BadInput("A message on this carrier cannot be typed here: only marks and signs can.")
    least, most = limits.get("min_length", limits["length"]), limits["length"]
    count = f"{most} mark{'s' * (most > 1)}" if least == most else f"{least} to {most} marks"
    return f"{count} from S01 to {mark_name(limits['symbols'] - 1)}, with spaces between"


def _typed(row: Array, legend: Legend) -> str:
    medium = legend.media[legend.main]
    return medium.text(row) if medium else " ".join(mark_name(mark) for mark in row.tolist() if mark >= 0)


def _message(typed: str, listener: Listener) -> Array:
    """As the gateway would have let it through. With nothing typed, it is the empty message."""
    carrier, medium = listener.frozen.experiment.carrier, listener.legend.media[listener.legend.main]
    if not typed.strip():
        return carrier.empty(1)
    attempt, reason = medium.parse(typed) if medium else _marks(typed), "not_in_the_notation"
    if attempt is not None:
        ruling = carrier.rule(attempt[None], 1)
        reason = next((why for why, rows in ruling.faults.items() if rows.any()), "")
        if not reason and ruling.public is not None:
            return ruling.public
    raise BadInput(f"The message is refused: {reason.replace('_', ' ')}. Give {_notation(listener.legend)}.")


def _marks(typed: str) -> Array | None:
    words = typed.replace(",", " ").split()
    if not all(re.fullmatch(r"[Ss]?0*[1-9][0-9]{0,8}", word) and len(word) < 12 for word in words):
        return None
    return np.array([int(word.lstrip("Ss")) for word in words], np.int64) - 1


def _predicted(listener: Listener, message: Array, codes: Array) -> Array | None:
    """(candidates,) probabilities, by the rule that `ledger_predicts` tests."""
    lexicon, catalogue = listener.lexicon, listener.catalogue
    if listener.legend.media[listener.legend.main]:
        forms, none = {"sent": message, "delivered": message}, np.zeros(1)
        probes = {"typed": {"a_to_b": Episodes({}, message, message, none, none, {}, forms)}}
        limits = listener.legend.channels[listener.legend.main].limits
        trial = in_own_terms(Trial(catalogue, 0, probes, {"b": lexicon}, listener.thresholds, limits), "listening")
        lexicon, message = trial.lexicons["b"], trial.probes["typed"]["a_to_b"].delivered
    if (predictor := from_lexicon(lexicon, catalogue)) is None:
        return None
    shares: Array = probabilities(predictor.scores(message, catalogue.feature_numbers(codes)[None]))[0]
    return shares


def _beside(shares: Array | None, pick: int, values: Sequence[list[str]]) -> Choice:
    places, made = range(len(values)), {pick} & {*range(len(values))}
    if shares is None:
        shown = sorted({*places[:_SHOWN], *made})
        return Choice(len(values), [Candidate(values[at], None, False, at == pick) for at in shown], None)
    first = shares >= shares.max() - 1e-6
    decides = not first.all()
    ranked = sorted(places, key=lambda at: (-round(float(shares[at]), 6), at != pick))
    candidates = [
        Candidate(values[at], float(shares[at]), decides and bool(first[at]), at == pick)
        for rank, at in enumerate(ranked)
        if rank < _SHOWN or at == pick
    ]
    return Choice(len(values), candidates, any(one.picked and one.first for one in candidates) if decides else None)
