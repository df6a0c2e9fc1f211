"""Drawn and sung messages: which signs there are, where they came from, and what they withstand."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from nursery_lab import Catalogue
from nursery_lab.games.signs.analysis.edits import Effect, effects
from nursery_lab.games.signs.analysis.history import Habit, History, course, follow
from nursery_lab.toolkit import (
    ALIKE,
    Code,
    Families,
    Font,
    Medium,
    Picture,
    Reading,
    Record,
    Stave,
    Summary,
    Trial,
    counted,
    families_of,
    form_number,
    has_targets,
    likeness,
    mark_name,
    object_name,
    picture,
    posdis,
    speaker_of,
    term_name,
    usage,
    usual_forms,
)

_MOST_OBJECTS = 8
_MOST_KEYED = 48
_SPARE_BITS = 4
_OF_A_HABIT = ("first", "settled", "uses")
_GROUPING = (
    "That the learners group forms as this page does.",
    f"Forms count as one sign where they correlate at {ALIKE} or more. A listener may tell closer ones apart.",
)
_ROOMY = (
    "That success needed the speaker to shape its forms.",
    "Where forms far outnumber objects, a listener can learn to read those of an untrained speaker.",
)
_ORDER = (
    "That whoever settled on a sign later copied it.",
    "The channel shows the order of use. Two learners can also drift towards a form together, or meet by chance.",
)


@dataclass(frozen=True)
class Sign:
    """A family of forms that a frozen speaker usually sends for some objects."""

    name: str
    picture: Picture
    objects: list[str]
    habits: dict[str, Habit]
    led_by: str | None
    taken_up_by: str | None

    @property
    def is_shared(self) -> bool:
        return sum(habit.settled is not None for habit in self.habits.values()) > 1


@dataclass(frozen=True)
class Strip:
    """One speaker's forms for one object, a stage at a time. Each comes with whether it is the sign that stayed."""

    object: str
    speaker: str
    stages: list[tuple[Picture, bool] | None]
    frozen: Picture | None
    sign: str | None


@dataclass(frozen=True)
class Detail:
    signs: list[Sign]
    stages: list[int]
    strips: list[Strip]
    objects: int
    effects: list[Effect]
    key: dict[str, Picture]
    terms: int
    font: list[Picture]
    are_tunes: bool


def read(record: Record, trial: Trial | None) -> Reading | None:
    families, catalogue = families_of(record), record.catalogue
    if not (families and catalogue and has_targets(record, "training")):
        return None
    medium, seen = families.medium, trial.probes.get("seen", {}) if trial else {}
    codes = {speaker_of(way): dict(sorted(usual_forms(some).items())) for way, some in sorted(seen.items())}
    named, heads = _named(codes, families)
    objects = np.flatnonzero(~catalogue.held_out).tolist()
    shown = sorted(objects, key=lambda one: not any(one in code for code in codes.values()))[:_MOST_OBJECTS]
    history = follow(record, named, shown)
    signs = [
        Sign(
            mark_name(sign),
            heads[sign],
            [object_name(one, catalogue) for one in some],
            dict(sorted(history.habits[sign].items())),
            *course(history.habits[sign]),
        )
        for sign, some in named.items()
    ]
    key, terms = _key(record, medium)
    detail = Detail(
        signs,
        history.stages,
        list(_strips(history, codes, shown, families, catalogue)),
        len(objects),
        effects(trial, medium) if trial else [],
        key,
        terms,
        [picture(medium, glyph) for glyph in medium.glyphs] if isinstance(medium, Font) else [],
        isinstance(medium, Stave),
    )
    summary = _summary(detail, codes, medium, catalogue, record.manifest.channels["talk"].capacity_bits)
    roomy = record.manifest.channels["talk"].capacity_bits >= np.log2(len(objects)) + _SPARE_BITS
    caveats = [*[_ROOMY] * bool(roomy and not detail.font), _GROUPING, *[_ORDER] * (len(codes) > 1)]
    return Reading(summary, caveats=caveats if signs else [], detail=detail)


