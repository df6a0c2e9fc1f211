"""What the author of a game needs beside `nursery_lab` itself. `docs/games.md` says what each name is for.

The built-in games are written with these names, and with no others.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nursery_lab.analysis.audit import object_name, term_name, usage
    from nursery_lab.analysis.codes import Code, usual_forms
    from nursery_lab.analysis.directions import direction, from_to, listener_of, speaker_of
    from nursery_lab.analysis.episodes import Episodes, has_targets, objects_at, played
    from nursery_lab.analysis.families import Families, families_of
    from nursery_lab.analysis.integrity import channel_clean
    from nursery_lab.analysis.judging import (
        Finding,
        Judgement,
        Part,
        Status,
        by_direction,
        finding,
        judged,
        not_run,
        overall,
        shown,
        tested,
    )
    from nursery_lab.analysis.readings import Reading, Summary
    from nursery_lab.analysis.thresholds import Thresholds, stated_thresholds
    from nursery_lab.analysis.trial import Trial, success
    from nursery_lab.analysis.wording import counted
    from nursery_lab.carriers.tokens import TokenOptions, Tokens
    from nursery_lab.core.arrays import Array, Arrays, digest, narrowed
    from nursery_lab.core.causes import scrub
    from nursery_lab.core.edits import OF_A_FORM, Edit, EditName
    from nursery_lab.core.encoding import decode
    from nursery_lab.core.marks import mark_name, spaced
    from nursery_lab.core.model_learner import ModelRequest
    from nursery_lab.core.options import File, InputFile, parse, suggestion
    from nursery_lab.core.play import Reason
    from nursery_lab.core.prose import one_line
    from nursery_lab.core.signs import medium_of
    from nursery_lab.core.signs.canvas import Canvas, Font
    from nursery_lab.core.signs.lattice import Lattice, lines_through
    from nursery_lab.core.signs.likeness import ALIKE, distinct, form_number, likeness
    from nursery_lab.core.signs.medium import Medium
    from nursery_lab.core.signs.pictures import Picture, picture
    from nursery_lab.core.signs.stave import Stave
    from nursery_lab.core.text import as_rows, as_text
    from nursery_lab.core.toml import parse_toml
    from nursery_lab.core.world import MOST_CANDIDATES, Contrast
    from nursery_lab.evidence.layout import RUN_LOG
    from nursery_lab.export.objects import or_null
    from nursery_lab.export.places import PLACE, for_each_episode, place
    from nursery_lab.export.table import Columns, DoesNotApply, Table, batches, of_rows
    from nursery_lab.games.reference.world import ReferenceOptions, ReferenceWorld
    from nursery_lab.learners.memoryless import Memoryless
    from nursery_lab.metrics.disentanglement import posdis
    from nursery_lab.metrics.information import entropy, labels, mutual_information_bits, tally
    from nursery_lab.metrics.intervals import LEVEL, Estimate, clustered_mean, clustered_share, jackknife
    from nursery_lab.metrics.score import PERMUTATIONS, Null, Score, null_of, permutation_null
    from nursery_lab.metrics.topsim import topsim
    from nursery_lab.models.options import Api
    from nursery_lab.models.replies import read_reply
    from nursery_lab.models.requests import Tool, read_request
    from nursery_lab.records.entries import REGISTERED, Alert, Body, Call, Manifest, Phase, chair_of, ledger_of
    from nursery_lab.records.interactions import joined
    from nursery_lab.records.record import Entry, Record
    from nursery_lab.worlds.choice import ChoiceWorld, Distractors, Told, target_of
    from nursery_lab.worlds.construction import ConstructionWorld, Credit
    from nursery_lab.worlds.dealing import add_distractors, zipf
    from nursery_lab.worlds.generated import every_combination, generate_objects
    from nursery_lab.worlds.images import GRID, POSITIONS, SHAPES, drawn
    from nursery_lab.worlds.pool import ObjectPool
    from nursery_lab.worlds.sources import SourceOptions, provenance_of, stock_from
    from nursery_lab.worlds.split import can_hold_out, declared

__all__ = [
    "ALIKE", "GRID", "LEVEL", "MOST_CANDIDATES", "OF_A_FORM", "PERMUTATIONS", "PLACE", "POSITIONS", "REGISTERED",
    "RUN_LOG", "SHAPES", "Alert", "Api", "Array", "Arrays", "Body", "Call", "Canvas", "ChoiceWorld", "Code", "Columns",
    "ConstructionWorld", "Contrast", "Credit", "Distractors", "DoesNotApply", "Edit", "EditName", "Entry", "Episodes",
    "Estimate", "Families", "File", "Finding", "Font", "InputFile", "Judgement", "Lattice", "Manifest", "Medium",
    "Memoryless", "ModelRequest", "Null", "ObjectPool", "Part", "Phase", "Picture", "Reading", "Reason", "Record",
    "ReferenceOptions", "ReferenceWorld", "Score", "SourceOptions", "Status", "Stave", "Summary", "Table", "Thresholds",
    "TokenOptions", "Tokens", "Told", "Tool", "Trial", "add_distractors", "as_rows", "as_text", "batches",
    "by_direction", "can_hold_out", "chair_of", "channel_clean", "clustered_mean", "clustered_share", "counted",
    "declared", "decode", "digest", "direction", "distinct", "drawn", "entropy", "every_combination", "families_of",
    "finding", "for_each_episode", "form_number", "from_to", "generate_objects", "has_targets", "jackknife", "joined",
    "judged", "labels", "ledger_of", "likeness", "lines_through", "listener_of", "mark_name", "medium_of",
    "mutual_information_bits", "narrowed", "not_run", "null_of", "object_name", "objects_at", "of_rows", "one_line",
    "or_null", "overall", "parse", "parse_toml", "permutation_null", "picture", "place", "played", "posdis",
    "provenance_of", "read_reply", "read_request", "scrub", "shown", "spaced", "speaker_of", "stated_thresholds",
    "stock_from", "success", "suggestion", "tally", "target_of", "term_name", "tested", "topsim", "usage",
    "usual_forms", "zipf",
]  # fmt: skip

# Loaded on first use, so that a game's world or learner brings no analysis with it.
_HOMES = {
    "analysis.audit": ("object_name", "term_name", "usage"),
    "analysis.codes": ("Code", "usual_forms"),
    "analysis.directions": ("direction", "from_to", "listener_of", "speaker_of"),
    "analysis.episodes": ("Episodes", "has_targets", "objects_at", "played"),
    "analysis.families": ("Families", "families_of"),
    "analysis.integrity": ("channel_clean",),
    "analysis.judging": (
        "Finding",
        "Judgement",
        "Part",
        "Status",
        "by_direction",
        "finding",
        "judged",
        "not_run",
        "overall",
        "shown",
        "tested",
    ),
    "analysis.readings": ("Reading", "Summary"),
    "analysis.thresholds": ("Thresholds", "stated_thresholds"),
    "analysis.trial": ("Trial", "success"),
    "analysis.wording": ("counted",),
    "carriers.tokens": ("TokenOptions", "Tokens"),
    "core.arrays": ("Array", "Arrays", "digest", "narrowed"),
    "core.causes": ("scrub",),
    "core.edits": ("OF_A_FORM", "Edit", "EditName"),
    "core.encoding": ("decode",),
    "core.marks": ("mark_name", "spaced"),
    "core.model_learner": ("ModelRequest",),
    "core.options": ("File", "InputFile", "parse", "suggestion"),
    "core.play": ("Reason",),
    "core.prose": ("one_line",),
    "core.signs": ("medium_of",),
    "core.signs.canvas": ("Canvas", "Font"),
    "core.signs.lattice": ("Lattice", "lines_through"),
    "core.signs.likeness": ("ALIKE", "distinct", "form_number", "likeness"),
    "core.signs.medium": ("Medium",),
    "core.signs.pictures": ("Picture", "picture"),
    "core.signs.stave": ("Stave",),
    "core.text": ("as_rows", "as_text"),
    "core.toml": ("parse_toml",),
    "core.world": ("MOST_CANDIDATES", "Contrast"),
    "evidence.layout": ("RUN_LOG",),
    "export.objects": ("or_null",),
    "export.places": ("PLACE", "for_each_episode", "place"),
    "export.table": ("Columns", "DoesNotApply", "Table", "batches", "of_rows"),
    "games.reference.world": ("ReferenceOptions", "ReferenceWorld"),
    "learners.memoryless": ("Memoryless",),
    "metrics.disentanglement": ("posdis",),
    "metrics.information": ("entropy", "labels", "mutual_information_bits", "tally"),
    "metrics.intervals": ("LEVEL", "Estimate", "clustered_mean", "clustered_share", "jackknife"),
    "metrics.score": ("PERMUTATIONS", "Null", "Score", "null_of", "permutation_null"),
    "metrics.topsim": ("topsim",),
    "models.options": ("Api",),
    "models.replies": ("read_reply",),
    "models.requests": ("Tool", "read_request"),
    "records.entries": ("REGISTERED", "Alert", "Body", "Call", "Manifest", "Phase", "chair_of", "ledger_of"),
    "records.interactions": ("joined",),
    "records.record": ("Entry", "Record"),
    "worlds.choice": ("ChoiceWorld", "Distractors", "Told", "target_of"),
    "worlds.construction": ("ConstructionWorld", "Credit"),
    "worlds.dealing": ("add_distractors", "zipf"),
    "worlds.generated": ("every_combination", "generate_objects"),
    "worlds.images": ("GRID", "POSITIONS", "SHAPES", "drawn"),
    "worlds.pool": ("ObjectPool",),
    "worlds.sources": ("SourceOptions", "provenance_of", "stock_from"),
    "worlds.split": ("can_hold_out", "declared"),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"nursery_lab.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
