"""Speaker consistency, after Jaques et al. 2019, with the meaning in place of the speaker's action."""

from nursery_lab.core.arrays import Array
from nursery_lab.metrics.information import entropy, labels, mutual_information_bits
from nursery_lab.metrics.language import check_language, why_no_language
from nursery_lab.metrics.score import PERMUTATIONS, Score, permutation_null


def speaker_consistency(meanings: Array, messages: Array, *, permutations: int = PERMUTATIONS, seed: int = 0) -> Score:
    """The mean of 1 - H(message | meaning) / H(message) and 1 - H(meaning | message) / H(meaning).

    It is 1 when whole meanings and whole messages pair off one to one. Dividing by the observed entropies,
    not the greatest possible ones, keeps a speaker that nearly always says one thing from scoring well.
    meanings: (rows, attributes) integers. messages: (rows, length) integers, -1 for no mark.
    """
    check_language(meanings, messages)
    if reason := why_no_language(meanings, messages):
        return Score(None, reason)
    meant, said = labels(meanings), labels(messages)
    if meant.max() + 1 == len(meant):
        return Score(None, "no meaning recurs, so the speaker had no chance to contradict itself")
    scale = (1 / entropy(meant) + 1 / entropy(said)) / 2

    def score(sent: Array) -> float:
        return min(round(scale * mutual_information_bits(meant, sent), 12), 1.0)

    value = score(said)
    null = permutation_null(
        value, lambda rng: score(rng.permutation(said)), permutations=permutations, seed=seed, steps=8 * len(said)
    )
    return Score(value, null=null)
