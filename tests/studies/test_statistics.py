import json

import msgspec
import numpy as np
import pytest
from outcome_rig import MEASURE, outcome_of, runs_of

from nursery_lab.studies.outcomes import CheckRow
from nursery_lab.studies.statistics.curves import band
from nursery_lab.studies.statistics.samples import samples_of
from nursery_lab.studies.statistics.summary import summarise

ABOVE_CHANCE = {"test": "greater", "against": "chance"}
AT_CHANCE = {"test": "equivalent", "against": "chance", "margin": 0.02, "of": "median"}
LISTENING = "findings.listening"


def around(mean, seeds=20, spread=0.01):
    return list(mean + spread * np.linspace(-1, 1, seeds))


def claim_of(values, rule, **fields):
    (claim,) = summarise(outcome_of(values, rule, **fields)).claims
    return claim


def test_a_paired_median_matches_the_sign_test_on_students_sleep_data():
    # Nine differences are negative and one is a tie, which counts against: 2 x 11 / 1024.
    first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
    second = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
    rule = {"test": "differs", "against": "b", "of": "median"}
    outcome = outcome_of({"a": first, "b": second}, rule, primary="hours")
    shuffled = msgspec.structs.replace(outcome, runs=outcome.runs[9::-1] + outcome.runs[10:])
    (claim,) = summarise(shuffled).claims
    assert (claim.difference, claim.low, claim.high, claim.p) == pytest.approx((-1.3, -2.4, -0.8, 22 / 1024))
    assert claim.effect.value == pytest.approx(-4.0621 / 10**0.5, abs=1e-4)  # R's paired t, over the root of n
    assert (claim.status, claim.method, claim.seeds_needed.basis) == ("supported", "sign", "observed_effect")


@pytest.mark.parametrize(("line", "status"), [(0.6, "supported"), (0.95, "inconclusive")])
def test_ten_perfect_seeds_leave_room_for_rare_failures(line, status):
    claim = claim_of({"a": [1.0] * 10}, {"test": "greater", "against": line})
    assert (claim.status, claim.p, claim.high) == (status, pytest.approx(line**10), pytest.approx(1 - line))


def test_the_mean_of_a_measure_without_bounds_is_settled_only_with_some_that_hold():
    def claim(**more):
        return claim_of({"a": around(40)}, {"test": "less", "against": 90} | more, primary="metrics.revision_rate")

    assert (claim().status, claim().high, "no known bound above" in claim().notes[0]) == ("inconclusive", None, True)
    assert claim(of="median").status == claim(bounds=[0, 100]).status == "supported"
    assert claim(bounds=[0, 30]).status == "inconclusive"


def test_a_study_registered_with_t_tests_is_judged_again_and_says_what_they_gave():
    outcome = outcome_of({"a": around(0.97, 10)}, {"test": "greater", "against": 0.95})
    summary = summarise(msgspec.structs.replace(outcome, logged_for_t=outcome.runs))
    assert (summary.decision, summary.registered.decision) == ("inconclusive", "supported")
    assert summary.sentence.endswith("The registered method gave: supported.")
    assert summarise(outcome).registered is None


@pytest.mark.parametrize(("of", "seeds"), [("mean", 200), ("median", 20)])
@pytest.mark.parametrize(
    ("test", "margin", "mean", "status"),
    [
        ("greater", 0.1, 0.7, "supported"),
        ("greater", 0.1, 0.6, "inconclusive"),
        ("greater", 0.1, 0.55, "contradicted"),
        ("less", 0.1, 0.3, "supported"),
        ("less", 0.1, 0.45, "contradicted"),
        ("differs", 0.1, 0.3, "supported"),
        ("differs", 0.1, 0.52, "contradicted"),
        ("differs", 0.0, 0.5, "inconclusive"),
        ("equivalent", 0.1, 0.52, "supported"),
        ("equivalent", 0.1, 0.6, "inconclusive"),
        ("equivalent", 0.1, 0.3, "contradicted"),
        ("equivalent", 0.0, 0.5, "inconclusive"),
    ],
)
def test_each_test_heeds_its_side_and_its_margin(test, margin, mean, status, of, seeds):
    summary = summarise(
        outcome_of({"a": around(mean, seeds)}, {"test": test, "against": 0.5, "margin": margin, "of": of})
    )
    assert summary.claims[0].status == status
    assert summary.decision == status.replace("contradicted", "not_supported")


def test_noise_around_chance_is_not_equivalence():
    assert claim_of({"a": around(0.2, 6, spread=0.15)}, AT_CHANCE).status == "inconclusive"
    assert claim_of({"a": around(0.2, 6)}, AT_CHANCE).status == "supported"


def test_chance_is_each_runs_own():
    runs = (*runs_of("two", around(0.5), chance=0.5), *runs_of("five", around(0.5), chance=0.2))
    claims = summarise(outcome_of({"two": [], "five": []}, AT_CHANCE, runs=runs)).claims
    assert [claim.status for claim in claims] == ["supported", "contradicted"]


