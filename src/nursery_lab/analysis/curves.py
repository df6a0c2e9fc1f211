"""How training went, in at most a few hundred windows of rounds."""

from collections import defaultdict
from collections.abc import Mapping

import msgspec
import numpy as np

from nursery_lab.analysis.codes import Code
from nursery_lab.analysis.directions import direction
from nursery_lab.analysis.episodes import played
from nursery_lab.core.arrays import Array
from nursery_lab.records.record import Record

_WINDOWS = 200


class Curve(msgspec.Struct, frozen=True):
    """One direction's training, while the learners were still exploring.

    rounds: the number of rounds played at the end of each window.
    convention: the share of messages that were already the speaker's final one for their target.
    """

    rounds: list[int]
    success: list[float]
    convention: list[float]


def learning_curves(record: Record, final_codes: Mapping[str, Code]) -> dict[str, Curve]:
    if record.catalogue is None:
        return {}
    width = max(-(-record.manifest.experiment["schedule"]["rounds"] // _WINDOWS), 1)
    tables = {way: _as_table(code, len(record.catalogue.held_out)) for way, code in final_codes.items()}
    sums: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(lambda: [0, 0, 0, 0]))
    for scene, episodes in played(record, "training"):
        way, round_ = direction(scene), scene.round or 0
        window = sums[way][round_ // width]
        window[0] = round_ + 1
        window[1] += len(episodes)
        window[2] += int(episodes.success.sum())
        if way in tables:
            window[3] += int((tables[way][episodes.object] == episodes.sent).all(1).sum())
    return {way: _curve(np.array(list(windows.values()))) for way, windows in sorted(sums.items())}


def _as_table(code: Code, objects: int) -> Array:
    messages = np.array(list(code.values()))
    table = np.full((objects, messages.shape[1]), -2)
    table[list(code)] = messages
    return table


def _curve(windows: Array) -> Curve:
    ends, episodes, successes, conventional = windows.T
    return Curve(ends.tolist(), (successes / episodes).tolist(), (conventional / episodes).tolist())
