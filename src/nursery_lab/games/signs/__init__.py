"""The reference game with messages that are drawn or sung."""

from nursery_lab import Analysis, Game

GAME = Game(
    __name__,
    carriers={
        "glyphs": "carriers.glyphs:Glyphs",
        "bitmap": "carriers.bitmap:Bitmap",
        "strokes": "carriers.strokes:Strokes",
        "tones": "carriers.tones:Tones",
    },
    learners={"signer": "learners.signer:Signer"},
    variants={"signs": {"llm": "llm.learner:SignLlm", "oracle": "learners.controls:SigningOracle"}},
    analyses={
        "signs": Analysis(
            "analysis:read",
            measures={
                "signs": "amount",
                **dict.fromkeys(("taken_up", "success", "ink", "parts"), "share"),
                "likeness": "difference",
            },
            section="analysis/section.html",
            style="analysis/section.css",
            forms=True,
        )
    },
)
