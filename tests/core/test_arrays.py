import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra import numpy as generated

from nursery_lab.core.arrays import Array, narrowed, pack, unpack

DTYPES = (
    generated.boolean_dtypes() | generated.integer_dtypes(endianness="<") | generated.floating_dtypes(endianness="<")
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(generated.arrays(DTYPES, generated.array_shapes(min_dims=0, min_side=0)))
def test_an_array_comes_back_as_it_went(array):
    back = unpack(pack(array.T), Array)
    assert back.dtype == array.dtype
    assert back.flags.writeable
    np.testing.assert_array_equal(back, array.T)


def test_the_encoding_is_the_documented_one():
    packed = pack({"b": np.array([True, False, True]), "a": np.array([[1, -1]], np.int16)})
    assert msgspec.msgpack.decode(packed) == {"a": ["i2", [1, 2], b"\x01\x00\xff\xff"], "b": ["b1", [3], b"\xa0"]}


@pytest.mark.parametrize(
    "wire",
    [["O", [1], b"12345678"], ["i1", [-1], b"1"], ["i1", [3], b"1"], ["b1", [2**30] * 4, b""], ["i1", [1]], "text"],
)
def test_a_malformed_array_is_a_decode_error(wire):
    with pytest.raises(msgspec.DecodeError):
        unpack(msgspec.msgpack.encode(wire), Array)


@pytest.mark.parametrize(("largest", "dtype"), [(0, np.int8), (127, np.int8), (128, np.int16), (40_000, np.int32)])
def test_narrowing_keeps_every_value(largest, dtype):
    narrow = narrowed(np.array([-1, largest]))
    assert (narrow.tolist(), narrow.dtype) == ([-1, largest], dtype)
