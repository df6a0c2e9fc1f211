"""Learners that start from another run's snapshot. The child's folder holds all that it needs of the parent."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from nursery_lab.analysis.result import track_shown
from nursery_lab.core.archives import refuse_archive
from nursery_lab.core.arrays import digest, pack, unpack
from nursery_lab.core.credentials import without_credentials
from nursery_lab.core.errors import BadInput
from nursery_lab.core.objects import Catalogue, Objects
from nursery_lab.core.options import File, Opener, suggestion
from nursery_lab.evidence.layout import RUN_LOG
from nursery_lab.records.entries import Carried, Parent, Track, chair_of
from nursery_lab.records.record import Record, open_record
from nursery_lab.records.rerecorder import moments
from nursery_lab.records.verification import verify_run
from nursery_lab.runs.files import Files
from nursery_lab.worlds.sources import SOURCES, SourceOptions, as_played

_MOST_LISTED = 12
_OF_THE_READING = ("columns", "bins")
_OF_THE_BUILD = {"kind", "architecture", "hidden", "embedding"}  # a snapshot fits no others


class _Source(msgspec.Struct, frozen=True):
    """The objects that a run made of a file with this SHA-256, under these settings."""

    key: str
    original: str
    settings: dict[str, Any]
    objects: Objects


class _ParentSnapshot(msgspec.Struct, frozen=True):
    """A verified run at one snapshot. `states` and `learners` are by chair, and `learners` are settings."""

    origin: str
    key: str
    round: int
    seq: int
    leaf: str
    track: Track
    world_seed: int
    things: str | None
    channels: dict[str, dict[str, int]]
    learners: dict[str, dict[str, Any]]
    states: dict[str, bytes | None]
    carried: Carried
    source: _Source | None = None


@dataclass(frozen=True)
class Heir:
    state: bytes
    parent: Parent
    learner: Mapping[str, Any]


def is_parent_key(key: str) -> bool:
    return key == "parent" or key.startswith("parents.")


def open_parent(key: str, place: Path) -> File:
    """`place` is a run's folder, perhaps followed by @ and a round. It runs no code from the folder."""
    at = None if place.exists() else re.fullmatch(r"(.+)@(\d+)", place.name)
    folder = place.with_name(at[1]) if at else place
    refuse_archive(folder)
    if not folder.is_dir():
        raise BadInput(f"{key}: {folder} is not a folder. Give the folder that a run wrote.")
    for problem in verify_run(folder, allow_unsealed=True).problems[:1]:
        raise BadInput(f"{key}: {folder} does not verify: {problem.problem}. Choose another parent.")
    with open_record(folder) as record:
        snapshot = _parent_snapshot(key, record, int(at[2]) if at else None)
    return File(f"{folder.resolve().name}@{snapshot.round}", pack(snapshot), folder)


def _parent_snapshot(key: str, record: Record, round_: int | None) -> _ParentSnapshot:
    entries, manifest = {moment.round: moment.entry for moment in moments(record)}, record.manifest
    if (entry := entries.get(max(entries, default=0) if round_ is None else round_)) is None:
        near = sorted(sorted(entries, key=lambda one: abs(one - (round_ or 0)))[:_MOST_LISTED])
        raise BadInput(f"{key}: that run has no snapshot at round {round_}. The nearest are at {near}.")
    states, row = record.snapshots(entry.body.round or 0), record.reader.row(RUN_LOG, entry.body.seq)
    assert row
    seats = {
        chair_of(seat): seat for seat in [*sorted(states, reverse=True), *manifest.holders.values()] if seat in states
    }
    experiment = manifest.experiment
    return _ParentSnapshot(
        origin=str(record.head.origin),
        key=str(record.head.key),
        round=entry.body.round or 0,
        seq=entry.body.seq,
        leaf=sha256(b"\0" + row.body).hexdigest(),
        track=track_shown(record),
        world_seed=experiment["seed"] if experiment.get("world_seed") is None else experiment["world_seed"],
        things=_things(record.catalogue),
        channels={name: facts.limits for name, facts in manifest.channels.items()},
        learners={chair: without_credentials(experiment["learner"][seat]) for chair, seat in seats.items()},
        states={chair: states[seat] for chair, seat in seats.items()},
        carried=Carried(entry.holding(Carried).states),
        source=_source(record),
    )


