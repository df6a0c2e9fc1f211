import numpy as np

from nursery_lab.metrics.stability import revision_rate, rounds_to_convention

ROUNDS = np.arange(10, 1001, 10)


def step_at(round_):
    return np.where(round_ < ROUNDS, 0.8, 0.1)


def test_a_convention_dates_from_when_both_success_and_messages_have_settled():
    assert rounds_to_convention(ROUNDS, step_at(200), step_at(500), 0.1).value == 500
    assert rounds_to_convention(ROUNDS, step_at(600), step_at(500), 0.1).value == 600


def test_there_is_none_without_success_or_while_the_code_still_moves():
    assert rounds_to_convention(ROUNDS, np.zeros(100), step_at(0), 0.1).value is None
    assert rounds_to_convention(ROUNDS, step_at(0), step_at(960), 0.1).value is None


def test_the_revision_rate_is_for_each_hundred_rounds():
    score = revision_rate(np.array([5, 10, 190]), 200)
    assert (score.value, score.note) == (1.5, "1 of 3 fell in the last fifth of training")
