from nursery_lab.learners.games import llm_for as learner_for

__all__ = ["learner_for"]
