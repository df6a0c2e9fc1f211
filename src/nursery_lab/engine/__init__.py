"""The round loop, and the phases of a run that are built from it."""
