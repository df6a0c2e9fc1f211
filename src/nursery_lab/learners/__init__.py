"""The built-in learners. Each runs in a seat, and imports nothing of the lab but `core` and `models`."""

BUILT_IN = {
    "neural": "neural.learner:Neural",
    "linear": "neural.learner:Linear",
    "transformer": "neural.learner:Transformer",
    "signer": "signs.learner:Signer",
    "frozen": "mechanisms.frozen:Frozen",
    "episodic": "mechanisms.episodic:Episodic",
    "rewarded": "mechanisms.rewarded:Rewarded",
    "intrinsic": "mechanisms.intrinsic:Intrinsic",
    "self_supervised": "mechanisms.self_supervised:SelfSupervised",
    "joint": "mechanisms.joint:Joint",
    "llm": "llm.learner:Llm",
    "urn": "urn:Urn",
    "random": "random:Random",
    "oracle": "oracle:Oracle",
    "haggler": "negotiation.planted:Haggler",
    "plain": "cipher.plain:Plain",
    "ratchet": "cipher.ratchet:Ratchet",
    "planted": "planted:Planted",
}
