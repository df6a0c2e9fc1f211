"""Merkle trees as in RFC 6962, section 2.1."""

from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import islice

_HASH_BYTES = 32


def leaf_hash(body: bytes) -> bytes:
    return sha256(b"\x00" + body).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


class Tree:
    """A growing tree that keeps only the roots of its perfect subtrees: one for each bit set in `size`."""

    def __init__(self) -> None:
        self.size = 0
        self._peaks: list[bytes] = []

    def add(self, leaf: bytes) -> None:
        node, carry = leaf, self.size
        while carry & 1:
            node = node_hash(self._peaks.pop(), node)
            carry >>= 1
        self._peaks.append(node)
        self.size += 1

    def root(self) -> bytes:
        if not self._peaks:
            return sha256().digest()
        root = self._peaks[-1]
        for peak in reversed(self._peaks[:-1]):
            root = node_hash(peak, root)
        return root


def inclusion_path(leaves: Iterable[bytes], *, index: int, size: int) -> list[bytes]:
    """PATH of section 2.1.1, in one pass over the leaves."""
    spans, node = [], range(size)
    while len(node) > 1:
        left, right = _halves(node)
        node, sibling = (left, right) if index in left else (right, left)
        spans.append(sibling)
    return _roots(leaves, spans[::-1])


def consistency_path(leaves: Iterable[bytes], *, earlier: int, size: int) -> list[bytes]:
    """PROOF of section 2.1.2, in one pass over the leaves. `earlier` is from 1 to `size`."""
    spans, node = [], range(size)
    while node.stop > earlier:
        left, right = _halves(node)
        node, sibling = (left, right) if earlier <= left.stop else (right, left)
        spans.append(sibling)
    if node.start:
        spans.append(node)
    return _roots(leaves, spans[::-1])


def includes(*, root: bytes, size: int, index: int, leaf: bytes, path: Sequence[bytes]) -> bool:
    """RFC 9162, section 2.1.3.2."""
    if not 0 <= index < size or any(len(node) != _HASH_BYTES for node in (leaf, *path)):
        return False
    sides = _sides(index, size - 1)
    if len(sides) != len(path):
        return False
    for sibling, on_left in zip(path, sides, strict=True):
        leaf = node_hash(sibling, leaf) if on_left else node_hash(leaf, sibling)
    return leaf == root


def extends(*, root: bytes, size: int, earlier_root: bytes, earlier: int, path: Sequence[bytes]) -> bool:
    """RFC 9162, section 2.1.4.2. Every tree extends the empty one, so that proves nothing and is refused."""
    if not 0 < earlier <= size:
        return False
    if earlier == size:
        return not path and root == earlier_root
    height = (earlier & -earlier).bit_length() - 1  # of the earlier tree's last perfect subtree
    nodes = [earlier_root, *path] if earlier == 1 << height else list(path)
    sides = _sides((earlier - 1) >> height, (size - 1) >> height)
    if len(nodes) != len(sides) + 1 or any(len(node) != _HASH_BYTES for node in nodes):
        return False
    old = new = nodes[0]
    for sibling, on_left in zip(nodes[1:], sides, strict=True):
        old, new = (node_hash(sibling, old), node_hash(sibling, new)) if on_left else (old, node_hash(new, sibling))
    return (old, new) == (earlier_root, root)


def _halves(node: range) -> tuple[range, range]:
    split = 1 << (len(node) - 1).bit_length() - 1
    return node[:split], node[split:]


def _sides(index: int, last: int) -> list[bool]:
    """Going up from node `index` of a level that ends at `last`: whether each sibling is on the left."""
    sides = []
    while last:
        if index & 1 or index < last:
            sides.append(bool(index & 1))
        index, last = index >> 1, last >> 1
    return sides


def _roots(leaves: Iterable[bytes], spans: Sequence[range]) -> list[bytes]:
    rest, at, roots = iter(leaves), 0, {}
    for span in sorted(spans, key=lambda span: span.start):
        tree = Tree()
        for leaf in islice(rest, span.start - at, span.stop - at):
            tree.add(leaf)
        roots[span], at = tree.root(), span.stop
    return [roots[span] for span in spans]
