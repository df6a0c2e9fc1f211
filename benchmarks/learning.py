"""Plays one experiment on several seeds, and sums up what was learned and found."""

import argparse
import tempfile
from collections import Counter
from statistics import mean, median

import nursery_lab
from nursery_lab.lab.settings import parse_override

WAYS = ("a_to_b", "b_to_a")


def spread(values):
    values = list(values)
    return f"median {median(values):.2f}, from {min(values):.2f} to {max(values):.2f}"


def parts(results, finding, words):
    judgements = (getattr(result.findings[finding], way) for result in results for way in WAYS)
    return [part for judgement in judgements for part in judgement.parts if words in part.name]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    results = []
    for seed in range(1, options.seeds + 1):
        with tempfile.TemporaryDirectory() as out:
            results.append(nursery_lab.run(out=out, seed=seed, settings=dict(map(parse_override, options.set))).result)
    print("verdicts:", dict(Counter(result.verdict or result.disposition for result in results)))
    for name in results[0].findings:
        print(f"{name}:", dict(Counter(result.findings[name].status for result in results)))
    worse = [min(result.success["held_out"][way].value for way in WAYS) for result in results]
    print(f"held-out success in the worse direction: {spread(worse)}; {sum(x >= 0.85 for x in worse)} reach 0.85")
    print("mean seen success:", f"{mean(result.success['seen'][way].value for result in results for way in WAYS):.3f}")
    print("same_message:", spread(result.same_message for result in results))
    for words in ("all objects, for seen", "all objects, for held-out"):
        print(f"success among {words} targets:", spread(part.estimate for part in parts(results, "generalises", words)))
    swaps = [one for result in results for way in WAYS for one in result.forecasts[way] if one.edit == "substitute"]
    for rival in swaps[0].bits if swaps else ():
        print(f"log score with a mark replaced, {rival}: {mean(one.bits[rival] for one in swaps):.2f} bits")


if __name__ == "__main__":
    main()
