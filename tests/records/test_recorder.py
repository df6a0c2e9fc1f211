import numpy as np
import pytest
from rig import entries, small_run

from nursery_lab.core.arrays import Array, Arrays


@pytest.mark.parametrize(("world", "stored"), [("reference", bool), ("reconstruction", np.float32)])
def test_actions_and_rewards_are_stored_small_and_read_as_they_were(tmp_path, world, stored):
    small_run(tmp_path, {"world.kind": world, "schedule.batch": 64, "schedule.test_episodes": 0})
    action, outcome = (entries(tmp_path, "world", kind=kind)[0] for kind in ("action", "outcome"))
    assert (action.holding(Array).dtype, outcome.holding(Arrays)["reward"].dtype) == (np.int8, stored)
    reward, success = (outcome.arrays()[name] for name in ("reward", "success"))
    assert (action.array().dtype, reward.dtype) == (np.int32, np.float32)
    assert ((reward == 1) == success).all()
    assert ((reward % 1).any()) == (world == "reconstruction")
