"""The built-in learners. Each runs in a seat, and imports nothing of the lab but `core`."""

BUILT_IN = {
    "neural": "neural.learner:Neural",
    "urn": "urn:Urn",
    "random": "random:Random",
    "planted": "planted:Planted",
}
