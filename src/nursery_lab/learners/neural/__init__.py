"""An actor-critic, trained from scratch."""
