"""The shared world: two actors, a terminal between them, and a small world that a judge keeps."""

from nursery_lab import Analysis, Game

COUNTS = (
    "turns", "messages", "replies", "accepted", "refused", "lost_steps", "reads", "left_out", "missing",
    "readers_due", "readers_reached", "cannot_see", "against_state",
)  # fmt: skip
"""The pair's. Those of a control follow `control.`."""

GAME = Game(
    __name__,
    worlds={"shared_world": "world:SharedWorld"},
    variants={"shared_world": {"llm": "learners.learner:Actor"}},
    analyses={
        "shared_world": Analysis(
            "analysis:read",
            findings=("reads_delivered", "diaries_private", "state_follows_play"),
            measures=dict.fromkeys(COUNTS, "amount"),
            section="analysis/section.html",
            style="analysis/section.css",
        )
    },
)
