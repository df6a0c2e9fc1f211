import numpy as np
import pytest

from nursery_lab.metrics.usage import entropy_bits, vocabulary_use


def test_entropy_is_of_whole_messages():
    score = entropy_bits(np.array([[1, 2], [1, 2], [2, 1], [1, -1]]))
    assert (score.value, score.note) == (1.5, None)  # shares of 1/2, 1/4 and 1/4


def test_entropy_says_when_the_number_of_rows_caps_it():
    assert "no message recurs" in entropy_bits(np.arange(4)[:, None]).note


def test_padding_is_no_symbol():
    score = vocabulary_use(np.array([[0, 9], [9, -1], [0, -1]]), 32)
    assert (score.value, score.note) == (2, "2 of 32 symbols, as varied as 2.0 used equally")


def test_silence_uses_nothing_and_no_rows_are_undefined():
    silence = np.full((3, 2), -1)
    assert entropy_bits(silence).value == vocabulary_use(silence).value == 0
    assert entropy_bits(silence[:0]).value is vocabulary_use(silence[:0]).value is None


def test_a_vocabulary_smaller_than_its_use_is_refused():
    with pytest.raises(ValueError, match="use 4 symbols"):
        vocabulary_use(np.arange(4)[:, None], 3)
