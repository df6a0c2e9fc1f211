"""Games of several steps: things to be done, a lock that needs both seats, and asking back."""

from nursery_lab import Analysis, Game

GAME = Game(
    __name__,
    worlds={
        "place": "actions:Place",
        "sequence": "actions:Sequence",
        "unlock": "unlock:UnlockWorld",
        "task_and_talk": "task_and_talk:TaskWorld",
        "repair": "repair:RepairWorld",
    },
    learners={"checksum": "learners.checksum:Checksum"},
    analyses={
        "asking": Analysis(
            "asking:read", findings=("asks",), measures=dict.fromkeys(("doubt", "question", "answer"), "any")
        )
    },
    variants={"repair": {"oracle": "learners.oracle:AskingOracle"}},
)
