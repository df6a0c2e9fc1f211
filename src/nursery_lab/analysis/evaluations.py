"""The tests of earlier snapshots, by the ages of speaker and listener."""

from nursery_lab.analysis.directions import speaker_of
from nursery_lab.analysis.episodes import Episodes
from nursery_lab.analysis.trial import Trial
from nursery_lab.records.evaluations import read_evaluation


class Evaluations:
    """An age is the number of rounds that had been played. `eras` is `[""]` for a world that never changes."""

    def __init__(self, trial: Trial) -> None:
        self._found = {read: ways for name, ways in trial.probes.items() if (read := read_evaluation(name))}
        self.ages = sorted({a for a, _, _ in self._found})
        self.eras = list(dict.fromkeys(era for _, _, era in self._found))
        self.ways = sorted({way for ways in self._found.values() for way in ways})

    def get(self, way: str, speaker: int, listener: int, era: str) -> Episodes:
        ages = (speaker, listener) if speaker_of(way) == "a" else (listener, speaker)
        return self._found[*ages, era][way]
