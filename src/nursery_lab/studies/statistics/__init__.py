"""From a study's outcome to estimates, claims and a decision. The seed is always the unit."""
