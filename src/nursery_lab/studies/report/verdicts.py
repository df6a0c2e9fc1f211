"""The verdicts that a study's runs reached."""

from typing import get_args

from nursery_lab.analysis.verdict import Verdict
from nursery_lab.studies.statistics.summary import Summary


def verdicts_seen(summary: Summary) -> list[str]:
    """From least language to most."""
    seen = {verdict for one in summary.conditions.values() for verdict in one.verdicts}
    return [verdict for verdict in get_args(Verdict) if verdict in seen] + sorted(seen - set(get_args(Verdict)))
