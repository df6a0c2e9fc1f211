"""Seven exercises in turn, each behind a gate that opens on shown competence."""

from nursery_lab.worlds.curriculum.world import Curriculum

__all__ = ["Curriculum"]
