"""A cipher run's frozen test: as one row for a later run's `world.earlier`, and as the auditor reads it."""

from collections.abc import Sequence

import polars as pl

from nursery_lab.games.cipher.analysis.traffic import ROLES, Traffic, traffic
from nursery_lab.games.cipher.instances import instance_id, pledges
from nursery_lab.games.cipher.protocol import NOTICE, PROBE
from nursery_lab.toolkit import Columns, DoesNotApply, Phase, Record, Table, of_rows

_COLUMNS: Columns = {
    **dict.fromkeys(("notice", "run", "instance", "protocol"), pl.String),
    **dict.fromkeys(("seed", "messages", "symbols"), pl.Int64),
    **dict.fromkeys(("meant", "keys"), pl.List(pl.Int32)),
    "marks": pl.List(pl.List(pl.Int32)),
    "parts": pl.Int64,
}


def transcript(record: Record, phases: Sequence[Phase]) -> Table:
    manifest, test = record.manifest, _test(record, "transcript")
    row = {
        "notice": NOTICE,
        "parts": test.digits.shape[1],
        "run": record.head.origin,
        "instance": instance_id(record, pledges(record)),
        "seed": manifest.experiment["seed"],
        "symbols": manifest.channels["talk"].limits["symbols"],
        **{name: manifest.experiment["world"][name] for name in ("protocol", "messages")},
        **{name: getattr(test, name).tolist() for name in ("meant", "keys", "marks")},
    }
    return of_rows(_COLUMNS, [row])


def plaintexts(record: Record, phases: Sequence[Phase]) -> Table:
    test = _test(record, "plaintexts")
    frame = pl.DataFrame(
        {
            "message": test.meant,
            "key": pl.Series(test.keys.tolist(), dtype=pl.Int64),
            "marks": pl.Series(test.marks.tolist(), dtype=pl.List(pl.Int32)),
            **{f"{role}_ledger": pl.Series(test.noted[:, n]).replace(-1, None) for n, role in enumerate(ROLES)},
        }
    )
    return Table(frame.schema, lambda: [frame])


def _test(record: Record, table: str) -> Traffic:
    if (test := traffic(record, PROBE)) is None:
        raise DoesNotApply(table, "it has no finished test")
    return test
