"""What kind of code it is: `generalises`, `shared` and `compositional`."""

import numpy as np

from nursery_lab.analysis.codes import agreement, usual_messages
from nursery_lab.analysis.directions import DIRECTIONS, listener_of
from nursery_lab.analysis.episodes import Episodes
from nursery_lab.analysis.judging import UNPLAYED, Finding, Judgement, Part, finding, judged, not_run, shown
from nursery_lab.analysis.trial import Trial, missing, success
from nursery_lab.metrics.intervals import Estimate, clustered_share
from nursery_lab.records import probes as names


def generalises(trial: Trial, way: str) -> Judgement:
    held_out = trial.get(way, names.HELD_OUT)
    if held_out is None:
        return Judgement(status="not_run", sentence="No objects were held out.")
    parts = [_kept_gain(trial, "the share of the gain kept on held-out objects", held_out, way)]
    # Random distractors flatter: one right attribute is often enough to tell them apart.
    harder = {
        names.near(n): f"neighbours that differ in {a.name}" for n, a in enumerate(trial.catalogue.objects.attributes)
    }
    harder |= {names.ALL_SEEN: "all objects, for seen targets", names.ALL_HELD_OUT: "all objects, for held-out targets"}
    for scenes, words in harder.items():
        if episodes := trial.get(way, scenes):
            parts.append(shown(f"success among {words}", success(episodes), len(episodes)))
    return judged(parts, "The code works for objects that training never showed", "The code does not carry over")


def _kept_gain(trial: Trial, name: str, episodes: Episodes, way: str) -> Part:
    """A gain over chance, as a share of the direction's gain on seen objects. Each bound takes the worst of both."""
    seen = trial.get(way, names.SEEN)
    assert seen
    new, old, chance = success(episodes), success(seen), trial.chance
    kept = None
    if old.low - chance >= trial.thresholds.gain:  # otherwise there is no gain to keep
        ends = [(top - chance) / (bottom - chance) for top in (new.low, new.high) for bottom in (old.low, old.high)]
        kept = Estimate((new.value - chance) / (old.value - chance), min(ends), max(ends))
    return trial.test(name, kept, trial.thresholds.kept_gain, min(len(episodes), len(seen)))


def shared(trial: Trial) -> Finding:
    both = [episodes for way in DIRECTIONS if (episodes := trial.get(way, names.SEEN))]
    own = {way: trial.get(f"{listener_of(way)}_to_{listener_of(way)}", names.OWN_SPEAKER) for way in DIRECTIONS}
    if len(both) < 2 or not any(own.values()):
        return not_run("It needs tests in which the roles reverse.")
    same = agreement(*map(usual_messages, both))
    objects = both[0].object[np.isin(both[0].object, list(same))]
    share = clustered_share(np.array([same[one] for one in objects.tolist()]), objects) if len(objects) else None
    parts = [trial.test("the share of objects with one message", share, trial.thresholds.same_message, len(objects))]
    for way, episodes in own.items():
        name = f"the share of its gain that {listener_of(way).upper()} keeps on its own messages"
        parts.append(_kept_gain(trial, name, episodes, way) if episodes else missing(name))
    return finding(judged(parts, "Both directions use one code", "The two directions do not use one code"))


def compositional(trial: Trial, way: str) -> Judgement:
    swapped, attributes = trial.get(way, names.ALL_ANY, "substitute"), trial.catalogue.objects.attributes
    if len(attributes) < 2:
        return Judgement(status="not_run", sentence="Objects with one attribute have no parts to combine.")
    if trial.medium:
        return Judgement(status="not_run", sentence="A sign is read whole: the lab knows no parts of it to swap.")
    if swapped is None:
        return UNPLAYED
    parts = [_hybrid(trial, swapped, index) for index in range(len(attributes))]
    name, unseen = "held-out success among all objects", trial.get(way, names.ALL_HELD_OUT)
    parts.append(
        trial.test(name, success(unseen), trial.thresholds.unseen, len(unseen))
        if unseen
        else missing(f"{name} (it needs world.held_out above 0)")
    )
    return judged(
        parts, "Each attribute has a part of the message to itself", "Parts of a message do not stand for attributes"
    )


def _hybrid(trial: Trial, swapped: Episodes, attribute: int) -> Part:
    """At the position that suits it best: how often a donor's mark brings exactly the donor's value, and no more."""
    codes = trial.catalogue.objects.codes
    hybrids = codes[swapped.object]
    borrowed = codes[swapped.edit["donor_object"], attribute]
    differs = hybrids[:, attribute] != borrowed
    hybrids[:, attribute] = borrowed
    numbers = {row.tobytes(): number for number, row in enumerate(codes)}
    hybrid = np.array([numbers.get(row.tobytes(), -2) for row in hybrids])
    possible = differs & (swapped.scene["candidates"] == hybrid[:, None]).any(1)
    hits = (codes[swapped.objects_at(swapped.action)] == hybrids).all(1) & (swapped.action >= 0)
    words = trial.catalogue.objects.attributes[attribute].name
    tries = []
    for position in range(swapped.sent.shape[1]):
        rows = possible & (swapped.edit["position"] == position)
        share = clustered_share(hits[rows], swapped.object[rows]) if rows.any() else None
        name = f"the rate at which mark {position + 1} swaps just the {words}"
        tries.append(trial.test(name, share, trial.thresholds.hybrid, int(rows.sum())))
    return max(tries, key=lambda part: (("fail", "inconclusive", "pass").index(part.status), part.estimate or 0))
