"""Sets a stored run up again, from its folder alone."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from nursery_lab.carriers.tokens import Tokens
from nursery_lab.core import frames, kinds, live
from nursery_lab.core.arrays import Array
from nursery_lab.core.errors import BadInput
from nursery_lab.core.options import File
from nursery_lab.engine import phases
from nursery_lab.records.entries import Carried, ledger_of
from nursery_lab.records.probes import SEEN
from nursery_lab.records.record import Record
from nursery_lab.records.rerecorder import Moment, check_states, moments
from nursery_lab.report.pictures import is_image
from nursery_lab.runs.build import build_stored
from nursery_lab.runs.experiment import Experiment
from nursery_lab.runs.seats import Seats, start_learners
from nursery_lab.worlds.sources import as_played


def foreign_code(record: Record) -> list[str]:
    """The kinds in a run that are not built in. Building its experiment would run their code."""
    experiment = record.manifest.experiment
    named: list[tuple[kinds.Group, object]] = [
        ("worlds", experiment.get("world", {}).get("kind")),
        ("channel", experiment.get("channel", {}).get("carrier")),
    ]
    for key, value in experiment.get("learner", {}).items():
        named.append(("learners", value.get("kind") if isinstance(value, dict) else value if key == "kind" else None))
    own = {str(kind) for group, kind in named if kind is not None and str(kind) not in kinds.built_in(group)}
    return sorted(kind for kind in own if not live.is_live(kind))  # those are never taken from a folder


def object_images(record: Record) -> Array | None:
    """(objects, height, width, channels), if the world showed images and can be rebuilt with no code of the folder."""
    catalogue, settings = record.catalogue, record.manifest.experiment
    if catalogue is None or catalogue.lens is None or foreign_code(record) or settings.get("metrics"):
        return None
    with suppress(BadInput):
        if (views := stored_experiment(record).world.tested.key().get("views")) is not None and is_image(views[0, 0]):
            return views[:, 0]
    return None


def stored_file(record: Record, key: str) -> bytes:
    content, catalogue = record.reader.blob(record.manifest.files[key]), record.catalogue
    return as_played(record.manifest.experiment["world"], key, content, catalogue.objects) if catalogue else content


def stored_experiment(record: Record) -> Experiment:
    if record.manifest.examined:
        raise BadInput(
            "This pair was trained elsewhere and examined as two functions, which the folder does not hold, so it "
            "cannot be played again. `nursery verify` checks its evidence; to test the pair again, call examine."
        )

    def open_blob(key: str, name: str) -> File:
        if key not in record.manifest.files:
            raise BadInput(f"{key} names the file {name}, which the folder does not hold.")
        return File(Path(name).name, stored_file(record, key))

    values = record.manifest.experiment
    if values["world"].get("kind") == "reconstruction":  # a run that does not state this showed them all
        values = values | {"world": {"show_values": True} | values["world"]}
    experiment = build_stored(values, open_blob, record.manifest.software.get("commit"))
    for carrier in experiment.carriers.values():
        if isinstance(carrier, Tokens):
            carrier.edits_padding = record.manifest.probes is None
    experiment.schedule.lists_its_probes = record.manifest.probes is not None
    experiment.schedule.plain_tests &= any(name.partition(".")[0] == SEEN for name in record.manifest.probes or ())
    asked = (record.first(ledger_of(seat), kind="requests", phase="probes") for seat in experiment.model_seats)
    return replace(experiment, edition=next((one.body.edition for one in asked if one), experiment.edition))


def latest_moment(record: Record, at_most: int | None = None) -> Moment:
    """The last snapshot that has every learner; or else the first, which needs none."""
    every = moments(record)
    if not every:
        raise BadInput("The run has no snapshot, so it never began.")
    whole = [
        m for m in every[1:] if all((m.entry.body.states or {}).values()) and (at_most is None or m.round <= at_most)
    ]
    return whole[-1] if whole and at_most != 0 else every[0]


def start_at(moment: Moment, record: Record, seats: Seats) -> phases.Start:
    """Bring the learners to a snapshot. The first is reached from their seeds, and only compared."""
    body, snapshots = moment.entry.body, start_learners(seats)
    if moment.round or moment.trained:
        snapshots = {seat: record.reader.blob(str(name)) for seat, name in (body.states or {}).items()}
        frames.ask_all(seats, phases.restoring(snapshots), frames.Done)
    else:
        check_states(body, snapshots)
    carried, seconds = moment.entry.holding(Carried), (body.microseconds or 0) / 1e6
    return phases.Start(snapshots, moment.round, moment.trained, carried, seconds)
