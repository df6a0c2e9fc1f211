"""What every output of a run or a study must say, given its readings."""

from collections.abc import Collection

from nursery_lab.core.ciphers import NOTICE


def notices(readings: Collection[str]) -> list[str]:
    return [NOTICE] if "cipher" in readings else []
