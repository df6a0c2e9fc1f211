"""The built-in learners. Each runs in a seat, and imports nothing of the lab but `core` and `models`."""

BUILT_IN = {
    "neural": "neural.learner:Neural",
    "llm": "llm.learner:Llm",
    "urn": "urn:Urn",
    "random": "random:Random",
    "oracle": "oracle:Oracle",
    "planted": "planted:Planted",
}