def test_holms_correction_runs_across_rules():
    values, rule = {"a": around(0.237), "b": around(0.2)}, ABOVE_CHANCE | {"conditions": ["a"]}
    alone = claim_of(values, rule)
    together = summarise(outcome_of(values, rule, *[ABOVE_CHANCE | {"conditions": ["b"]}] * 2)).claims[0]
    assert (alone.status, together.status) == ("supported", "inconclusive")
    assert together.p_adjusted == pytest.approx(3 * alone.p)


@pytest.mark.parametrize(("seeds", "status"), [(2, "inconclusive"), (4, "inconclusive"), (5, "supported")])
def test_a_median_needs_five_seeds(seeds, status):
    claim = claim_of({"oracle": [1.0] * seeds}, {"test": "greater", "against": 0.99, "of": "median"})
    assert (claim.status, claim.method, claim.p, claim.effect) == (status, "sign", pytest.approx(0.5**seeds), None)
    assert claim.statement == "on the median seed, success.seen in oracle is above 0.99"


def test_yes_on_every_seed_is_not_certainty():
    summary = summarise(outcome_of({"a": [1] * 20}, {"test": "greater", "against": 0.99}, primary=LISTENING))
    mean = summary.conditions["a"].measures[LISTENING]
    assert (mean.method, mean.low, mean.high) == ("binomial", pytest.approx(0.025 ** (1 / 20)), 1)
    assert (summary.decision, summary.claims[0].p) == ("inconclusive", pytest.approx(0.99**20))


@pytest.mark.parametrize(("primary", "method"), [(LISTENING, "paired_exact"), (MEASURE, "gaffke")])
def test_the_method_goes_by_the_measure_and_not_by_the_values_seen(primary, method):
    claim = claim_of({"a": [1] * 9 + [0], "b": [0] * 10}, {"test": "greater", "against": "b"}, primary=primary)
    assert (claim.method, claim.status, claim.difference) == (method, "supported", 0.9)


@pytest.mark.parametrize("values", [[None, None], [float("nan"), float("inf")], ["failed", "aborted"]])
@pytest.mark.parametrize("primary", [MEASURE, LISTENING])
def test_without_a_value_nothing_is_settled(values, primary):
    summary = summarise(outcome_of({"a": values}, ABOVE_CHANCE, primary=primary))
    assert (summary.decision, summary.claims[0].method, summary.claims[0].low) == ("inconclusive", "none", None)
    assert json.loads(msgspec.json.encode(summary))["conditions"]["a"]["planned"] == len(values)


def test_runs_that_are_not_valid_are_listed_and_reach_no_estimate():
    *valid, invalid = runs_of("a", [*around(0.9), "invalid"])
    runs = (*valid, msgspec.structs.replace(invalid, measures={MEASURE: 0.0}))
    summary = summarise(outcome_of({"a": []}, ABOVE_CHANCE, runs=runs))
    condition = summary.conditions["a"]
    assert condition.measures[MEASURE].mean == pytest.approx(0.9)
    assert [(run.seed, run.reason) for run in condition.left_out] == [(21, "made to be invalid")]
    assert (condition.counted, condition.dispositions) == (20, {"invalid": 1, "valid": 20})
    assert summary.decision == "supported"
    assert "1 of 21 runs was left out (1 invalid); the decision holds" in summary.sentence


def test_a_study_that_lost_nothing_speaks_of_no_loss():
    summary = summarise(outcome_of({"a": around(0.9)}, ABOVE_CHANCE))
    assert summary.sentence == "The hypothesis is supported: the seeds bear out its one claim."


@pytest.mark.parametrize("loss", ["aborted", "failed", "unfinished", None])
@pytest.mark.parametrize(
    ("values", "rule"),
    [
        ([0.2] * 13 + [0.3] * 5, AT_CHANCE),
        ([1.0] * 20, {"test": "greater", "against": 0.85}),
        (around(0.1), {"test": "greater", "against": 0.24}),
    ],
)
def test_a_loss_that_could_have_changed_the_decision_leaves_it_open(values, rule, loss):
    assert summarise(outcome_of({"a": values}, rule)).decision != "inconclusive"
    summary = summarise(outcome_of({"a": [*values, loss]}, rule))
    assert (summary.decision, summary.claims[0].fragile, summary.claims[0].lost) == (
        "inconclusive",
        True,
        (len(values) + 1,),
    )
    assert "could have overturned" in summary.sentence


def test_a_lost_seed_of_a_measure_without_bounds_costs_a_median_one_seed():
    values, rule = {"a": [*around(0.9), "aborted"]}, {"test": "greater", "against": 0.2}
    assert claim_of(values, rule).status == "supported"
    assert claim_of(values, rule, primary="entropy_bits").status == "inconclusive"
    assert claim_of(values, rule | {"of": "median"}, primary="entropy_bits").status == "supported"


