"""A user's `.npz` file as objects: one array of images or embeddings, and any number of arrays of labels."""

import io
import zipfile
import zlib

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.errors import BadInput
from nursery_lab.core.objects import Attribute, Objects
from nursery_lab.tables.text import listed
from nursery_lab.worlds.object_table import MOST_OBJECTS, MOST_VALUES

MOST_UNPACKED_BYTES = 256 * 2**20
MOST_NUMBERS = 64 * 2**20
MOST_SIDE = 64
MOST_SIZE = 4096

_CHANNELS = (1, 3, 4)
_MOST_LABELS = 16
_HOW = "Save it with numpy.savez(file, images=..., colour=...)."


def read_arrays(name: str, content: bytes) -> tuple[Objects, Array]:
    """The distinct objects, in an order that the file's does not affect; and their views, from 0 to 1."""
    arrays = _unpacked(name, content)
    columns = {key: array.ravel() for key, array in arrays.items() if array.ndim == 1 or array.shape[1:] == (1,)}
    found = [key for key, array in arrays.items() if array.ndim > 1 and key not in columns]
    if len(found) != 1:
        has = f"has several arrays that could be the objects: {listed(found)}" if found else "has no array of objects"
        raise BadInput(f"{name} {has}. Keep one, with a row for each object; any others are labels, with one each.")
    views, notes = _scaled(name, _shaped(f"{name}: {found[0]}", arrays[found[0]]))
    _, first, copy_of = np.unique(_as_keys(views), return_index=True, return_inverse=True)
    labels = [_labels(name, key, column, len(views)) for key, column in sorted(columns.items())]
    kept = [(attribute, codes) for attribute, codes in labels if 1 < len(attribute.values) < len(views)]
    _check_labels(name, kept, first[copy_of])
    if len(first) < len(views):
        notes.append(f"Left out {len(views) - len(first):,} exact copies of other objects.")
    if left := [one.name for one, _ in labels if all(one is not other for other, _ in kept)]:
        notes.append(f"Left out {listed(left)}: the same for every object, or different for each.")
    if not kept:
        kept = [(Attribute("kind", ("any",)), np.zeros(len(views), int))]
        notes.append("The file has no labels, so the report cannot say in words what a mark means.")
    codes = np.stack([codes[first] for _, codes in kept], axis=1).astype(np.int16)
    return Objects(tuple(attribute for attribute, _ in kept), codes, tuple(notes)), views[first]


def _unpacked(name: str, content: bytes) -> dict[str, Array]:
    """Nothing is unpickled, so the file can run no code."""
    try:
        if content.startswith(np.lib.format.MAGIC_PREFIX):
            return {"array": _array(content)}
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = [
                one for one in archive.infolist() if one.filename.endswith(".npy") and "__MACOSX" not in one.filename
            ]
            if sum(member.file_size for member in members) > MOST_UNPACKED_BYTES:
                raise BadInput(
                    f"{name} unpacks to more than the limit of {MOST_UNPACKED_BYTES >> 20} MB. Use fewer objects."
                )
            return {member.filename.removesuffix(".npy"): _array(archive.read(member)) for member in members}
    except BadInput:
        raise
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, OSError, RuntimeError, MemoryError) as error:
        if "allow_pickle" in str(error):
            raise BadInput(
                f"{name} holds Python objects, which could run code. Convert labels with .astype(str)."
            ) from None
        raise BadInput(f"{name} is not a whole .npz file. {_HOW}") from None


def _array(content: bytes) -> Array:
    return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)


def _shaped(what: str, array: Array) -> Array:
    """(objects, size) or (objects, height, width, channels)."""
    if array.dtype.kind not in "biuf" or not array.size:
        raise BadInput(f"{what} is empty, or holds something other than numbers. {_HOW}")
    if array.ndim == 3:
        array = array[..., None]
    if array.ndim == 4 and array.shape[3] not in _CHANNELS and array.shape[1] in _CHANNELS:
        array = np.moveaxis(array, 1, 3)  # as PyTorch keeps images
    if array.ndim > 4 or (array.ndim == 4 and array.shape[3] not in _CHANNELS):
        raise BadInput(f"{what} has the shape {array.shape}. Give (objects, size), or (objects, height, width, 3).")
    if len(array) > MOST_OBJECTS or array.size > MOST_NUMBERS:
        raise BadInput(f"{what} is past the limit of {MOST_OBJECTS:,} objects, or {MOST_NUMBERS:,} numbers. Use fewer.")
    if max(array.shape[1:3]) > (MOST_SIZE if array.ndim == 2 else MOST_SIDE):
        limits = f"{MOST_SIDE} by {MOST_SIDE} for an image and {MOST_SIZE:,} for an embedding"
        raise BadInput(f"{what} has the shape {array.shape}; the limits are {limits}. Make them smaller.")
    with np.errstate(over="ignore"):
        array = array.astype(np.float32)
    for row in np.flatnonzero(~np.isfinite(array).reshape(len(array), -1).all(1))[:1]:
        raise BadInput(f"{what}: row {row} has a missing or infinite number. Mend it, or leave that object out.")
    return array


def _scaled(name: str, views: Array) -> tuple[Array, list[str]]:
    """An image's numbers are scaled together, and an embedding's each by itself."""
    axis, halves = 0 if views.ndim == 2 else None, views / 2  # so that no difference overflows
    low, spread = halves.min(axis), np.ptp(halves, axis)
    scaled = np.ascontiguousarray((halves - low) / np.where(spread > 0, spread, 1), np.float32)
    return scaled, [f"The numbers of {name} were scaled to run from 0 to 1."]


def _as_keys(views: Array) -> Array:
    """Rounded, so that the type in which the numbers were saved does not change the objects' order."""
    flat = np.round(views.reshape(len(views), -1) * 65535).astype(">u2")
    return flat.view(f"V{flat[0].nbytes}").ravel()


def _labels(name: str, key: str, column: Array, objects: int) -> tuple[Attribute, Array]:
    if len(column) != objects:
        raise BadInput(
            f"{name}: {key} has {len(column):,} labels, for {objects:,} objects. Give one each, or remove it."
        )
    if column.dtype.kind not in "biuUS" and not (column.dtype.kind == "f" and (column == np.floor(column)).all()):
        raise BadInput(f"{name}: {key} should be labels: words or whole numbers. Put it in bins, or remove it.")
    values, codes = np.unique(column, return_inverse=True)
    return Attribute(key, tuple(map(_word, values.tolist()))), codes


def _word(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return f"{value:.0f}" if isinstance(value, float) else str(value)


def _check_labels(name: str, labels: list[tuple[Attribute, Array]], original: Array) -> None:
    if len(labels) > _MOST_LABELS or sum(len(attribute.values) for attribute, _ in labels) > MOST_VALUES:
        raise BadInput(f"{name} is past the limit of {_MOST_LABELS} labels with {MOST_VALUES:,} values. Remove some.")
    for attribute, codes in labels:
        for row in np.flatnonzero(codes != codes[original])[:1]:
            raise BadInput(
                f"{name}: rows {original[row]} and {row} are alike, but differ in {attribute.name}. Remove one."
            )
