from nursery_lab.core.seeds import derive


def test_streams_differ_by_seed_name_and_round():
    assert len({derive(seed, name, at) for seed in (1, 2, 11) for name in ("a", "b", "1") for at in (0, 1, 11)}) == 27


def test_the_derivation_never_changes():
    # printf 'nursery-lab/1\n1\nscenes\n0' | sha256sum
    assert derive(1, "scenes") == 0xCF95AB05268C5B52 >> 1