def _source(record: Record) -> _Source | None:
    manifest, world = record.manifest, record.manifest.experiment["world"]
    if record.catalogue is None or not (key := next((key for key in SOURCES if key in manifest.files), None)):
        return None
    if record.catalogue.lens is not None and key in manifest.originals:  # its views are not in the catalogue
        return None
    objects = msgspec.structs.replace(record.catalogue.objects, notes=())
    settings = {name: world.get(name) for name in _OF_THE_READING}
    return _Source(key, (manifest.files | manifest.originals)[key], settings, objects)


def inherit_objects(world: Mapping[str, Any], parents: Mapping[str, str], files: Files) -> None:
    """Given its parent's file, a child has its parent's objects, though the rules for reading may have changed.

    parents: by dotted key.
    """
    settings = {name: world.get(name, SourceOptions.model_fields[name].default) for name in _OF_THE_READING}
    for key, place in parents.items():
        source = unpack(files(key, place).content, _ParentSnapshot).source
        if source and source.settings == settings and isinstance(path := world.get(source.key.partition(".")[2]), str):
            file = files(source.key, path)
            if sha256(file.content).hexdigest() == source.original:
                content = as_played(world, source.key, file.content, source.objects)
                files.opened[source.key] = replace(file, content=content)


def _things(catalogue: Catalogue | None) -> str | None:
    return digest([catalogue.objects.codes, catalogue.features, catalogue.held_out]) if catalogue else None


def inherit(
    parent: str | None,
    parents: Mapping[str, str],
    arrivals: Mapping[str, int],
    opener: Opener,
    catalogue: Catalogue | None,
    channels: Mapping[str, dict[str, int]],
) -> tuple[dict[str, Heir], Carried]:
    """`parent` is for every seat that is there from the start, and for the world's state. `parents` are by seat."""
    _check_seats(parents, arrivals)
    named = {seat: ("parent", parent) for seat, round_ in arrivals.items() if parent and not round_}
    heirs, carried = {}, Carried()
    for seat, (key, place) in (named | {seat: (f"parents.{seat}", one) for seat, one in parents.items()}).items():
        snapshot = unpack(opener(key, place).content, _ParentSnapshot)
        if snapshot.things != _things(catalogue):
            raise BadInput(
                f"{key} was trained on other objects, features or held-out objects. "
                f"Give this run the same [world], and world_seed = {snapshot.world_seed}."
            )
        if snapshot.channels != channels:
            raise BadInput(f"{key} was trained on another channel, {snapshot.channels}. Give this run the same.")
        if not (state := snapshot.states.get(chair_of(seat))):
            raise BadInput(f"{key} has no snapshot of a learner in chair {chair_of(seat)}. Choose another parent.")
        facts = Parent(snapshot.origin, snapshot.key, snapshot.round, snapshot.seq, snapshot.leaf, snapshot.track)
        heirs[seat] = Heir(state, facts, snapshot.learners[chair_of(seat)])
        carried = snapshot.carried if key == "parent" else carried
    return heirs, carried


def _check_seats(named: Collection[str], seats: Collection[str]) -> None:
    for seat in set(named) - set(seats):
        raise BadInput(f"parents.{seat} names no seat of this run. {suggestion(seat, seats)}")


def inherited_learners(table: Mapping[str, Any], heirs: Mapping[str, Heir]) -> dict[str, Any]:
    """The [learner] table, in which each heir has its parent's kind and options, but for those that are set."""
    tables = {}
    for seat, heir in heirs.items():
        if not isinstance(own := table.get(seat, {}), dict):
            continue
        given = {key: value for key, value in table.items() if key in heir.learner} | own
        kind = heir.learner["kind"]
        if ":" in kind and "kind" not in given:
            raise BadInput(f"Learner {seat} has a parent of the kind {kind}. Set learner.{seat}.kind to that file.")
        for key in given.keys() & heir.learner.keys() & _OF_THE_BUILD:
            if Path(str(given[key])).name.partition("@")[0] != str(heir.learner[key]).partition("@")[0]:
                raise BadInput(f"learner.{seat}.{key} must stay {heir.learner[key]!r}, as its parent's is. Remove it.")
        tables[seat] = {**heir.learner, **given}
    return {**table, **tables}
