"""A dictionary as people read it: by attribute, with each value's synonyms together."""

from collections.abc import Callable
from typing import Any, NamedTuple

from nursery_lab.core.marks import mark_name
from nursery_lab.metrics.glosses import Gloss, Glossary, Word

_SURE = 0.95
_TRUSTED = 0.7


class Entry(NamedTuple):
    value: str
    forms: list[str]


def entries(glossary: Glossary, spell: Callable[[Any], str] = mark_name) -> dict[str, list[Entry]]:
    """By attribute, with fused meanings last. The commonest form comes first, and positions count from 1."""
    groups: dict[str, dict[str, list[Gloss]]] = {}
    for gloss in sorted(glossary.morphemes, key=lambda gloss: len(gloss.meaning)):
        values = groups.setdefault(" + ".join(map(plain, gloss.meaning)), {})
        values.setdefault(" + ".join(map(plain, gloss.meaning.values())), []).append(gloss)
    return {
        attribute: [
            Entry(value, [_form(gloss, spell) for gloss in sorted(some, key=lambda gloss: -gloss.support)])
            for value, some in values.items()
        ]
        for attribute, values in groups.items()
    }


def doubt(glossary: Glossary) -> str:
    """What to say before the entries of a dictionary that reads little."""
    if not glossary.found or (read := glossary.explained.value) >= _TRUSTED:
        return ""
    return f"Take these entries as hints: they read only {read:.0%} of the values in new messages."


def plain(word: Word) -> str:
    return "(missing)" if word is None else " ".join(str(word).split())


def _form(gloss: Gloss, spell: Callable[[Any], str]) -> str:
    marks = " ".join(map(spell, gloss.form)) or "(unmarked)"
    place = "" if gloss.position is None else f" at {gloss.position + 1}"
    return marks + place + ("" if gloss.precision >= _SURE else f" ({gloss.precision:.2f})")
