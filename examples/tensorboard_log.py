"""Logs each round to TensorBoard. It needs `tensorboard`; look with `tensorboard --logdir runs/tensorboard`."""

import sys
from contextlib import closing

from tensorboard.summary import Writer

import nursery_lab

with closing(Writer("runs/tensorboard")) as writer:

    def log(now: nursery_lab.RoundSummary) -> None:
        by_seat = {f"success/{seat} speaks": share for seat, share in now.success_by_seat.items()}
        for name, value in {"success": now.success, "reward": now.reward, **by_seat}.items():
            if value is not None:
                writer.add_scalar(name, value, step=now.round)

    print(nursery_lab.run(*sys.argv[1:2], callback=log))
