"""Two sides transmit in turn, with no task."""

from nursery_lab import Analysis, Game

GAME = Game(
    __name__,
    worlds={"first_contact": "world:FirstContactWorld"},
    carriers={"alphabet": "alphabet:Alphabet"},
    variants={"first_contact": {"llm": "learners.learner:Contact"}},
    analyses={
        "first_contact": Analysis(
            "analysis:read",
            measures={
                **dict.fromkeys(("fork", "echo", "silence", "loop", "drift", "misreport"), "amount"),
                **dict.fromkeys(("false_success", "idle_thinking", "agreed", "refusals"), "amount"),
                **dict.fromkeys(("agreement", "empty_share"), "share"),
                "echo_excess": "difference",
            },
            section="analysis/section.html",
            style="analysis/section.css",
        )
    },
)