@pytest.mark.parametrize("measure", ["forecast.mask.gain_over.chance", "metrics.rounds_to_convention"])
def test_values_between_zero_and_one_do_not_make_a_measure_a_share(measure):
    assert claim_of({"a": around(0.1)}, {"test": "less", "against": 0.9}, primary=measure).status == "inconclusive"


def test_extremes_on_opposite_sides_do_not_pass_for_a_difference():
    values = {"a": [1] * 8 + ["aborted"] * 60}
    assert claim_of(values, {"test": "differs", "against": 0.5}, primary=LISTENING).fragile


def test_a_lost_seed_breaks_its_pair_and_shifts_no_other():
    luck = np.random.default_rng(0).uniform(0, 0.3, 20)
    control = ["failed", *luck[1:]]
    claim = claim_of({"a": luck + 0.6, "b": control}, {"test": "greater", "against": "b"})
    assert (claim.seeds, claim.lost, claim.method, claim.difference) == (19, (1,), "gaffke", pytest.approx(0.6))


def test_seeds_planned_for_one_side_only_are_not_losses():
    claim = claim_of({"a": around(0.9, 12), "b": around(0.2, 10)}, {"test": "greater", "against": "b"})
    assert (claim.seeds, claim.lost, claim.status) == (10, (), "supported")
    assert "2 seeds planned for only one" in claim.notes[0]


def test_tracks_are_never_pooled():
    stray = msgspec.structs.replace(next(runs_of("a", [0.0], track="pretrained")), seed=99)
    runs = (*runs_of("a", around(0.9)), stray, *runs_of("b", around(0.2, spread=0.02), track="control"))
    summary = summarise(outcome_of({"a": [], "b": []}, {"test": "greater", "against": "b"}, runs=runs))
    condition = summary.conditions["a"]
    assert (condition.track, condition.measures[MEASURE].mean) == ("ungrounded", pytest.approx(0.9))
    assert "pretrained" in condition.left_out[0].reason
    assert "A comparison with a control: from scratch against control." in summary.claims[0].notes


@pytest.mark.parametrize(("last", "sealed"), [("pending", False), ("pending", True), (0.9, False)])
def test_an_unfinished_study_settles_nothing(last, sealed):
    summary = summarise(outcome_of({"a": [*around(0.9), last]}, ABOVE_CHANCE, sealed=sealed))
    assert (summary.decision, summary.claims[0].status) == (None, "inconclusive")
    assert "unfinished" in summary.sentence
    assert not summary.conditions["a"].left_out


def test_without_a_rule_there_are_estimates_and_no_decision():
    summary = summarise(outcome_of({"a": [1.0, 0.99, 0.7]}))
    assert (summary.decision, summary.claims, summary.conditions["a"].measures[MEASURE].median) == (None, (), 0.99)


@pytest.mark.parametrize(
    ("oks", "sealed", "decision"),
    [
        ([True, True], True, "supported"),
        ([True, False], True, "not_supported"),
        ([True], False, None),
        ([], True, None),
    ],
)
def test_a_check_study_needs_every_case(oks, sealed, decision):
    checks = tuple(CheckRow("flip", "caught", "caught" if ok else "missed", ok) for ok in oks)
    assert summarise(outcome_of({}, checks=checks, sealed=sealed)).decision == decision


def test_a_band_keeps_the_same_seeds_behind_every_point():
    curves = [((10, 0.2), (20, 0.4), (30, 0.9)), ((10, 0.4), (20, 0.6))]
    runs = [msgspec.structs.replace(run, curve=one) for run, one in zip(runs_of("a", [1, 1]), curves, strict=True)]
    curve = band(samples_of(outcome_of({}, runs=tuple(runs)))["a"], 0.5)
    assert (list(curve.rounds), list(curve.mean)) == ([10, 20], pytest.approx([0.3, 0.5]))
    # The weighted mean of 0.2, 0.4 and 1 has a triangular density, and so has that of 0.4, 0.6 and 1.
    assert list(curve.high) == pytest.approx([1 - (0.25 * 0.8 * 0.6) ** 0.5, 1 - (0.25 * 0.6 * 0.4) ** 0.5])


@pytest.mark.parametrize(
    ("means", "which"),
    [
        ([0.5], "its one claim"),
        ([0.5, 0.9], "1 of its 2 claims"),
        ([0.5, 0.5], "either of its claims"),
        ([0.5, 0.5, 0.5], "any of its 3 claims"),
    ],
)
def test_an_inconclusive_study_says_how_many_claims_are_open(means, which):
    outcome = outcome_of({f"c{n}": around(mean) for n, mean in enumerate(means)}, {"test": "greater", "against": 0.5})
    assert summarise(outcome).sentence == f"The study is inconclusive: the seeds do not settle {which}."
