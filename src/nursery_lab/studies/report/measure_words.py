"""A measure's name, as a reader who has not seen the manual would say it."""

from nursery_lab.report.text import words

_WHOLE = {
    "same_message": "share of objects with one message from both",
    "dictionary.explained": "share of values that the dictionary reads",
    "dictionary.spoken": "exact success of the dictionary, spoken",
    "compositionality": "success kept when a part is swapped",
    "training.mean": "success over all of training",
    "training.final": "success at the end of training",
    "training.stuck": "stuck in training (1 if so)",
}
_POOLS = {
    "seen": "success on seen objects",
    "held_out": "success on held-out objects",
    "seen_exact": "exact success on seen objects",
    "held_out_exact": "exact success on held-out objects",
}
_WAYS = {"a_to_b": ", A to B", "b_to_a": ", B to A"}


def in_words(measure: str) -> str:
    """One that a game or a user named keeps their words."""
    match measure.split("."):
        case ["success", pool, *way] if pool in _POOLS:
            return _POOLS[pool] + _WAYS.get("".join(way), "")
        case ["findings", name]:
            return f"{words(name)} (1 if it passed)"
        case ["verdict", name]:
            return f"{words(name)} (1 if that was the verdict)"
        case ["metrics", *name]:
            return words(".".join(name))
        case ["readings", reading, *name]:
            return f"{words(reading)}: {words(' '.join(name))}"
        case ["forecast", edit, "accuracy"]:
            return f"the ledger's right forecasts ({edit})"
        case ["forecast", edit, "bits", whose]:
            return f"log score of {words(whose)}, in bits ({edit})"
        case ["forecast", edit, "gain_over", rival]:
            return f"the ledger's gain over {words(rival)}, in bits ({edit})"
    return _WHOLE.get(measure, measure)
