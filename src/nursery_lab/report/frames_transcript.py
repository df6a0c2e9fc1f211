"""A cipher run's frozen test as one row, for a later run's `world.earlier`."""

import polars as pl

from nursery_lab.analysis.readings.cipher.traffic import traffic
from nursery_lab.core.ciphers import NOTICE, PROBE
from nursery_lab.records.instances import instance_id, pledges
from nursery_lab.records.record import Record
from nursery_lab.report.frames_table import Columns, DoesNotApply, Table, of_rows

_COLUMNS: Columns = {
    **dict.fromkeys(("notice", "run", "instance", "protocol"), pl.String),
    **dict.fromkeys(("seed", "messages", "symbols"), pl.Int64),
    **dict.fromkeys(("meant", "keys"), pl.List(pl.Int32)),
    "marks": pl.List(pl.List(pl.Int32)),
}


def transcript(record: Record) -> Table:
    manifest = record.manifest
    if "cipher" not in manifest.readings:
        raise DoesNotApply("transcript", "it is not a cipher run")
    if (test := traffic(record, PROBE)) is None:
        raise DoesNotApply("transcript", "it has no finished test")
    row = {
        "notice": NOTICE,
        "run": record.head.origin,
        "instance": instance_id(record, pledges(record)),
        "seed": manifest.experiment["seed"],
        "symbols": manifest.channels["talk"].limits["symbols"],
        **{name: manifest.experiment["world"][name] for name in ("protocol", "messages")},
        **{name: getattr(test, name).tolist() for name in ("meant", "keys", "marks")},
    }
    return of_rows(_COLUMNS, [row])
