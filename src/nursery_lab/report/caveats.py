"""What a run does not show, given its track, isolation and findings."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nursery_lab.analysis.readings import Reading
from nursery_lab.analysis.result import Result, worse_success
from nursery_lab.analysis.wording import counted
from nursery_lab.report.advice import POOR, WORKING


class Caveat(NamedTuple):
    claim: str
    why: str


_SEED = Caveat("That it happens again.", "One seed is an anecdote. Another may give another code, or none.")
_TRUTH = Caveat(
    "That the record is truthful.",
    "The verifier shows that the folder is self-consistent. Its holder could have rebuilt it, or kept only the best "
    "of many runs.",
)
_PRIOR = "It may bring conventions from human data, so a code here is not a language learned from nothing."
_TRACKS = {
    "control": Caveat(
        "That anything was learned.",
        "A learner here is planted or does not learn, or the channel was spoiled. The run is no evidence of emergence.",
    ),
    "pretrained": Caveat("Emergence from scratch.", f"Each learner is pretrained, or does not say. {_PRIOR}"),
    "mixed": Caveat("Emergence from scratch.", f"One learner is pretrained, or does not say. {_PRIOR}"),
}
_INBORN = Caveat(
    "Emergence from scratch.", "A learner declares that it starts from scratch, but the untrained pair works."
)
_ONLY_ROUTE = "That the channel was the only route."
_ISOLATIONS = {
    "inline": "The learners shared one process, so each could read the other's memory or the world's answers.",
    "process": "The learners had separate processes, but could still reach the same files, network and clock.",
    "sandbox": "A sandbox does not rule out a code agreed beforehand.",
}
_ELSEWHERE = Caveat(
    "How the pair came by its code.",
    "The lab saw none of its training. It may have been taught or written by hand, and may have met the objects "
    "that the caller says were held out.",
)
_NO_ISOLATION = "There was no isolation: both functions ran in the caller's process, and could share anything."
_FEW_OBJECTS = 100


def caveats(result: Result, readings: Iterable[Reading], offered: int | None, held_out: int) -> list[Caveat]:
    """`offered`: the candidates in a scene of the test `seen`. `held_out`: the objects that training never showed."""
    isolation = _ISOLATIONS.get(result.isolation, "This version does not know that isolation.")
    isolation += " Nor does it reach inside a model server." * bool(result.models and result.isolation == "sandbox")
    if result.coupling:
        isolation = "The learners shared one host, and gradients passed from listener to speaker beside the channel."
    origin = _INBORN if result.worked_untrained else _TRACKS.get(result.track)
    if result.trained_elsewhere:
        origin, isolation = _ELSEWHERE, _NO_ISOLATION
    route = Caveat(_ONLY_ROUTE, " ".join([isolation, *result.residual_routes]))
    own = [Caveat(*caveat) for reading in readings for caveat in reading.caveats]
    found = [origin, *_of_verdict(result, offered), *_of_new_objects(result, held_out), *own, route, _TRUTH]
    return [caveat for caveat in found if caveat]


def _of_new_objects(result: Result, held_out: int) -> Iterator[Caveat]:
    success = result.success or {}
    if result.verdict not in WORKING or not (success.get("held_out") or success.get("held_out_exact")):
        return
    exact = worse_success(result, "held_out_exact")
    if exact is not None and exact < POOR and result.findings["generalises"].status == "pass":
        why = f"“Generalises” is judged in the game's scenes. Among all objects, the pair gets {exact:.2f}."
        yield Caveat("That new objects are named exactly.", why)
    if held_out < _FEW_OBJECTS:
        why = f"The held-out figures and their intervals are about {counted(held_out, 'object')}, and no others."
        yield Caveat("That other new objects would fare alike.", why)


def _of_verdict(result: Result, offered: int | None) -> list[Caveat]:
    if result.natural_language:
        return [Caveat("That a language emerged.", "The channel carried prose, in a language that was already there.")]
    if result.verdict is None:
        return [Caveat("Whether a language appeared.", "With no verdict, the figures below support neither answer.")]
    if result.verdict == "inconclusive":
        return [Caveat("Whether a language appeared.", "An inconclusive verdict is not a negative one.")]
    if result.verdict not in WORKING:
        return [Caveat("That no code can appear.", "One seed is an anecdote. Another, or more training, may differ.")]
    found = [_SEED]
    if not (result.success or {}).get("seen_exact") and offered and offered < (result.objects or 0):
        flattery = f"The test among all objects was not played, and {offered:,} are easier to tell apart."
        found.append(Caveat("That messages name objects exactly.", flattery))
    if result.findings["channel_clean"].status != "pass":
        found.append(Caveat("That the task keeps its answer hidden.", result.findings["channel_clean"].sentence))
    if (parts := result.findings["compositional"]).status != "pass":
        found.append(Caveat("That the code is compositional.", parts.sentence))
    if result.trained_elsewhere:
        return found
    if result.findings["learned"].status != "pass" and result.track != "control":
        found.append(Caveat("That training made the code.", "The pair was not shown to be better than before it."))
    if result.findings["tests_match_training"].status == "fail":
        found.append(Caveat("That this is the code of training.", "The pair behaves otherwise when it is tested."))
    if result.findings["ledger_predicts"].status != "pass":
        why = f"{result.findings['ledger_predicts'].sentence} A real code can have a false ledger."
        found.append(Caveat("That the ledgers describe the code.", why))
    return found
