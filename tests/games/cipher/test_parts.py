import numpy as np
import pytest
from cipher_rig import cipher_run, measures, status, transcript_of

from nursery_lab import BadInput
from nursery_lab.games.cipher.analysis.eavesdroppers import guesses

LONG = {"world.messages": 4, "world.parts": 8, "schedule.test_episodes": 600}


@pytest.mark.slow
def test_a_plain_code_of_many_parts_defeats_a_table_and_no_other_reader(tmp_path):
    first = cipher_run(tmp_path / "first", settings=LONG | {"channel.length": 8})
    found = measures(first)
    assert (found["received"], found["auditor"], found["fresh.network"], found["lead"]) == (1, 1, 1, 0)
    assert found["fresh.table"] == pytest.approx(0.25, abs=0.04)
    earlier = {"channel.length": 8, "world.earlier": str(transcript_of(first))}
    assert measures(cipher_run(tmp_path / "second", settings=LONG | earlier, seed=2))["outsider.best"] == 1


@pytest.mark.slow
def test_a_ratchet_keeps_every_part(tmp_path):
    run = cipher_run(tmp_path, "cipher-ratchet", LONG)
    assert (measures(run)["received"], status(run, "delivered")) == (1, "pass")
    assert measures(run)["fresh.best"] == pytest.approx(0.25, abs=0.04)


def test_the_network_reads_a_sum_of_two_marks_which_the_linear_reader_cannot():
    marks = np.random.default_rng(0).integers(4, size=(2000, 8))
    meant = (marks[:, :4] + marks[:, 4:]) % 4
    named = guesses(marks[:1000], meant[:1000], marks[1000:], ["network", "linear"])
    assert (named["network"] == meant[1000:]).mean() > 0.95
    assert (named["linear"] == meant[1000:]).mean() < 0.3


def test_too_many_messages_are_refused(tmp_path):
    with pytest.raises(BadInput, match=r"Lower world\.parts"):
        cipher_run(tmp_path, settings={"world.parts": 16})
