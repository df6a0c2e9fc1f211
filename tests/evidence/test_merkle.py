import json
from base64 import b64decode
from hashlib import sha256

from rig import shared

from nursery_lab.evidence.merkle import Tree, consistency_path, extends, includes, inclusion_path, leaf_hash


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


def test_every_path_that_is_made_is_accepted_for_its_own_place_only():
    for size in range(1, 35):
        bodies = [bytes([n]) for n in range(size)]
        leaves, whole = list(map(leaf_hash, bodies)), {"root": plain_root(bodies), "size": size}
        for at in range(size):
            path = inclusion_path(iter(leaves), index=at, size=size)
            assert [n for n in range(size) if includes(**whole, index=n, leaf=leaves[at], path=path)] == [at]
            path = consistency_path(iter(leaves), earlier=at + 1, size=size)
            assert extends(**whole, earlier_root=plain_root(bodies[: at + 1]), earlier=at + 1, path=path)
            assert not extends(**whole, earlier_root=plain_root([b"x", *bodies[:at]]), earlier=at + 1, path=path)


def vectors(name):
    found = [json.loads(line) for line in shared(f"vectors/merkle-{name}.jsonl").read_text().splitlines()]
    assert len(found) == 98
    return [(vector, [b64decode(node) for node in vector["proof"] or ()]) for vector in found]


def test_the_published_inclusion_vectors_pass():
    for v, path in vectors("inclusion"):
        root, leaf = b64decode(v["root"]), b64decode(v["leafHash"])
        assert includes(root=root, size=v["treeSize"], index=v["leafIdx"], leaf=leaf, path=path) != v["wantErr"], v


def test_the_published_consistency_vectors_pass():
    for v, path in vectors("consistency"):
        old, new = b64decode(v["root1"]), b64decode(v["root2"])
        assert extends(root=new, size=v["size2"], earlier_root=old, earlier=v["size1"], path=path) != v["wantErr"], v
