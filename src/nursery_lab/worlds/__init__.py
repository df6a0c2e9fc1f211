"""Worlds: what there is to talk about, and what counts as success."""

BUILT_IN = {"reference": "reference:Reference", "leaky": "leaky:Leaky"}
