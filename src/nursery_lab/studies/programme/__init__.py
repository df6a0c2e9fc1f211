"""The whole programme: it qualifies the instrument, plays each study, replicates, and signs one manifest."""
