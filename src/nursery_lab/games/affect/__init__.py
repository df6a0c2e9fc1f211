"""A reference game with two tries at each scene, and a window for displays of affect after each."""

from nursery_lab import Analysis, Game

GAME = Game(
    __name__,
    worlds={"affect": "world:AffectWorld"},
    carriers={"displays": "displays:Displays"},
    variants={"affect": {"planted": "learners.planted:PlantedAffect"}},
    analyses={
        "affect": Analysis(
            "analysis:read",
            findings=("affect_only", "displays_help"),
            measures={
                **dict.fromkeys(("affect_only", "second_language"), "yes_or_no"),
                **dict.fromkeys(("first_try", "second_try", "outcome_bits"), "share"),
                **dict.fromkeys(("gain", "topsim"), "difference"),
                **dict.fromkeys(("bits", "most_bits", "signs"), "amount"),
            },
            section="analysis/section.html",
            style="analysis/section.css",
        )
    },
)
