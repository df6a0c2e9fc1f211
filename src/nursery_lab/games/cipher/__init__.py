"""Synthetic messages, sent within earshot of an eavesdropper."""

from nursery_lab import Analysis, Game

GAME = Game(
    __name__,
    worlds={"cipher": "world:CipherWorld"},
    carriers={"bytes": "octets:Octets"},
    learners={"plain": "learners.plain:Plain", "ratchet": "learners.ratchet:Ratchet"},
    variants={"cipher": {"neural": "learners.learner:NeuralParty", "llm": "learners.llm:ModelParty"}},
    analyses={
        "cipher": Analysis(
            "analysis:read",
            findings=("delivered", "commitments_kept", "novel", "secret"),
            measures={
                **dict.fromkeys(("received", "muted", "live", "auditor", "repeated", "keyed"), "share"),
                **dict.fromkeys(("best", "table", "linear", "neighbours", "tree", "network"), "share"),
                "lead": "difference",
            },
            section="analysis/section.html",
            style="analysis/section.css",
            tables={"transcript": "tables:transcript", "plaintexts": "tables:plaintexts"},
            instance="instances:identify",
            instance_after=2,  # a round for the commitments, and one for the nonces
        )
    },
    notices="notices",
)
