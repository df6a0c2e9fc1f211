"""Seats: where a learner runs, and how it is kept apart from the lab and its partner."""
