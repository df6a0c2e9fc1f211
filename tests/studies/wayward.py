"""A learner that can warn, fail, take its process down, or dawdle until a test has acted."""

import logging
import os
import time
from pathlib import Path

from nursery_lab.learners.planted import Planted, PlantedOptions


class Wayward(Planted):
    class Options(PlantedOptions):
        how: str = ""

    def learn(self):
        if self.options.how == "warns":
            logging.getLogger("nursery_lab").warning("Alert at round %d: %s.", 1, "100% planted")
            logging.getLogger("nursery_lab").warning("The same for every run.")
        if self.options.how == "raises":
            raise RuntimeError("planted")
        if self.options.how == "exits":
            os._exit(7)
        signals = Path(os.environ.get("STUDY_SIGNALS", os.devnull))
        if self.options.how == "dawdles" and (signals / "hold").exists():
            (signals / f"playing-{os.getpid()}").touch()
            time.sleep(0.5)
        return super().learn()
