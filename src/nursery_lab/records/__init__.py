"""The kinds of entry in a run's logs, written and read in one place. `docs/format.md` describes them."""
