"""The control at the top, for carriers of signs."""

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.errors import BadInput
from nursery_lab.core.signs import medium_of
from nursery_lab.core.signs.likeness import distinct, heads_of, likeness
from nursery_lab.learners.oracle import Oracle

_MOST_AGREED = 1024
_TRIES_EACH = 2
_LEAST_TRIES = 1024


class SigningOracle(Oracle):
    """A control that is given the world's key, and a form for each object that was agreed beforehand."""

    def _check_channels(self) -> None:
        medium, objects = medium_of(self.setup.limits), len(self._views)
        assert medium
        if objects > _MOST_AGREED:
            raise BadInput(f"The oracle agrees on at most {_MOST_AGREED:,} signs. Use fewer objects.")
        rng = np.random.default_rng(0)  # the same in both seats: that is the agreement
        tried = rng.permutation(distinct(medium.random(max(_TRIES_EACH * objects, _LEAST_TRIES), rng))[0])
        self._medium, self._agreed = medium, tried[heads_of(medium.percept(tried))][:objects]
        if len(self._agreed) < objects:
            raise BadInput(
                f"The oracle needs {objects:,} signs that are unlike each other, and found {len(self._agreed):,}. "
                "Widen the channel, or use fewer objects."
            )

    def _written(self, channel: str, numbers: Array) -> Array:
        return np.asarray(self._agreed[numbers.clip(0)])

    def _read(self, channel: str, marks: Array) -> Array:
        return np.asarray(likeness(self._medium.percept(marks), self._medium.percept(self._agreed)).argmax(1))
