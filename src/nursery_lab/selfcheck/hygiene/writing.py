"""Looks for writing in the pictures that learners are shown, with RapidOCR's own models."""

import os
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from itertools import islice
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from nursery_lab.core.arrays import Array
from nursery_lab.selfcheck.hygiene.inventory import Part
from nursery_lab.selfcheck.hygiene.results import Leak, Pictures

MOST_PICTURES = 256

_LEAST_SIDE = 16  # a smaller picture has no room for a legible word
_SIDE = 128
_SURE, _LEAST_LETTERS = 0.85, 3


def can_read() -> bool:
    return all(map(find_spec, ("rapidocr", "onnxruntime")))


def find_writing(parts: Sequence[Part]) -> tuple[list[Leak], Pictures | None]:
    """It stops at the first picture with a word on it."""
    shown = {picture.tobytes(): (path, picture) for path, picture in _pictures(parts)}
    if not shown:
        return [], None
    if not can_read():
        return [], Pictures(len(shown), 0)
    engine, read = _engine(), 0
    for read, (path, picture) in enumerate(islice(shown.values(), MOST_PICTURES), 1):
        found = engine(_enlarged(picture), use_cls=False)
        for word, score in zip(found.txts, found.scores, strict=True) if found.txts else ():
            if score >= _SURE and len({letter for letter in word if letter.isalnum()}) >= _LEAST_LETTERS:
                return [Leak("writing", path, f"a picture shows {word!r}")], Pictures(len(shown), read)
    return [], Pictures(len(shown), read)


def _engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or importing ONNX Runtime reports to its makers
    from rapidocr import RapidOCR

    settings = {"Global.log_level": "critical", "Det.limit_side_len": _SIDE // 2, "Det.box_thresh": 0.3}
    return RapidOCR(params=settings | {"EngineConfig.onnxruntime.intra_op_num_threads": 1})


def _pictures(parts: Sequence[Part]) -> Iterator[tuple[str, Array]]:
    for part in parts:
        value = part.value
        if isinstance(value, np.ndarray) and value.ndim >= 4 and part.path.startswith("turn.observation"):
            *_, height, width, channels = value.shape
            if min(height, width) >= _LEAST_SIDE and channels <= 4:
                yield from ((part.path, picture) for picture in value.reshape(-1, height, width, channels))


def _enlarged(picture: Array) -> Image.Image:
    """At full contrast. Each goes alone: on a sheet of them, the pictures themselves are taken for letters."""
    values = picture.astype(np.float32)[..., [0, 1, 2] if picture.shape[2] >= 3 else [0, 0, 0]]
    pixels = 255 * (values - values.min()) / max(float(np.ptp(values)), 1e-6)
    return ImageOps.contain(Image.fromarray(pixels.astype(np.uint8)), (_SIDE, _SIDE), Image.Resampling.BICUBIC)
