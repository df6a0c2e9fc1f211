import dataclasses
import json

import pytest
from rig import nursery

from nursery_lab.lab.calibration import PAIRS, judge


def test_every_planted_pair_gets_its_known_result():
    ran = nursery("calibrate", "--json", "--seed", 7)
    found = json.loads(ran.stdout)
    assert [pair for pair in found["pairs"] if pair["observed"] != pair["expected"]] == []
    assert (ran.returncode, found["ok"], len(found["pairs"])) == (0, True, 12)


@pytest.mark.parametrize("claimed", ["untrained networks", "ledger lies about one attribute"])
def test_a_pair_that_is_not_what_it_claims_is_reported(tmp_path, claimed):
    pair = next(pair for pair in PAIRS if pair.name == claimed)
    assert not judge(dataclasses.replace(pair, settings={}), tmp_path, 1).ok
