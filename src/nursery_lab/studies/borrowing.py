"""Gives a replication the conditions and claims of the studies that it names."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from nursery_lab.core.errors import BadInput
from nursery_lab.core.options import suggestion
from nursery_lab.studies.draft import Borrowed, Draft
from nursery_lab.studies.rules import Repeat, Rule


def borrow(draft: Draft, originals: Mapping[str, Draft]) -> Draft:
    """Every claim that the listed conditions can test is taken: none is picked."""
    borrowed: dict[str, Borrowed] = {}
    rules: list[Repeat] = []
    for given, original in originals.items():
        listed = draft.file.replicate[given]
        _check(draft, original, listed)
        if any(rule.study == original.name for rule in rules):
            raise BadInput(f"replicate names two studies called {original.name}. Rename one.")
        claims = [rule for rule in _claims(draft, original) if _needs(rule, original) <= {*listed}]
        used = {name for rule in claims for name in _needs(rule, original)}
        if not claims or used != {*listed}:
            idle = ", ".join(name for name in listed if name not in used) or "an empty list"
            on = f" on {original.file.primary}" * (draft.file.repeat == "primary")
            raise BadInput(
                f"replicate.{given}: no claim{on} can be tested with {idle:.200}. "
                "List both conditions of a comparison, and no others."
            )
        borrowed |= {_name(original, name): Borrowed(original, name) for name in listed}
        rules += (_repeat(rule, original) for rule in claims)
    conditions = {name: source.study.conditions[source.name] for name, source in borrowed.items()}
    return replace(draft, rules=tuple(rules), conditions=conditions, borrowed=borrowed)


def left_out(draft: Draft) -> Iterator[str]:
    """A sentence on the claims that are not repeated, if there are any."""
    counts = []
    for original, rules in draft.repeated():
        whole = len(list(_claims(draft, original)))
        if left := whole - len(rules):
            counts.append(f"{left:,} of {whole:,} in {original.name}")
    if counts:
        which = "on the originals' primary measures" if draft.file.repeat == "primary" else "of the originals"
        yield f"Some claims {which} are not repeated: {', '.join(counts)}."


def _check(draft: Draft, original: Draft, listed: list[str]) -> None:
    where = f"replicate names {original.name}"
    if original.file.check or original.file.stage == "replication":
        raise BadInput(f"{where}, which is a check or a replication, and has no finding of its own. Remove it.")
    if original.file.alpha != draft.file.alpha:
        raise BadInput(f"{where}, whose alpha is {original.file.alpha:g}. Give this study the same.")
    for name in listed:
        if name not in original.conditions:
            raise BadInput(f"{where}, which has no condition {name!r:.60}. {suggestion(name, original.conditions)}")


def _claims(draft: Draft, original: Draft) -> Iterator[Rule]:
    """Each as a rule about one condition."""
    for rule in original.rules:
        if draft.file.repeat == "all" or rule.measure in (None, original.file.primary):
            for name in rule.subjects(original.conditions):
                yield rule.model_copy(update={"conditions": [name], "measure": rule.measure or original.file.primary})


def _needs(claim: Rule, original: Draft) -> set[str]:
    return {*claim.subjects(()), *(name for name in original.conditions if name == claim.against)}


def _name(original: Draft, condition: str) -> str:
    return f"{original.name} {condition}"


def _repeat(claim: Rule, original: Draft) -> Repeat:
    against = _name(original, str(claim.against)) if claim.against in original.conditions else claim.against
    renamed = {"conditions": [_name(original, name) for name in claim.subjects(())], "against": against}
    return Repeat.model_validate(claim.model_dump() | renamed | {"study": original.name, "criterion": "settled_alike"})
