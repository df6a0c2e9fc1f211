"""Random streams. Each comes from the run's seed by a one-way hash, so none reveals another."""

import hashlib

import numpy as np


def derive(seed: int, name: str, round_: int = 0) -> int:
    """A 63-bit seed for one named stream in one round."""
    return int.from_bytes(_hashed(seed, name, round_)[:8], "big") >> 1


def _hashed(seed: int, name: str, round_: int) -> bytes:
    return hashlib.sha256(f"nursery-lab/1\n{seed}\n{name}\n{round_}".encode()).digest()


def restart(rng: np.random.Generator, seed: int, name: str, round_: int) -> np.random.Generator:
    """Another stream than `stream` gives, in a tenth of the time, on a generator that is no longer needed."""
    hashed = _hashed(seed, name, round_)
    state = {"state": int.from_bytes(hashed[:16]), "inc": int.from_bytes(hashed[16:]) | 1}
    rng.bit_generator.state = {"bit_generator": "PCG64", "state": state, "has_uint32": 0, "uinteger": 0}
    return rng


def stream(seed: int, name: str, round_: int = 0) -> np.random.Generator:
    return np.random.default_rng(derive(seed, name, round_))
