"""Compiled steps that seats may read. A cache that they could write would be a route between them."""

import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_MOST_CACHES = 256  # the programme alone fills over a hundred


def jax_settings(cache: str, *, fills: bool = False) -> dict[str, str]:
    return {
        "JAX_COMPILATION_CACHE_DIR": cache,
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0" if fills else "inf",
        "JAX_PERSISTENT_CACHE_ENABLE_XLA_CACHES": "none",  # they would put the cache's path into its keys
    }


def filled(cache: Path, fill: Callable[[Path], None]) -> Path:
    """`cache`, which appears whole or not at all. The least recently used of its neighbours make room for it."""
    if not cache.is_dir():
        cache.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.TemporaryDirectory(dir=cache.parent) as scratch:
            (draft := Path(scratch, "draft")).mkdir()
            fill(draft)
            with suppress(OSError):  # another run was quicker
                draft.rename(cache)
        for old in sorted(cache.parent.iterdir(), key=lambda path: path.stat().st_mtime)[:-_MOST_CACHES]:
            shutil.rmtree(old, ignore_errors=True)
    os.utime(cache)
    return cache
