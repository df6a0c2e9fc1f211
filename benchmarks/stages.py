"""Plays each of the ten stages with its oracle, a muted pair, and neural pairs on several seeds."""

import argparse
import tempfile
from statistics import mean, median

import nursery_lab

STAGES = (
    "naming", "attributes", "spatial", "place", "sequence", "unlock", "several-marks", "order", "repair", "held-out",
    "long-run", "two-architectures",
)  # fmt: skip
MUTED = {"schedule.control": "mute", "schedule.test_episodes": 4000, "schedule.probes": ["seen"]}


def played(stage, seed, settings):
    with tempfile.TemporaryDirectory() as out:
        return nursery_lab.run(stage, out=out, seed=seed, settings=settings).result


def scores(result):
    """For each direction. The held-out stage is judged on the objects that it holds out."""
    return [one.value for one in (result.success["held_out"] or result.success["seen"]).values()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stages", nargs="*", default=STAGES)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--isolation", default="auto")
    options = parser.parse_args()
    for stage in options.stages:
        common = {"isolation": options.isolation}
        oracle = min(scores(played(stage, 1, common | {"learner": {"kind": "oracle"}, "schedule.rounds": 1})))
        muted = mean(scores(played(stage, 1, common | MUTED)))
        pairs = [played(stage, seed, common) for seed in range(1, options.seeds + 1)]
        floor, worse = pairs[0].unaided, [min(scores(pair)) for pair in pairs]
        closed = sum(score >= (floor + oracle) / 2 for score in worse)
        print(
            f"{stage}: chance {pairs[0].chance:.3f}, no channel {floor:.3f}, muted {muted:.3f}, oracle "
            f"{oracle:.3f}; neural median {median(worse):.2f}, least {min(worse):.2f}; {closed} close half the gap"
        )
        verdicts = [pair.verdict or pair.disposition for pair in pairs]
        print("  verdicts:", {verdict: verdicts.count(verdict) for verdict in sorted(set(verdicts))}, flush=True)
        for finding in pairs[0].findings.keys() & {"repairs", "order_matters"}:
            print(f"  {finding} passes:", sum(pair.findings[finding].status == "pass" for pair in pairs))
        for name, reading in pairs[0].readings.items():
            for measure in reading.measures:
                values = [pair.readings[name].measures[measure] for pair in pairs]
                print(f"  {measure}: mean {mean(values):.2f}, from {min(values):.2f} to {max(values):.2f}", flush=True)


if __name__ == "__main__":
    main()
