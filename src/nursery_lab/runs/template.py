"""Writes a commented experiment file from the options themselves, so that the two cannot disagree."""

import json
from collections.abc import Mapping
from types import MappingProxyType

from nursery_lab.analysis.thresholds import Thresholds
from nursery_lab.core import kinds
from nursery_lab.core.options import Options
from nursery_lab.engine.babysitter.options import BabySitterOptions
from nursery_lab.engine.budget import BudgetOptions
from nursery_lab.engine.schedule import ScheduleOptions
from nursery_lab.runs.anchoring.options import AnchorOptions
from nursery_lab.runs.experiment import DEFAULT_KINDS, ExperimentOptions

_PARTS: tuple[tuple[str, kinds.Group, str], ...] = (
    ("world", "worlds", "kind"),
    ("channel", "channel", "carrier"),
    ("learner", "learners", "kind"),
)

_TABLES: dict[str, type[Options]] = {
    "schedule": ScheduleOptions,
    "thresholds": Thresholds,
    "babysitter": BabySitterOptions,
    "anchor": AnchorOptions,
    "budget": BudgetOptions,
}

_HEAD = """\
# A Nursery Lab experiment. Every setting shows its default; to change one, remove its "#".
# Paths are relative to this file.
"""


def experiment_template(world: str = DEFAULT_KINDS["world"]) -> str:
    sections = [_HEAD, _settings(ExperimentOptions)]
    tuning = kinds.find("worlds", world, object, "world.kind").tuning
    for table, group, chooser in _PARTS:
        kind = (DEFAULT_KINDS | {"world": world})[table]
        both = "  # both seats; [learner.a] and [learner.b] override it" if table == "learner" else ""
        choice = _line(f'{chooser} = "{kind}"', "see `nursery list`; or your own, as file.py:Class")
        found = kinds.find(group, kind, object, f"{table}.{chooser}")
        settings = _settings(found.Options, tuning if table == "learner" else {})
        sections.append(f"[{table}]{both}\n{choice}{settings}")
    sections += [f"[{table}]\n{_settings(model)}" for table, model in _TABLES.items()]
    return "\n".join(sections)


def _settings(model: type[Options], tuning: Mapping[str, object] = MappingProxyType({})) -> str:
    lines = []
    for name, field in model.model_fields.items():
        if field.description:
            unset = field.is_required() or field.default is None
            value = (field.examples or [""])[0] if unset else field.get_default(call_default_factory=True)
            remark = "; it must be set" if field.is_required() else "; unset by default" * unset
            lines.append(_line(f"# {name} = {_written(tuning.get(name, value))}", field.description + remark))
    return "".join(lines)


def _written(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{json.dumps(key)} = {_written(item)}" for key, item in value.items()) + " }"
    return f"[{', '.join(map(_written, value))}]" if isinstance(value, list | tuple) else json.dumps(value)


def _line(setting: str, comment: str) -> str:
    return f"{setting:<30} # {comment}\n"
