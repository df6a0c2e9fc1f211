"""Holds a world's scenes against its catalogue, and against what each test asks for."""

from collections.abc import Iterator, Sequence

import numpy as np

from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.objects import Catalogue, offered_objects
from nursery_lab.core.world import MOST_CANDIDATES, Deal, World
from nursery_lab.selfcheck.conformance.results import Breach
from nursery_lab.selfcheck.conformance.walking import Walk, Walker

_EPISODES = 500


def check_catalogue(walker: Walker, rng: np.random.Generator) -> None:
    world = walker.world
    for flaw in _flaws_of_tables(world):
        raise Breach(flaw)
    for flaw in dishonoured(world, Deal(), [walker.walk(_EPISODES, rng)]):
        raise Breach(f"In training, {flaw}.")


def _flaws_of_tables(world: World) -> Iterator[str]:
    if not isinstance(catalogue := world.catalogue, Catalogue):
        yield "Its catalogue is not a Catalogue. Make one, or leave it None."
        return
    sizes, codes = [len(one.values) for one in catalogue.objects.attributes], catalogue.objects.codes
    if codes.dtype.kind not in "iu" or codes.shape[1:] != (len(sizes),) or ((codes < 0) | (codes >= sizes)).any():
        yield "The catalogue's codes do not fit its attributes. Give each object an index into each one's values."
    if catalogue.lens is None and len(np.unique(codes, axis=0)) < len(codes):
        yield "Two of the catalogue's objects have the same codes. List each object once."
    pairs = [[index, value] for index, size in enumerate(sizes) for value in range(size)]
    if sorted(catalogue.features.tolist()) != pairs:
        yield "The catalogue's features do not fit its attributes. List each (attribute, value) once, by number."
    if catalogue.held_out.dtype != bool or catalogue.held_out.shape != (len(codes),):
        yield "The catalogue's held_out does not fit its objects. Give one boolean for each."
    if not world.talk.steps:
        yield "With a catalogue, one role must speak on the main channel to another, which then acts. Add these steps."


def dishonoured(world: World, deal: Deal, walks: Sequence[Walk]) -> Iterator[str]:
    """What is wrong with rounds that were dealt for `deal`, and the cure. Only the first can be relied on."""
    if (catalogue := world.catalogue) is None:
        return
    targets = []
    for walk in walks:
        yield from _malformed(catalogue, walk.scene)
        candidates, place = offered_objects(walk.scene, len(catalogue.held_out)), walk.scene["target"]
        targets.append(candidates[np.arange(walk.episodes), place])
        yield from _outside_the_pool(catalogue, deal, walk.scene, targets[-1])
        yield from _misjudged(walk)
        yield from _misshown(world, catalogue, walk, targets[-1])
        if deal.even and np.ptp(np.unique(targets[-1], return_counts=True)[1]) > 1:
            yield "some objects are the target more often than others. Where wanted.even is set, deal them in turn"
        if deal.repeats > 1:
            yield from _unrepeated(deal.repeats, walk.scene.get("candidates", candidates[:, :1]), place)
        if deal.vary is not None:
            yield from _unvaried(catalogue, deal.vary, walk.scene, targets[-1])
        wanted = min(len(catalogue.held_out), MOST_CANDIDATES)
        if deal.everything and "candidates" in walk.scene and len(np.unique(candidates[0])) != wanted:
            yield f"not all {wanted} objects are candidates. Honour wanted.everything"
    if deal.targets and (count := len(np.unique(np.concatenate(targets)))) > deal.targets:
        yield f"{count} objects were targets. Take them from the same wanted.targets ({deal.targets}) in every round"


def _malformed(catalogue: Catalogue, scene: Arrays) -> Iterator[str]:
    if "target" not in scene:
        yield "the scene has no target, which a catalogue requires. Give the target's place among the candidates"
    candidates = offered_objects(scene, len(catalogue.held_out))
    if candidates.ndim != 2 or not _are_below(scene.get("candidates", candidates[0]), len(catalogue.held_out)):
        yield "the scene's candidates are not (episodes, candidates) numbers of objects. Give rows of the catalogue"
    if scene["target"].ndim != 1 or not _are_below(scene["target"], candidates.shape[1]):
        yield "the scene's target is not a place among its candidates. Give the place, and not the object's number"


def _are_below(numbers: Array, limit: int) -> bool:
    return numbers.dtype.kind in "iu" and int(numbers.min()) >= 0 and int(numbers.max()) < limit


def _outside_the_pool(catalogue: Catalogue, deal: Deal, scene: Arrays, targets: Array) -> Iterator[str]:
    free = deal.everything or deal.vary is not None or deal.only or "candidates" not in scene
    held = catalogue.held_out[targets if free else scene["candidates"]]
    if deal.pool != "any" and (held != (deal.pool == "held_out")).any():
        yield f"objects from outside the pool {deal.pool!r} were dealt. Honour wanted.pool"


def _misjudged(walk: Walk) -> Iterator[str]:
    pick = walk.moves[next(iter(walk.choices))] if len(walk.choices) == 1 else walk.outcome.get("pick")
    if pick is None:
        yield "several steps act, but the outcome has no pick. Return the place that they amount to from settle"
    right = np.asarray(pick == walk.scene["target"])
    won = walk.outcome.get("success", right).astype(bool)
    if (won & ~right).any() or (len(walk.choices) == 1 and (right & ~won).any()):
        yield "success is not the same as picking the scene's target, which the findings assume. Make the two agree"


def _misshown(world: World, catalogue: Catalogue, walk: Walk, targets: Array) -> Iterator[str]:
    """Features in another order would put wrong words on every ledger. Other views cannot be judged."""
    shown = walk.observations[world.talk.steps[0]].get(world.views[0] or "")
    due = catalogue.features_of(catalogue.objects.codes[targets])
    if shown is None or catalogue.lens is not None or shown.shape != due.shape or not np.isin(shown, (0, 1)).all():
        return
    if (shown != due).any():
        yield "the sender's target is not the catalogue's features of it. Show rows of catalogue.feature_table()"


def _unrepeated(repeats: int, candidates: Array, place: Array) -> Iterator[str]:
    groups, places = candidates.reshape(-1, repeats, candidates.shape[1]), place.reshape(-1, repeats)
    if (groups != groups[:, :1]).any() or (places == places[:, :1]).all():
        yield f"each {repeats} episodes in a row should share candidates, and differ in target. Honour wanted.repeats"


def _unvaried(catalogue: Catalogue, attribute: int, scene: Arrays, targets: Array) -> Iterator[str]:
    if not {"candidates", "vary", "values"} <= scene.keys() or (scene["vary"] != attribute).any():
        yield f"the scene should hold candidates, vary ({attribute}) and values. Honour wanted.vary"
    codes, own = catalogue.candidate_codes(scene), catalogue.objects.codes[targets]
    others_differ = np.delete(codes != own[:, None], attribute, axis=2).any()
    values_recur = (np.diff(np.sort(scene["values"].astype(int), axis=1), axis=1) == 0).any()
    if others_differ or values_recur or (codes[np.arange(len(own)), scene["target"]] != own).any():
        yield f"the candidates should be the target with different values of attribute {attribute}. Honour wanted.vary"
