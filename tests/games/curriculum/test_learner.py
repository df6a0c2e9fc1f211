import numpy as np
import pytest
from rig import contents

import nursery_lab
from nursery_lab.core.errors import BadInput
from nursery_lab.core.options import parse
from nursery_lab.learners.policy.neural import Neural
from nursery_lab.learners.policy.policy import Policy
from nursery_lab.records.record import open_record

QUICK = {"isolation": "inline", "schedule.rounds": 5, "schedule.test_episodes": 0, "world.window": 200}


def options(**values):
    return parse(Neural.Options, {"learning_rate": 1.0} | values, "learner")


def run(out, settings, **more):
    return nursery_lab.run("curriculum", out=out, seed=1, settings=QUICK | settings, **more)


def test_annealed_plasticity_falls_with_the_mean_of_the_constant_one():
    annealed = [options(plasticity="annealed").rate(age, 100) for age in range(100)]
    assert (annealed[0], annealed[-1], np.mean(annealed)) == pytest.approx((1.9, 0.1, 1))
    assert {options().rate(age, 100) for age in range(100)} == {1}


def test_a_shorter_fall_stays_at_its_end():
    short = options(plasticity="annealed", plasticity_from=2.0, plasticity_to=0.0, plasticity_rounds=3)
    assert [short.rate(age, 100) for age in range(5)] == [2, 1, 0, 0, 0]


def test_annealing_is_declared_among_the_biases():
    *usual, annealing = Neural.biases(options(plasticity="annealed"))
    assert "from 1.9 to 0.1 times" in annealing
    assert tuple(usual) == Neural.biases(options())


@pytest.mark.parametrize(
    ("values", "words"),
    [({"plasticity_to": 0.5}, "nothing is annealed"), ({"plasticity": "annealed", "plasticity_to": 3.0}, "not fall")],
)
def test_a_schedule_that_would_not_anneal_is_refused(values, words):
    with pytest.raises(BadInput, match=words):
        options(**values)


def test_the_declared_step_sizes_are_the_ones_taken_and_only_by_open_steps(tmp_path, monkeypatch):
    rates = []
    monkeypatch.setattr(Neural, "rehearse", lambda _: None)
    monkeypatch.setattr(Policy, "update", lambda _, batch, rows, objectives, rate, *rest: rates.append(rate) or {})
    run(tmp_path, {"learner.plasticity": "annealed", "learner.learning_rate": 0.01})
    # In familiarisation each of two learners points and picks, and nobody speaks.
    assert rates == pytest.approx(np.repeat([0.019, 0.0145, 0.01, 0.0055, 0.001], 4))


@pytest.mark.slow
@pytest.mark.parametrize(("stage", "speaks"), [("familiarisation", False), ("imitation", False), ("reference", True)])
def test_only_marks_said_about_an_object_enter_the_lexicon(tmp_path, stage, speaks):
    run(tmp_path, {"world.stages": [stage]})
    with open_record(tmp_path) as record:
        assert {claim.term.position for claim in record.lexicon("a") if claim.term.marks} == ({0} if speaks else set())


@pytest.mark.slow
def test_a_run_paused_within_a_window_goes_on_as_it_would_have_and_replays(tmp_path):
    settings = {"schedule.rounds": 45, "schedule.test_episodes": 20, "learner.plasticity": "annealed"}
    whole = run(tmp_path / "whole", settings | {"replay": True})
    assert whole.result.findings["replays"].status == "pass"
    assert whole.result.readings["curriculum"].measures["gates_passed"] >= 2
    run(tmp_path / "paused", settings, turns=21)
    nursery_lab.resume(tmp_path / "paused")
    assert contents(tmp_path / "paused") == contents(tmp_path / "whole")
