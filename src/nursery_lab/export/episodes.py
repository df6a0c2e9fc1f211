"""Episodes with a target and a pick, as tables."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from nursery_lab.analysis.codes import usual_forms, usual_messages
from nursery_lab.analysis.directions import speaker_of
from nursery_lab.analysis.episodes import Episodes, joined, played, read_probes
from nursery_lab.analysis.families import medium_in
from nursery_lab.analysis.spelling import spellers
from nursery_lab.core.marks import mark_name
from nursery_lab.core.objects import Catalogue, Index
from nursery_lab.core.world import MOST_CANDIDATES
from nursery_lab.export.messages import marks_type
from nursery_lab.export.objects import catalogue_for, in_words, or_null, word_columns
from nursery_lab.export.places import PLACE, for_each_episode, place
from nursery_lab.export.table import Columns, DoesNotApply, Table, batches
from nursery_lab.records import probes as names
from nursery_lab.records.entries import Phase
from nursery_lab.records.interactions import Interaction
from nursery_lab.records.record import Record

_Lane = tuple[Interaction, Episodes]


def episodes(record: Record, phases: Sequence[Phase]) -> Table:
    catalogue = catalogue_for("episodes", record)
    columns: Columns = {
        **PLACE,
        "sender": pl.String,
        "receiver": pl.String,
        "success": pl.Boolean,
        "target_object": pl.Int32,
        "pick_object": pl.Int32,
        **word_columns("target", catalogue),
        **word_columns("pick", catalogue),
        "candidates": pl.List(pl.Int32),
        "target_place": pl.Int32,
        "pick_place": pl.Int32,
        "varied": pl.String,
        "varied_values": pl.List(pl.String),
    }

    def cells(lane: _Lane) -> int:
        return len(lane[1]) * (len(columns) + lane[1].choices * _lists_candidates(lane[1]))

    def parts() -> Iterator[pl.DataFrame]:
        lanes = (lane for phase in phases for lane in played(record, phase))
        for batch in batches(lanes, cells, key=lambda lane: (lane[0].test, lane[1].choices)):
            yield _frame(batch, catalogue)

    return Table(columns, parts)


def _frame(lanes: Sequence[_Lane], catalogue: Catalogue) -> pl.DataFrame:
    """The lanes belong to one probe, or to training."""
    every = joined([some for _, some in lanes])
    scene, target, pick = every.scene, every.target, every.action
    rows, candidates = np.arange(len(target)), scene["candidates"]
    target_codes, pick_codes = (catalogue.objects.codes[candidates[rows, at]].astype(np.int32) for at in (target, pick))
    varied: dict[str, pl.Series | None] = {"varied": None, "varied_values": None}
    if "vary" in scene:
        codes = catalogue.candidate_codes(scene)
        candidates, pick_codes = Index(catalogue.objects.codes).numbers(codes), codes[rows, pick].astype(np.int32)
        attribute = catalogue.objects.attributes[scene["vary"][0]]
        values = pl.Series(attribute.values).gather(scene["values"].ravel()).reshape(scene["values"].shape)
        varied = {"varied": pl.Series([attribute.name] * len(rows)), "varied_values": values}
    pick_codes[pick < 0] = -1
    roles = dict(zip(("sender", "receiver"), lanes[0][0].talk.roles, strict=True))
    casts = [place(lane.head) | {column: lane.cast[role] for column, role in roles.items()} for lane, _ in lanes]
    return for_each_episode(casts, [len(some) for _, some in lanes]).with_columns(
        success=pl.Series(every.success),
        target_object=pl.Series(candidates[rows, target]),
        pick_object=or_null(np.where(pick < 0, -1, candidates[rows, pick])),
        candidates=pl.Series(candidates.astype(np.int32)) if _lists_candidates(every) else None,
        target_place=pl.Series(target),
        pick_place=or_null(pick),
        **in_words("target", catalogue, target_codes),
        **in_words("pick", catalogue, pick_codes),
        **varied,
    )


def _lists_candidates(some: Episodes) -> bool:
    return not some.offers_all or some.choices <= MOST_CANDIDATES


def code(record: Record) -> Table:
    """The rows from which the run's own topsim, posdis and bosdis come."""
    catalogue = catalogue_for("code", record)
    ways = read_probes(record).get(names.SEEN)
    if not ways:
        raise DoesNotApply("code", "it has no probes, so no speaker was frozen")
    codes = {speaker_of(way): dict(sorted(usual_messages(some).items())) for way, some in sorted(ways.items())}
    columns: Columns = {
        "speaker": pl.String,
        "object": pl.Int32,
        "meaning": pl.List(pl.Int32),
        "message": marks_type(record),
        **word_columns("object", catalogue),
    }
    if medium := medium_in(record):
        columns = {**columns, "sign": pl.String, "form": pl.String}
    if spell := spellers(record).get(record.manifest.channel):
        columns = {**columns, "text": pl.String}
    forms = {speaker_of(way): usual_forms(some) for way, some in ways.items() if medium}

    def parts() -> Iterator[pl.DataFrame]:
        for speaker, said in codes.items():
            meanings = catalogue.objects.codes[list(said)]
            cells = {"object": list(said), "meaning": meanings, "message": np.array(list(said.values()))}
            if spell:
                cells["text"] = [spell(np.array(message)) for message in said.values()]
            if medium:
                cells["sign"] = [mark_name(message[0]) for message in said.values()]
                cells["form"] = [medium.text(np.array(forms[speaker][one])) for one in said]
            yield pl.DataFrame(cells).with_columns(speaker=pl.lit(speaker), **in_words("object", catalogue, meanings))

    return Table(columns, parts, speakers=tuple(codes))
