"""Lets a person speak to a sealed run's learners, and hear them, as of the last snapshot. Nothing is written."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nursery_lab.analysis.episodes import Episodes, has_targets, objects_at
from nursery_lab.analysis.form_terms import in_own_terms
from nursery_lab.analysis.prediction import from_lexicon, probabilities
from nursery_lab.analysis.result import Result
from nursery_lab.analysis.thresholds import Thresholds, stated_thresholds
from nursery_lab.analysis.trial import Trial
from nursery_lab.core import seeds
from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.errors import BadInput
from nursery_lab.core.lexicon import Claim
from nursery_lab.core.marks import mark_name
from nursery_lab.core.objects import Catalogue, offered_objects
from nursery_lab.core.world import Deal
from nursery_lab.records.entries import chair_of
from nursery_lab.records.interactions import Interactions
from nursery_lab.records.record import Record
from nursery_lab.report.language import Piece, Splitter
from nursery_lab.report.pictures import Gallery
from nursery_lab.runs.agents import Booth, Frozen
from nursery_lab.runs.rebuild import latest_moment
from nursery_lab.watch.course import Course, untrusted
from nursery_lab.watch.exhibits import Exhibit, Legend
from nursery_lab.watch.typed import as_typed, lengths, notation, read_message

_SHOWN = 5
_MOST_OBJECTS = 1000
_DEALT = 2000


@dataclass(frozen=True)
class Word:
    """An entry to click. rank: about where the speaker says it. places: those that it must take, if any."""

    value: str
    form: str
    attribute: int
    rank: float
    size: int
    places: list[int]


@dataclass(frozen=True)
class Offer:
    """What the page needs for its forms. `seats` listen, and the first of them is the partner of `speaker`.

    entries: that speaker's, by attribute. example: a message once sent.
    """

    seats: list[str]
    speakers: list[str]
    speaker: str
    played: int
    example: str
    notation: str
    lengths: tuple[int, int]
    entries: dict[str, list[Word]]
    objects: list[int]


@dataclass(frozen=True)
class Learner:
    """splitter: with its own dictionary if it is to speak, and with its partner's if it is to listen."""

    frozen: Frozen
    legend: Legend
    catalogue: Catalogue
    lexicon: list[Claim]
    thresholds: Thresholds
    gallery: Gallery
    splitter: Splitter | None


@dataclass(frozen=True)
class Candidate:
    """predicted: the ledger's probability that it is picked. first: no other has a higher one."""

    object: int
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
    pieces: list[Piece]
    choices: list[Choice]


@dataclass(frozen=True)
class Speech:
    seat: str
    message: Exhibit
    pieces: list[Piece]
    typed: str


