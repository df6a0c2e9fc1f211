"""Does the receiver ask, and does the sender answer? That the back-channel helps shows neither."""

from statistics import fmean

import numpy as np

from nursery_lab import Interactions
from nursery_lab.toolkit import (
    Array,
    Arrays,
    Estimate,
    Reading,
    Record,
    Summary,
    Trial,
    by_direction,
    clustered_mean,
    judged,
    labels,
    target_of,
)

_TURNS = ("first", "reply", "answer")
_WORDS = {
    "doubt": "how well its reply tells an ambiguous scene from a clear one",
    "question": "how well its reply tells which attribute it lacks",
    "answer": "how much more often another reply brings another answer",
}


def read(record: Record, trial: Trial | None) -> Reading | None:
    if trial is None or not {"ambiguous", "clear"} <= trial.probes.keys():
        return None
    ways = {way: _skills(record, trial, way) for way in trial.probes["ambiguous"]}
    judgements = {}
    for way, skills in ways.items():
        episodes = len(trial.probes["ambiguous"][way])
        parts = [trial.test(_WORDS[name], skill, trial.thresholds.gain, episodes) for name, skill in skills.items()]
        passed = "The receiver asks for what it lacks, and the sender's answer depends on the question"
        judgements[way] = judged(parts, passed, "No question is asked and answered")
    known = {name: [skill.value for skills in ways.values() if (skill := skills[name])] for name in _WORDS}
    measures = {name: fmean(values) for name, values in known.items() if values}
    lines = [f"{_WORDS[name].capitalize()}: {value:z.2f}, where 0 is not at all." for name, value in measures.items()]
    return Reading(Summary(title="Asking", lines=lines, measures=measures), {"asks": by_direction(judgements)})


def _skills(record: Record, trial: Trial, way: str) -> dict[str, Estimate | None]:
    def turns(test: str) -> Arrays:
        lanes = Interactions.of(record).select(test=test, direction=way)
        codes = trial.catalogue.objects.codes[lanes.scene["candidates"]]
        said = lanes.column(lambda lane: {name: lane.heard(step) for step, name in enumerate(_TURNS)})
        return said | {"target": target_of(lanes.scene), "lacking": (codes[:, 0] != codes[:, 1]).argmax(1)}

    unclear, clear = turns("ambiguous"), turns("clear")
    both = {name: np.concatenate([unclear[name], clear[name]]) for name in ("first", "reply")}
    in_doubt = np.arange(len(both["first"])) < len(unclear["first"])
    return {
        "doubt": _told(both["first"], both["reply"], in_doubt.astype(int)),
        "question": _told(unclear["first"], unclear["reply"], unclear["lacking"]),
        "answer": _heeded(*(np.concatenate([unclear[name], clear[name]]) for name in ("target", "reply", "answer"))),
    }


def _told(first: Array, reply: Array, truth: Array) -> Estimate:
    """What the reply adds to the first message in guessing `truth`, as a share of what that leaves to gain.

    Each half of the episodes is guessed from a table of the other. An echo of the first message adds nothing.
    """
    half, kinds = np.arange(len(truth)) % 2, max(int(truth.max()) + 1, 2)

    def hits(*cues: Array) -> Array:
        keys = labels(np.column_stack(cues))
        counts = np.zeros((2, keys.max() + 1, kinds))
        np.add.at(counts, (half, keys, truth), 1)
        scores = counts[1 - half, keys]
        best = scores == scores.max(1, keepdims=True)
        return np.asarray(best[np.arange(len(truth)), truth] / best.sum(1))

    unaided = hits(first)
    return clustered_mean((hits(first, reply) - unaided) / max(1 - unaided.mean(), 1 / kinds), np.arange(len(truth)))


def _heeded(targets: Array, reply: Array, answer: Array) -> Estimate | None:
    """Over pairs of episodes with one target. The sender sees nothing else, so only the reply can change its answer."""
    order = np.argsort(targets, kind="stable")
    one, other = order[:-1], order[1:]
    one, other = (rows[targets[one] == targets[other]] for rows in (one, other))
    if not len(one):
        return None
    asked, changed = ((rows[one] != rows[other]).any(1) for rows in (reply, answer))
    if not asked.any():
        return Estimate(0.0, 0.0, 0.0)
    wavering = changed[~asked].mean() if not asked.all() else 0.0
    return clustered_mean(changed[asked] - wavering, targets[one][asked])
