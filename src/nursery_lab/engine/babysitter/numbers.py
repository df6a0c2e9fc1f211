"""Finds NaN and infinity. Notes and snapshots come from a seat, so they may be anything."""

from collections.abc import Iterable

import msgspec
import numpy as np
import safetensors

from nursery_lab.core.arrays import Array, Arrays, unpack

# A float is NaN or infinite when every bit of its exponent is set. This also covers BF16, which NumPy lacks.
_EXPONENTS = {"F16": ("<u2", 0x7C00), "BF16": ("<u2", 0x7F80), "F32": ("<u4", 0xFF << 23), "F64": ("<u8", 0x7FF << 52)}


class _Attempt(msgspec.Struct):
    note: Arrays


def in_attempt(data: bytes) -> bool:
    return _in(unpack(data, _Attempt).note.values())


def in_outcome(data: bytes) -> bool:
    try:
        return _in(unpack(data, Arrays).values())
    except msgspec.DecodeError:
        return False  # a user's world gave something other than arrays, which is not for a monitor to judge


def in_snapshot(state: bytes) -> bool:
    try:
        tensors = safetensors.deserialize(state)  # type: ignore[no-untyped-call]
    except safetensors.SafetensorError:
        return False  # it holds no numbers, and restoring it will abort the run
    for _, tensor in tensors:
        if tensor["dtype"] in _EXPONENTS:
            bits, exponent = _EXPONENTS[tensor["dtype"]]
            if (np.frombuffer(tensor["data"], bits) & exponent == exponent).any():
                return True
    return False


def _in(arrays: Iterable[Array]) -> bool:
    return any(array.dtype.kind == "f" and not np.isfinite(array).all() for array in arrays)
