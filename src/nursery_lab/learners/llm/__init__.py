"""A language model as a learner."""
