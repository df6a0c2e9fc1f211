"""The gateway: it asks for moves, judges them, commits them, and only then lets them be heard."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from nursery_lab.channel.edits import apply_edit, offered
from nursery_lab.channel.rules import check_claims, rule
from nursery_lab.core import frames
from nursery_lab.core.arrays import Array, Arrays, digest
from nursery_lab.core.carrier import Carrier
from nursery_lab.core.edits import Edit, EditName
from nursery_lab.core.errors import Invalid
from nursery_lab.core.frames import Seat
from nursery_lab.core.play import Heard, Outcome, Refusal, Step, Turn
from nursery_lab.evidence.layout import Ref
from nursery_lab.records.entries import Letter, Place
from nursery_lab.records.recorder import Recorder


@dataclass(frozen=True)
class Ask:
    """One seat's part in a step. The gateway adds the inbox."""

    place: Place
    observation: Arrays
    episodes: int
    choices: int
    live: Array | None


@dataclass(frozen=True)
class Result:
    """How one lane ended, and who is told what."""

    place: Place
    fields: Arrays
    told: Mapping[str, Outcome]


class Gateway:
    def __init__(
        self, seats: Mapping[str, Seat], carriers: Mapping[str, Carrier], recorder: Recorder, retries: int
    ) -> None:
        self._seats = seats
        self._carriers = carriers
        self._recorder = recorder
        self._retries = retries
        self.letters: list[Letter] = []
        self._interpretations: dict[int | None, list[Ref]] = defaultdict(list)  # by lane

    def edits(self) -> set[EditName]:
        """The interventions that every channel can take."""
        return set.intersection(*(set(offered(carrier)) for carrier in self._carriers.values()))

    def clear(self) -> None:
        """Forget what waits, so that a test starts from silence."""
        self.letters.clear()
        self._interpretations.clear()

    def take(self, step: Step, asks: Sequence[Ask], edit: Edit | None, rng: np.random.Generator) -> list[Array | None]:
        """Play one step in every lane at once. Returns each public move, in its normal form.

        With an `edit`, hearers get the edited message, and both versions are recorded.
        """
        inboxes = [self._inbox(ask.place.lane, step.role) for ask in asks]
        turns = [_turn(step, ask, inbox) for ask, inbox in zip(asks, inboxes, strict=True)]
        for ask, turn in zip(asks, turns, strict=True):
            self._seats[str(ask.place.seat)].post(frames.Play(turn))
        publics, sent = [], []
        for ask, turn, inbox in zip(asks, turns, inboxes, strict=True):
            place = ask.place
            note, public = self._obtain(step, place, turn, inbox)
            noted = self._recorder.note(place, note, [letter.stamp.ref for letter in inbox])
            if inbox:
                self._interpretations[place.lane].append(noted)
            if public is not None and step.sends:
                stamp = self._recorder.message(place, step, public, noted)
                if edit:
                    edited = apply_edit(edit, self._carriers[step.channel], public, rng)
                    public, stamp = edited.content, self._recorder.edit(place, edit, edited, stamp.ref)
                heard = Heard(step.channel, step.role, public.copy())
                sent += [Letter(place.lane, role, heard, stamp) for role in step.heard_by]
            elif public is not None:
                self._recorder.action(place, public, noted)
            publics.append(public)
        if step.sends:
            self._recorder.commit()
            self.letters += sent
        return publics

    def _inbox(self, lane: int | None, role: str) -> list[Letter]:
        due = [letter for letter in self.letters if (letter.lane, letter.role) == (lane, role)]
        self.letters = [letter for letter in self.letters if (letter.lane, letter.role) != (lane, role)]
        return due

    def _obtain(self, step: Step, place: Place, turn: Turn, inbox: Sequence[Letter]) -> tuple[Arrays, Array | None]:
        """The one retry loop. The turn has been posted."""
        seat = self._seats[str(place.seat)]
        carrier = self._carriers[step.channel] if step.sends else None
        due = frames.Receipt(digest(turn), tuple(str(letter.stamp.data) for letter in inbox))
        for attempt in range(self._retries + 1):
            played = seat.collect(frames.Played)
            self._check(place, due, played.receipt, [letter.stamp.ref for letter in inbox])
            ruling = rule(played, turn, carrier)
            if not ruling.faults:
                break
            final = attempt == self._retries
            self._recorder.refusal(place, played, ruling.faults, final)
            rows = np.any(list(ruling.faults.values()), axis=0)
            seat.post(frames.Refuse(Refusal(next(iter(ruling.faults)), rows, final)))
            seat.collect(frames.Done)
            if not final:
                seat.post(frames.Play(turn))
        return {} if "bad_note" in ruling.faults else played.note, ruling.public

    def settle(self, place: Place, results: Sequence[Result]) -> None:
        """Record each lane's outcome, and give each seat its share."""
        shares: dict[str, list[tuple[Outcome, Ref]]] = defaultdict(list)
        for result in results:
            interpretations = self._interpretations.pop(result.place.lane, [])
            recorded = self._recorder.outcome(result.place, result.fields, interpretations)
            for name, outcome in result.told.items():
                shares[name].append((outcome, recorded))
        requests = {name: frames.Settle(tuple(o for o, _ in share)) for name, share in sorted(shares.items())}
        for name, request in requests.items():
            self._seats[name].post(request)
        for name, request in requests.items():
            due = frames.Receipt(digest(request.outcomes))
            receipt = self._seats[name].collect(frames.Receipt)
            where = Place(place.phase, place.round, place.step, seat=name)
            self._check(where, due, receipt, [recorded for _, recorded in shares[name]])

    def gather_claims(self, place: Place, request: frames.Learn | frames.StateLexicon) -> None:
        """Have every seat learn, or state its whole lexicon, and record what it claims."""
        self._interpretations.clear()
        for seat in self._seats.values():
            seat.post(request)
        final = isinstance(request, frames.StateLexicon)
        for name, seat in self._seats.items():
            claims = seat.collect(frames.Claims).claims
            check_claims(name, claims)
            if claims or final:
                self._recorder.lexicon(Place(place.phase, place.round, seat=name), claims, final=final)

    def _check(self, place: Place, due: frames.Receipt, receipt: frames.Receipt, sources: Sequence[Ref]) -> None:
        self._recorder.delivery(place, due.whole, receipt, sources)
        if receipt != due:
            what = "the committed messages" if receipt.heard != due.heard else "its declared input"
            raise Invalid(f"learner {place.seat} did not receive {what} in round {place.round}, step {place.step}")


def _turn(step: Step, ask: Ask, inbox: Sequence[Letter]) -> Turn:
    return Turn(
        verb=step.verb,
        role=step.role,
        step=ask.place.step or 0,
        episodes=ask.episodes,
        observation=ask.observation,
        inbox=tuple(letter.heard for letter in inbox),
        choices=ask.choices,
        live=ask.live,
        frozen=ask.place.phase == "probes",
    )
