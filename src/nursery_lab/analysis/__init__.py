"""From evidence to results. Nothing here remembers a run, and nothing here reaches a learner."""
