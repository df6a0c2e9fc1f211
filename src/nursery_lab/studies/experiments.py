"""The nineteen experiments, in the order of the argument: first the instrument, then the language."""

QUESTIONS = {
    "E00": "Does the verifier notice altered evidence?",
    "E01": "Can learners reach each other except through the gateway?",
    "E02": "Do observations give away words, or the answer?",
    "E03": "How far does a pair get with no channel to speak of?",
    "E10": "Can two frozen language models make up a protocol?",
    "E11": "Can untrained learners name four objects, one mark each?",
    "E12": "Is reward needed for a code to form?",
    "E13": "Can learners make the signs as well as their meanings?",
    "E14": "Is a misunderstanding noticed and mended?",
    "E15": "Are messages built from reusable parts?",
    "E16": "Does a ledger foretell what its learner will do?",
    "E20": "Do displays of affect help, or turn into another code?",
    "E21": "Which way of learning is responsible for the code?",
    "E22": "Does the course of development change the outcome?",
    "E30": "Does a code outlast a change of partner?",
    "E31": "Do meanings shift over time?",
    "E32": "Do messages still work when interests diverge?",
    "E40": "Does a new code keep anything from an eavesdropper?",
    "E50": "Do the main findings hold on unused seeds?",
}

QUALIFYING = ("E00", "E01", "E02", "E03")
NEED_A_MODEL = ("E10", "E21")
"""The programme seats the local model in these, unless another is named."""

COSTS = {"E00": 2, "E01": 24, "E10": 5, "E15": 1.5, "E16": 2, "E20": 1.5, "E21": 2, "E22": 2.5, "E31": 2, "E50": 1.5}
"""What one of a study's runs takes, where the others' take 1. It serves only to tell the time that is left."""
