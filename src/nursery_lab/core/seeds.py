"""Random streams. Each comes from the run's seed by a one-way hash, so none reveals another."""

import hashlib

import numpy as np


def derive(seed: int, name: str, round_: int = 0) -> int:
    """A 63-bit seed for one named stream in one round."""
    material = f"nursery-lab/1\n{seed}\n{name}\n{round_}".encode()
    return int.from_bytes(hashlib.sha256(material).digest()[:8], "big") >> 1


def stream(seed: int, name: str, round_: int = 0) -> np.random.Generator:
    return np.random.default_rng(derive(seed, name, round_))
