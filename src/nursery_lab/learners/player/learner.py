from nursery_lab.learners.random import Random as Player

__all__ = ["Player"]
