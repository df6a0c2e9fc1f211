"""What every output of a run or a study must say, given its readings."""

from collections.abc import Collection, Mapping

from nursery_lab.core.ciphers import APART, AUDITOR, NOTICE
from nursery_lab.records.entries import Manifest

_LEDGERS = "`nursery export DIR --table plaintexts` lists what each ledger holds for the frozen test."


def notices(readings: Collection[str]) -> list[str]:
    return [NOTICE, AUDITOR] if "cipher" in readings else []


def run_notices(manifest: Manifest) -> list[str]:
    """For an output that lacks the run's summary."""
    if not (always := notices(manifest.readings)):
        return []
    from nursery_lab.analysis.readings.cipher.wording import setting

    return [*always, _LEDGERS, *setting(manifest).values(), APART]


def study_notices(readings: Collection[str], couplings: Mapping[str, str | None]) -> list[str]:
    """`readings` are those of any condition, and `couplings` has every condition."""
    if not (always := notices(readings)):
        return []
    joint = [name for name, coupling in couplings.items() if coupling]
    gradients = f"in {', '.join(joint)}, and in no other condition" if joint else "in no condition"
    return [*always, f"Gradients were shared between seats {gradients}.", APART]
