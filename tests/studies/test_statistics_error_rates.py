"""Seeded simulations of whole studies. Each bound on a rate allows three standard errors of the simulation."""

import math

import numpy as np
import pytest
from outcome_rig import MEASURE, outcome_of

from nursery_lab.studies.statistics.summary import summarise

TRIALS = 500


def rate(happens, trials=TRIALS):
    random = np.random.default_rng(1)
    return np.mean([happens(random) for _ in range(trials)])


def slack(share, trials=TRIALS):
    return 3 * math.sqrt(share * (1 - share) / trials)


@pytest.mark.parametrize(
    ("test", "truth"), [("greater", 0.05), ("less", -0.05), ("differs", 0.05), ("equivalent", 0.05)]
)
def test_a_claim_that_is_barely_false_is_seldom_supported(test, truth):
    def supported(random):
        luck = random.normal(0.5, 0.1, 8)
        values = {"a": luck + random.normal(truth, 0.02, 8), "b": luck}
        return summarise(outcome_of(values, {"test": test, "against": "b", "margin": 0.05})).decision == "supported"

    assert 0.005 < rate(supported) <= 0.05 + slack(0.05)


@pytest.mark.parametrize("status", ["supported", "contradicted"])
def test_six_claims_together_err_no_more_than_one(status):
    def errs(random):
        values = {name: random.normal(0.2, 0.02, 6) for name in "abcdef"}
        claims = summarise(outcome_of(values, {"test": "greater", "against": "chance"})).claims
        return any(claim.status == status for claim in claims)

    assert 0.005 < rate(errs, 200) <= 0.05 + slack(0.05, 200)


def test_a_share_near_its_ceiling_is_seldom_overstated():
    def supported(random):
        outcome = outcome_of({"a": random.random(30) < 0.9}, {"test": "greater", "against": 0.9}, primary="findings.x")
        return summarise(outcome).decision == "supported"

    assert 0.005 < rate(supported) <= 0.05 + slack(0.05)


def test_aborting_the_worst_seeds_buys_no_support():
    def supported(random, hide):
        values = np.sort(random.normal(0.5, 0.1, 20))[3:]
        planned = [*values] if hide else [*values, *["aborted"] * 3]
        return summarise(outcome_of({"a": planned}, {"test": "greater", "against": 0.5})).decision == "supported"

    assert rate(lambda random: supported(random, hide=True), 200) > 0.25
    assert rate(lambda random: supported(random, hide=False), 200) <= 0.05


def test_a_means_interval_covers_the_truth():
    def covers(random):
        mean = summarise(outcome_of({"a": random.normal(0.5, 0.1, 4)})).conditions["a"].measures[MEASURE]
        return mean.low <= 0.5 <= mean.high

    assert rate(covers) == pytest.approx(0.95, abs=slack(0.95))


@pytest.mark.parametrize(
    ("rule", "truth", "basis"),
    [
        ({"test": "greater", "against": 0.5, "margin": 0.01}, 0.53, "observed_effect"),
        ({"test": "equivalent", "against": 0.5, "margin": 0.02}, 0.5, "stated_margin"),
    ],
)
def test_the_seeds_said_to_be_needed_give_that_power(rule, truth, basis):
    pilot = truth + 0.03 * np.array([-1, 0, 1])
    needed = summarise(outcome_of({"a": pilot}, rule)).claims[0].seeds_needed

    def supported(random):
        return summarise(outcome_of({"a": random.normal(truth, 0.03, needed.power_80)}, rule)).decision == "supported"

    assert (needed.basis, needed.power_80 < needed.power_90) == (basis, True)
    assert rate(supported) == pytest.approx(0.81, abs=slack(0.8))
