"""Made-up outcomes of studies, for testing the statistics and the report without playing a run."""

import msgspec
import numpy as np

from nursery_lab.studies.outcomes import RunOutcome, StudyOutcome
from nursery_lab.studies.rules import Rule

MEASURE = "success.seen"


def runs_of(condition, values, measure=MEASURE, **fields):
    """A run for each value, on seeds from 1. A word in place of a value is a disposition; None is a missing measure."""
    for seed, value in enumerate(values, 1):
        own = {"disposition": "valid", "track": "ungrounded", "chance": 0.2, "folder": f"runs/{condition}/{seed}"}
        if isinstance(value, str):
            own |= {"disposition": value, "reason": None if value == "pending" else f"made to be {value}"}
            own |= {"folder": None, "track": None, "chance": None} if value in ("failed", "pending") else {}
        elif value is not None:
            own["measures"] = {measure: float(value)}
        yield RunOutcome(condition=condition, seed=seed, **own | fields)


def outcome_of(values, *rules, primary=MEASURE, **fields):
    """`values` holds each condition's list, as `runs_of` takes it. Each rule is a table of the study file."""
    plan = {
        "name": "trial",
        "title": "Does a wider channel help?",
        "hypothesis": "Pairs with a wider channel succeed more often.",
        "stage": "confirmatory",
        "alpha": 0.05,
        "conditions": {name: {} for name in values},
        "sealed": True,
        "runs": tuple(run for name, own in values.items() for run in runs_of(name, own, primary)),
    }
    return StudyOutcome(primary=primary, rules=tuple(Rule(**rule) for rule in rules), **plan | fields)


def learning_outcome(names, seeds, **fields):
    """With curves and verdicts. The first of several conditions is a control at chance, and the rest learn."""
    random, runs = np.random.default_rng(0), []
    luck, rounds = random.normal(0, 0.04, seeds), np.arange(50, 2001, 50)
    for index, name in enumerate(names):
        control = index == 0 and len(names) > 1
        ends = (0.2 + luck / 8 if control else 0.6 + 0.3 * index / len(names) + luck) + random.normal(0, 0.01, seeds)
        for run, end in zip(runs_of(name, ends.clip(0, 1), isolation="process"), ends, strict=True):
            curve = 0.2 + (end - 0.2) / (1 + np.exp((random.normal(600, 150) - rounds) / 120))
            verdict = "no_communication" if control else "shared_code" if end > 0.75 else "two_codes"
            more = {"track": "control" if control else "ungrounded", "folder": f"runs/{index + 1}/{run.seed}"}
            points = tuple(zip(rounds.tolist(), curve.tolist(), strict=True))
            runs.append(msgspec.structs.replace(run, curve=points, verdict=verdict, **more))
    rules = [{"test": "greater", "against": "chance", "margin": 0.1}]
    if len(names) > 1:
        at_chance = {"test": "equivalent", "against": "chance", "margin": 0.02, "conditions": [names[0]]}
        rules = [at_chance, {"test": "greater", "against": names[0], "margin": 0.1}]
    conditions = {name: {"channel.symbols": 2 + index} for index, name in enumerate(names)}
    return outcome_of({}, *rules, **{"conditions": conditions, "runs": tuple(runs)} | fields)
