"""What can be checked of one entry, with no other at hand."""

from functools import cache
from typing import Annotated, Any, NoReturn, TypeVar

import msgspec

from nursery_lab.evidence.faults import Fault
from nursery_lab.evidence.layout import RUN_LOG, Head, Ref, canonical
from nursery_lab.evidence.limits import MOST_BODY_BYTES
from nursery_lab.evidence.reader import Reader, Stored


class Envelope(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """The fields that every body has."""

    log: str
    seq: int
    prev: str | None
    kind: str
    salt: Annotated[str, msgspec.Meta(min_length=32, max_length=32)]
    data: str | None
    refs: tuple[Ref, ...] = ()
    blobs: tuple[str, ...] = ()


class Heads(Envelope, frozen=True, kw_only=True):
    """An entry of the run log. It binds other logs if its kind is `heads`."""

    heads: dict[str, Head] | None = None

    def bound(self) -> dict[str, Head]:
        return self.heads if self.heads and self.kind == "heads" else {}


B = TypeVar("B", bound=Envelope)


def _no_floats(_: str) -> NoReturn:
    raise ValueError("it holds a float")


_any_json = msgspec.json.Decoder(float_hook=_no_floats).decode


@cache
def _decoder(form: Any) -> Any:
    return msgspec.json.Decoder(form).decode


def parse(raw: bytes, form: type[B], log: str | None, seq: int | None) -> B:
    try:
        if canonical(_any_json(raw)) != raw:
            raise Fault(log, seq, "its body is not canonical JSON")
        return _decoder(form)(raw)  # type: ignore[no-any-return]
    except (ValueError, OverflowError) as error:
        raise Fault(log, seq, f"its body is malformed: {error}") from None
    except RecursionError:
        raise Fault(log, seq, "its body is nested too deeply") from None


def check_row(reader: Reader, row: Stored, form: type[B], log: str, seq: int) -> tuple[B, bytes]:
    """The body, parsed and raw, of the row that stands where entry `seq` of `log` belongs."""
    if row.seq != seq:
        missing = row.seq is not None and row.seq > seq
        raise Fault(log, seq, "it is missing" if missing else "a row with no proper number stands in its place")
    if row.body is None or row.data_type not in ("blob", "null"):
        raise Fault(log, seq, f"its body or data is not stored as bytes, or its body is over {MOST_BODY_BYTES:,} bytes")
    body = parse(row.body, form, log, seq)
    if body.log != log or body.seq != seq:
        raise Fault(log, seq, f"it belongs at {body.log} {body.seq}")
    if body.data != reader.data_hash(row):
        raise Fault(log, seq, "its data does not match its hash")
    return body, row.body


def heads_at(reader: Reader, size: int) -> tuple[Heads, bytes]:
    """The heads entry that a checkpoint of this size ends on, or that its seal follows."""
    for seq in (size - 1, size - 2):
        if (raw := reader.body(RUN_LOG, seq)) and (body := parse(raw, Heads, RUN_LOG, seq)).kind == "heads":
            return body, raw
    raise Fault(RUN_LOG, size - 1, "the checkpoint that ends on it binds no heads")
