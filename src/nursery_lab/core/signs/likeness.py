"""Forms are named by their content, and grouped by how alike they look or sound."""

from collections.abc import Sequence
from hashlib import sha256

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.lexicon import Term
from nursery_lab.core.marks import FIRST_FORM, mark_name

ALIKE = 0.7
"""Forms at least this alike are one sign. Two random 6 by 6 bitmaps are, about once in 100,000 pairs."""

WHOLE = -1
"""The position of a term whose marks are the cells of a form. It stands for every form that is like that one."""


def form_term(form: Array) -> Term:
    return Term(tuple(form.astype(int).tolist()), WHOLE)


def form_number(cells: Array | Sequence[int]) -> int:
    """From the first four bytes of the SHA-256 of its cells, each as one signed byte."""
    content = cells.astype(np.int8).tobytes() if isinstance(cells, np.ndarray) else bytes(n % 256 for n in cells)
    return FIRST_FORM + int.from_bytes(sha256(content).digest()[:4], "big")


def form_name(cells: Array | Sequence[int]) -> str:
    return mark_name(form_number(cells))


def as_keys(forms: Array) -> Array:
    """(forms,): each as one item of bytes."""
    return np.ascontiguousarray(forms).view(f"V{forms.shape[1] * forms.itemsize}")[:, 0]


def distinct(forms: Array) -> tuple[Array, Array, Array]:
    """Each distinct form; for each row, which it is; and how often each stands."""
    _, first, which, counts = np.unique(as_keys(forms), return_index=True, return_inverse=True, return_counts=True)
    return forms[first], which, counts


def likeness(first: Array, second: Array) -> Array:
    """(m, size) and (n, size) percepts to their (m, n) correlations: 0 by chance, however much ink there is.

    An even percept correlates with nothing, so a full canvas is held to be like itself alone.
    """
    # Rounded, so that no tie is broken by the order in which a processor adds.
    return np.asarray((_directions(first) @ _directions(second).T).round(9))


def _directions(percepts: Array) -> Array:
    directions = np.zeros((len(percepts), percepts.shape[1] + 1))
    centred = directions[:, :-1]
    centred += percepts
    centred -= centred.sum(1, keepdims=True) / percepts.shape[1]
    lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    directions /= np.maximum(lengths, 1e-9)[:, None]
    directions[:, -1] = (lengths < 1e-9) & (percepts[:, 0] > 0)
    return directions


def nearest(percepts: Array, heads: Array) -> Array:
    """For each percept, the place of the head that it is most like, or -1 if it is like none."""
    if not len(heads):
        return np.full(len(percepts), -1)
    alike = likeness(percepts, heads)
    return np.where(alike.max(1) >= ALIKE, alike.argmax(1), -1)


def heads_of(percepts: Array) -> list[int]:
    """Going down the rows, each that is like no head before it heads a group (Hartigan's leader rule)."""
    alike, heads = likeness(percepts, percepts) >= ALIKE, []
    taken = ~alike.diagonal()
    for row in range(len(percepts)):
        if not taken[row]:
            heads.append(row)
            taken |= alike[row]
    return heads