def _named(codes: Mapping[str, Code], families: Families) -> tuple[dict[int, list[int]], dict[int, Picture]]:
    """For each sign, the objects that it is usually sent for; and what it looks like."""
    objects, forms = defaultdict(set), {form_number(head): head for head in families.heads}
    for code in codes.values():
        cells = np.array(list(code.values()))
        for one, form, sign in zip(code, cells, families.numbers(cells).tolist(), strict=True):
            if sign >= 0:
                objects[sign].add(one)
                forms.setdefault(sign, form)
    named = {sign: sorted(objects[sign]) for sign in sorted(objects, key=lambda sign: min(objects[sign]))}
    return named, {sign: picture(families.medium, forms[sign]) for sign in named}


def _strips(
    history: History, codes: Mapping[str, Code], shown: list[int], families: Families, catalogue: Catalogue
) -> Iterator[Strip]:
    medium, speakers = families.medium, sorted({chair for chair, _, _ in history.drawn} | set(codes))
    for one in shown:
        for chair in speakers:
            form = np.array(codes[chair][one]) if one in codes.get(chair, ()) else None
            sign = None if form is None else int(families.numbers(form[None])[0])
            drawn = (history.drawn.get((chair, one, stage)) for stage in range(len(history.stages)))
            stages = [(picture(medium, each[0]), each[1] == sign) if each else None for each in drawn]
            frozen = None if form is None else picture(medium, form)
            yield Strip(object_name(one, catalogue), chair, stages, frozen, None if sign is None else mark_name(sign))


def _key(record: Record, medium: Medium) -> tuple[dict[str, Picture], int]:
    """The most used forms that the final lexicons name, and how many they name."""
    claims = [claim for seat in record.manifest.holders.values() for claim in record.lexicon(seat) or ()]
    terms = dict.fromkeys(claim.term for claim in sorted(claims, key=usage, reverse=True))
    forms = [(term, form) for term in terms if (form := medium.form_of(term)) is not None]
    return {term_name(term): picture(medium, form) for term, form in forms[:_MOST_KEYED]}, len(forms)


def _make_up(codes: Mapping[str, Code], medium: Medium, catalogue: Catalogue) -> dict[str, float]:
    """`parts` is posdis over a form's cells, which a form with a region for each attribute brings to 1."""
    spoken = [(catalogue.objects.codes[list(code)], np.array(list(code.values()))) for code in codes.values()]
    scores = [posdis(meanings, forms.astype(int) + 1, permutations=0).value for meanings, forms in spoken]
    parts = {"parts": fmean(known)} if (known := [score for score in scores if score is not None]) else {}
    return {"ink": fmean(float(medium.percept(forms).mean()) for _, forms in spoken), **parts}


def _summary(detail: Detail, codes: Mapping[str, Code], medium: Medium, catalogue: Catalogue, bits: float) -> Summary:
    signs, shared = detail.signs, sum(sign.is_shared for sign in detail.signs)
    measures = {f"{effect.name}.success": effect.mean for effect in detail.effects}
    lines = [f"A message is one form, of at most {bits:.1f} bits."]
    if codes:
        objects = len({one for code in codes.values() for one in code})
        count = f"{counted(len(signs), 'sign')} for {objects:,} objects"
        lines.append(f"Frozen, the speakers use {count}. In training, both had settled on {shared:,} of those.")
        measures |= {"signs": float(len(signs)), "taken_up": shared / len(signs) if signs else 0.0}
        measures |= (made := _make_up(codes, medium, catalogue))
        apart = f", and their cells tell the attributes apart by {made['parts']:.2f}" if "parts" in made else ""
        lines.append(f"Their forms fill {made['ink']:.0%} of the space{apart}.")
    if len(codes) == 2 and (both := sorted(codes["a"].keys() & codes["b"].keys())):
        first, second = (medium.percept(np.array([code[one] for one in both])) for code in codes.values())
        measures["likeness"] = fmean(likeness(a[None], b[None]).item() for a, b in zip(first, second, strict=True))
        lines.append(f"Their forms for one object have a mean likeness of {measures['likeness']:z.2f}.")
    if own := [effect for effect in detail.effects if effect.name not in ("none", "random", "mute")]:
        lines.append("Success after each edit: " + ", ".join(f"{one.name} {one.mean:.2f}" for one in own) + ".")
    facts = [
        {"name": sign.name, "form": sign.picture.text, "objects": sign.objects}
        | {"led_by": sign.led_by, "taken_up_by": sign.taken_up_by}
        | {part: {chair: getattr(habit, part) for chair, habit in sign.habits.items()} for part in _OF_A_HABIT}
        for sign in signs
    ]
    return Summary(title="Signs", lines=lines, measures=measures, facts={"signs": facts})
