from hashlib import sha256

from nursery_lab.evidence.merkle import Tree, leaf_hash


def plain_root(bodies):
    """RFC 6962, section 2.1, word for word."""
    if len(bodies) < 2:
        return sha256(b"\x00" + bodies[0]).digest() if bodies else sha256().digest()
    split = 1 << (len(bodies) - 1).bit_length() - 1
    return sha256(b"\x01" + plain_root(bodies[:split]) + plain_root(bodies[split:])).digest()


def test_the_growing_tree_has_the_root_that_the_rfc_defines():
    tree, bodies = Tree(), []
    for size in range(70):
        assert tree.root() == plain_root(bodies)
        bodies.append(bytes([size]))
        tree.add(leaf_hash(bodies[-1]))
