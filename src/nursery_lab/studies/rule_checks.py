"""Refuses, before any run, a rule that names something unknown or that no run could answer."""

from nursery_lab.analysis.readings import scale_of
from nursery_lab.analysis.result import SUCCESSES
from nursery_lab.core import games
from nursery_lab.core.errors import BadInput
from nursery_lab.core.options import suggestion
from nursery_lab.runs.experiment import Experiment
from nursery_lab.runs.metrics import own_metrics
from nursery_lab.studies import measures
from nursery_lab.studies.draft import Draft
from nursery_lab.studies.papers import BY_CONDITION, Paper
from nursery_lab.studies.statistics.bounds import bounds_of

_NEEDS = {"dictionary.spoken": "all_held_out.compose", "compositionality": "all_any.swap"}


def check_rules(draft: Draft) -> None:
    _check_name(draft, f"{draft.name}: primary", draft.file.primary)
    for number, rule in enumerate(draft.rules):
        where = f"{draft.name}: rule[{number}]"
        _check_name(draft, f"{where}.measure", draft.file.primary if rule.measure is None else rule.measure)
        if isinstance(rule.against, str) and rule.against not in (known := ["chance", *draft.conditions]):
            cure = suggestion(rule.against, known)
            raise BadInput(f"{where}.against is {rule.against!r:.60}, which is no number or condition. {cure}")
        about = rule.subjects(draft.conditions)
        for name in about:
            if name not in draft.conditions:
                cure = suggestion(name, draft.conditions)
                raise BadInput(f"{where}.conditions names {name!r:.60}, which is not a condition. {cure}")
        if not about or rule.against in about or len(set(about)) < len(about):
            raise BadInput(f"{where} should be about conditions other than its `against`, each once. List them.")
        least, most = bounds_of(rule.measure or draft.file.primary, rule.bounds)
        if rule.bounds and not (rule.bounds[0] < rule.bounds[1] and least < most):
            raise BadInput(f"{where}.bounds is {rule.bounds}. Give the least and then the most, as bounds = [0, 500].")
        if rule.test == "equivalent" and not rule.margin:
            raise BadInput(f"{where} tests equivalence, which needs a margin. Say how near counts, as margin = 0.02.")
    if draft.file.paper:
        _check_paper(draft, draft.file.paper)


def _check_paper(draft: Draft, paper: Paper) -> None:
    if draft.file.needs_model:
        raise BadInput(f"{draft.name}: a study with [paper] plays all its conditions. Remove needs_model.")
    for number, result in enumerate(paper.result):
        where = f"{draft.name}: paper.result[{number}]"
        for measure in {result.measure, result.correlate or BY_CONDITION} - {BY_CONDITION}:
            _check_name(draft, where, measure)
        for name in (name for name in result.conditions if name not in draft.conditions):
            raise BadInput(
                f"{where} names {name!r:.60}, which is not a condition. {suggestion(name, draft.conditions)}"
            )
        if not {*result.rules} <= {*range(len(draft.rules))}:
            raise BadInput(f"{where}.rules is {result.rules}, but the study has {len(draft.rules)}. Count them from 0.")


def _check_name(draft: Draft, where: str, measure: str) -> None:
    if measure.startswith("metrics.") and any(draft.settings(one).values.get("metrics") for one in draft.conditions):
        return  # only the files know their names, and `check_measures` asks them
    if measure not in measures.NAMES and not (scale_of(measure) or _judges(measure)):
        raise BadInput(f"{where} is {measure!r:.60}, which is not a measure. {suggestion(measure, measures.NAMES)}")


def _judges(measure: str) -> list[str]:
    """The analyses that declare it as a finding of theirs."""
    every = games.analyses().items()
    return [name for name, (_, one) in every if measure in (f"findings.{finding}" for finding in one.findings)]


def check_measures(draft: Draft, name: str, built: Experiment) -> list[str]:
    """Refuses a rule that no run could answer, and warns of such a primary measure."""
    if draft.file.check:
        return []
    own_metrics(built)
    for number, rule in enumerate(draft.rules):
        if name in (*rule.subjects(draft.conditions), rule.against):
            measure = rule.measure or draft.file.primary
            if lack := _lack(measure, built):
                raise BadInput(f"rule[{number}] needs {measure}, but {lack}. Change the rule or the settings.")
            if rule.against == "chance" and built.world.tested.chance is None:
                raise BadInput(f"rule[{number}] is against chance, but this world states none. Give a number.")
    lack = None if draft.borrowed else _lack(draft.file.primary, built)
    return [f"{name} will have no {draft.file.primary}: {lack}."] if lack else []


def _lack(measure: str, built: Experiment) -> str | None:
    options, (family, *rest) = built.schedule.options, measure.split(".")
    if family == "training":
        return None if options.rounds else "there is no training"
    if family == "readings":
        return None if rest[0] in built.readings else f"it gets no reading of `{rest[0]}`"
    if measure not in measures.NAMES and (judges := _judges(measure)) and not {*judges} & {*built.readings}:
        return f"it gets no reading of `{judges[0]}`"
    played = {probe.name for probe in built.probes}
    if family == "metrics" and measure not in measures.NAMES:
        if (name := ".".join(rest)) not in (own := own_metrics(built)):
            return f"no metric is called {name!r:.60} (its files define {', '.join(own) or 'none'})"
        return None if options.rounds or "seen" in played else "there is no training, and no test `seen`"
    if built.schedule.plain_tests and family != "findings" and not measure.startswith("success."):
        return "this world has no catalogue"
    needed = SUCCESSES[rest[0]] if family == "success" else _NEEDS.get(measure, "seen")
    if family not in ("findings", "verdict") and needed not in played:
        return f"the test `{needed}` is not played"
    near = {name.partition(".")[2] or "speaking" for name in played if name.startswith("near")}
    if family == "forecast" and rest[0] not in near:
        return "no test `near_0` is played" if rest[0] == "speaking" else f"no test with the edit `{rest[0]}` is played"
    if family == "forecast" and rest[-1] == "dictionary" and not played & {"all_held_out.compose", "all_any.swap"}:
        return "the lab commits no dictionary without the test `all_held_out.compose`"
    ways = built.schedule.test_lanes(1, own_speaker=False)
    if (measure == "same_message" or measure.endswith(".b_to_a")) and len(ways) < 2:
        return "the roles do not reverse"
    return None
