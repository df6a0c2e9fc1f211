"""Planted pairs whose code changes at a known round."""

from nursery_lab.learners.planted import Planted, PlantedOptions


class TurncoatOptions(PlantedOptions):
    changes_at: int = 10**9
    only_listening: bool = False


class Turncoat(Planted):
    Options = TurncoatOptions

    def play(self, turn):
        code = "other_parts" if self.round >= self.options.changes_at else "parts"
        speaks = "parts" if self.options.only_listening else code
        self.options = self.options.model_copy(update={"speaks": speaks, "hears": code})
        return super().play(turn)
