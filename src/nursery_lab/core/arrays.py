"""Arrays as bytes: the one encoding of frames and of entries' data.

It is MessagePack, with each array as `[dtype, shape, bytes]`. Unlike pickle, decoding runs no code.
"""

import hashlib
import math
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, TypeAlias, TypeVar, get_args

import msgspec
import numpy as np

if TYPE_CHECKING:
    Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
else:
    Array = np.ndarray  # msgspec needs the bare class

Arrays: TypeAlias = dict[str, Array]

T = TypeVar("T")

_Name = Literal["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
_DTYPES = {name: np.dtype("<" + name) for name in get_args(_Name)}
_NAMES = {dtype: name for name, dtype in _DTYPES.items()}
_MOST_AXES = 8
_WORTH_NO_COPY = 2**14
_Shape = Annotated[list[Annotated[int, msgspec.Meta(ge=0, lt=2**31)]], msgspec.Meta(max_length=_MOST_AXES)]


class _Wire(NamedTuple):
    name: _Name
    shape: _Shape
    raw: bytes


def is_numeric(array: Array) -> bool:
    """Whether `pack` can carry this array."""
    return array.dtype in _NAMES and array.ndim <= _MOST_AXES


def _to_wire(value: object) -> object:
    if isinstance(value, np.ndarray) and (name := _NAMES.get(value.dtype)):
        raw = np.packbits(value) if name == "b1" else value
        return name, value.shape, raw.data if raw.nbytes > _WORTH_NO_COPY and raw.flags.c_contiguous else raw.tobytes()
    if isinstance(value, np.number | np.bool_):
        return value.item()
    raise TypeError(f"expected an array of numbers, got {getattr(value, 'dtype', type(value).__name__)}")


def _from_wire(_: type, value: object) -> Array:
    name, shape, raw = msgspec.convert(value, _Wire)
    if name != "b1":
        return np.frombuffer(raw, _DTYPES[name]).reshape(shape).copy()
    size = math.prod(shape)
    if len(raw) != (size + 7) // 8:
        raise ValueError("an array's bytes do not fit its shape")
    return np.unpackbits(np.frombuffer(raw, np.uint8), count=size).view(bool).reshape(shape)


_encoder = msgspec.msgpack.Encoder(enc_hook=_to_wire, order="deterministic")


def pack(value: object) -> bytes:
    """Encode structs, containers and arrays. Equal values give equal bytes."""
    return _encoder.encode(value)


@cache
def _decoder(form: Any) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(form, dec_hook=_from_wire)


def unpack(raw: bytes, form: type[T]) -> T:
    """Decode `raw` as `form`, or raise `msgspec.DecodeError`."""
    value: T = _decoder(form).decode(raw)  # type: ignore[arg-type]
    return value


def digest(value: object) -> str:
    """The SHA-256 of a packed value, in hex: the same as the `data` field of an entry that holds it."""
    return hashlib.sha256(pack(value)).hexdigest()


def narrowed(whole_numbers: Array) -> Array:
    """The same integers in the smallest signed type that holds them."""
    largest = max(int(whole_numbers.max(initial=0)) + 1, -int(whole_numbers.min(initial=0)))
    return whole_numbers.astype(np.min_scalar_type(-largest))
