"""A recurrent actor-critic, trained from scratch."""