def offer(record: Record, course: Course, shown: dict[str, Any]) -> Offer:
    """`shown` is the run's answer. Raises `BadInput`, with a sentence on why its listener cannot be asked."""
    manifest = record.manifest
    script: list[tuple[str, str]] = [(step.verb, step.role) for step in manifest.script_of("probes")]
    talk = manifest.talk_in("probes")
    simple = [("speak", talk.sender), ("act", talk.receiver)]
    if not (record.catalogue and has_targets(record, "probes")):
        raise BadInput("In this world no listener picks among objects, so there is nothing to ask.")
    if script[:2] != simple or script.count(simple[1]) > 1:
        raise BadInput("In this world a pick takes more than one message and one move, so it cannot be asked here.")
    if course.untrusted:
        raise untrusted(course.untrusted)
    experiment, moment = course.experiment(record), latest_moment(record)
    states = moment.entry.body.states or {}

    def holding(role: str) -> list[str]:
        able = [seat for seat in states if role in experiment.schedule.roles_of(chair_of(seat), tests=True)]
        present = [seat for seat in able if seat in manifest.holders.values()] or able
        return [seat for seat in present if seat not in experiment.model_seats]

    if not (seats := holding(talk.receiver)):
        raise BadInput("The listener is a language model, and this page calls no model server.")
    if not (seats := [seat for seat in seats if states[seat]]):
        raise BadInput("The listener keeps no snapshot, so it cannot be brought back.")
    seats.sort(key=lambda seat: chair_of(seat) != "b")
    speaker, objects = _partner(seats[0]), len(record.catalogue.held_out)
    sent = Interactions.of(record, unfinished=True).select(rounds=[course.whole - 1]).messages(talk.channel)
    own = (lane.move(step)[0] for lane, step in sent if lane.cast[talk.receiver] == seats[0])
    return Offer(
        seats=seats,
        speakers=[seat for seat in holding(talk.sender) if states[seat]],
        speaker=speaker,
        played=moment.round,
        example=next((as_typed(row, course.legend) for row in own), ""),
        notation=notation(course.legend),
        lengths=lengths(course.legend),
        entries=_entries(shown, speaker),
        objects=list(range(0, objects, -(-objects // _MOST_OBJECTS))),
    )


def _partner(seat: str) -> str:
    return "b" if chair_of(seat) == "a" else "a"


def _splitter(shown: dict[str, Any], chair: str) -> Splitter | None:
    result: Result = shown["result"]
    glossary = (result.dictionary or {}).get(chair)
    return Splitter(glossary, shown["catalogue"]) if glossary and glossary.found else None


def _entries(shown: dict[str, Any], chair: str) -> dict[str, list[Word]]:
    """Each meaning's commonest form."""
    if not ((splitter := _splitter(shown, chair)) and (language := shown["languages"].get(chair))):
        return {}
    attributes, found = shown["catalogue"].objects.attributes, dict[str, dict[str, Word]]()
    for part in sorted(splitter.dictionary.morphemes, key=lambda one: (len(one.meaning), one.meaning, -one.support)):
        marks, first = " ".join(map(mark_name, part.form)), part.meaning[0][0]
        places = [at for said in language.messages for at, piece in enumerate(said.pieces) if piece.marks == marks]
        form = marks if part.position is None else f"{marks} at {part.position + 1}"
        value = " + ".join(attributes[index].values[code] for index, code in part.meaning)
        if part.form:
            group = found.setdefault(" + ".join(attributes[index].name for index, _ in part.meaning), {})
            rank, size = round(float(np.mean(places or [first])), 2), len(part.form)
            fixed = [] if part.position is None else [part.position + at for at in range(size)]
            group.setdefault(value, Word(value, form, first, rank, size, fixed))
    return {name: list(words.values()) for name, words in found.items()}


def learners(
    folder: Path, record: Record, course: Course, shown: dict[str, Any], listener: str | None
) -> list[Learner]:
    """That listener; or, with none, every speaker."""
    offered = offer(record, course, shown)
    if listener not in (None, *offered.seats):
        raise BadInput(f"The seats that listen are {', '.join(sorted(offered.seats))}. Choose one of them.")
    states, thresholds = (
        record.snapshots(offered.played),
        stated_thresholds({"thresholds": {}} | record.manifest.experiment),
    )
    return [
        Learner(
            Frozen(folder, course.experiment(record), seat, states),
            course.legend,
            shown["catalogue"],
            course.history(record, seat).after(offered.played),
            thresholds,
            shown["gallery"],
            _splitter(shown, _partner(seat) if listener else chair_of(seat)),
        )
        for seat in ([listener] if listener else offered.speakers)
    ]


def speak(booth: Booth, speaker: Learner, target: int) -> Speech:
    if target >= len(speaker.catalogue.held_out):
        raise BadInput("There is no such object. Choose one from the list.")
    message, legend = booth.speak(speaker.frozen, _scene_of(speaker, target, 0)), speaker.legend
    shown, typed = legend.message(legend.main, message[0]), as_typed(message[0], legend)
    return Speech(speaker.frozen.seat, shown, _pieces(speaker, message), typed)


def ask(booth: Booth, listener: Learner, typed: str, scene: int) -> Answer:
    """Among all objects; and in scene number `scene` of those whose target is the object meant."""
    legend, world = listener.legend, listener.frozen.experiment.world.tested
    message = read_message(typed, listener.frozen.experiment.carrier, legend, listener.gallery)
    everything = world.deal({}, 1, Deal(pool="any", everything=True), seeds.stream(0, "typed", 0))
    among_all, picked = _choice(booth, listener, message, everything)
    in_scene, _ = _choice(booth, listener, message, _scene_of(listener, _meant(listener, message, picked), scene))
    choices = [among_all, in_scene] if in_scene.among < among_all.among else [in_scene]
    return Answer(listener.frozen.seat, legend.message(legend.main, message[0]), _pieces(listener, message), choices)


def _pieces(learner: Learner, message: Array) -> list[Piece]:
    return learner.splitter.split(message)[0] if learner.splitter and not learner.gallery.medium else []


def _meant(listener: Learner, message: Array, picked: int) -> int:
    """The object that best fits the dictionary's reading; of equals, the one that is most like the listener's pick."""
    codes = listener.catalogue.objects.codes
    fits = (codes == codes[picked]).mean(1) + (np.arange(len(codes)) == picked) / len(codes)
    if listener.splitter and not listener.gallery.medium:
        fits += 2 * (codes == listener.splitter.dictionary.read(message.astype(np.int64))).sum(1)
    return int(fits.argmax())


def _scene_of(learner: Learner, target: int, number: int) -> Arrays:
    """Dealt as a test's is, since a world may have changed. In a large world, the target takes another's place."""
    world = learner.frozen.experiment.world.tested
    dealt = world.deal({}, _DEALT, Deal(pool="any", even=True), seeds.stream(0, "typed", number))
    if "candidates" not in dealt:
        return {name: part[:1] for name, part in dealt.items()} | {"target": np.array([target])}
    own, offered = objects_at(dealt, dealt["target"]) == target, (dealt["candidates"] == target).any(1)
    row = int((2 * own + ~offered).argmax())
    scene = {name: part[row : row + 1].copy() for name, part in dealt.items()}
    scene["candidates"] = scene["candidates"].astype(np.int64)
    scene["candidates"][0, scene["target"][0]] = target
    return scene


def _choice(booth: Booth, listener: Learner, message: Array, scene: Arrays) -> tuple[Choice, int]:
    """With the number of the object that was picked."""
    catalogue = listener.catalogue
    offered = offered_objects(scene, len(catalogue.held_out))[0].tolist()
    pick = int(booth.act(listener.frozen, scene, message)[0, 0])
    return _beside(_predicted(listener, message, catalogue.objects.codes[offered]), pick, offered), offered[pick]


def _predicted(listener: Learner, message: Array, codes: Array) -> Array | None:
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


def _beside(shares: Array | None, pick: int, objects: Sequence[int]) -> Choice:
    places, made = range(len(objects)), {pick} & {*range(len(objects))}
    if shares is None:
        shown = sorted({*places[:_SHOWN], *made})
        return Choice(len(objects), [Candidate(objects[at], None, False, at == pick) for at in shown], None)
    first = shares >= shares.max() - 1e-6
    decides = not first.all()
    ranked = sorted(places, key=lambda at: (-round(float(shares[at]), 6), at != pick))
    candidates = [
        Candidate(objects[at], float(shares[at]), decides and bool(first[at]), at == pick)
        for rank, at in enumerate(ranked)
        if rank < _SHOWN or at == pick
    ]
    return Choice(len(objects), candidates, any(one.picked and one.first for one in candidates) if decides else None)
