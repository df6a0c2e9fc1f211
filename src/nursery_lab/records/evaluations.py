"""The names under which tests of earlier snapshots are recorded, as in `at_200_400.early`."""

import re

_NAME = re.compile(r"at_(\d+)_(\d+)(?:\.(\w+))?")


def evaluation_name(a: int, b: int, era: str | None) -> str:
    """`a` and `b` are the rounds that had been played when each chair's snapshot was taken."""
    return f"at_{a}_{b}" + (f".{era}" if era else "")


def read_evaluation(name: str) -> tuple[int, int, str] | None:
    found = _NAME.fullmatch(name)
    return (int(found[1]), int(found[2]), found[3] or "") if found else None
