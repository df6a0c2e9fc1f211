import numpy as np
import pytest

from nursery_lab.metrics.consistency import speaker_consistency

MEANINGS = np.repeat(np.arange(4), 20)[:, None]


def test_a_fixed_code_scores_one_and_beats_every_shuffle():
    score = speaker_consistency(MEANINGS, 9 - MEANINGS)
    assert (score.value, score.null.p) == (1, 0.01)


def test_two_meanings_to_a_message_lose_half_of_one_side():
    # One bit is shared: all of the messages' one, and half of the meanings' two.
    assert speaker_consistency(MEANINGS, MEANINGS // 2).value == pytest.approx(0.75)


def test_a_babbler_stays_within_the_null():
    score = speaker_consistency(MEANINGS, np.random.default_rng(1).integers(8, size=(80, 2)))
    assert 0 < score.value < score.null.high


def test_a_constant_speaker_and_meanings_seen_once_are_undefined():
    assert speaker_consistency(MEANINGS, MEANINGS * 0).reason == "every message is the same"
    assert "no meaning recurs" in speaker_consistency(MEANINGS[::20], MEANINGS[::20]).reason
