"""The only route between learners: carriers, and the gateway that enforces them."""

BUILT_IN = {
    "tokens": "tokens:Tokens",
    "alphabet": "alphabet:Alphabet",
    "displays": "displays:Displays",
    "bytes": "octets:Octets",
    "prose": "prose:Prose",
    "glyphs": "signs.glyphs:Glyphs",
    "bitmap": "signs.bitmap:Bitmap",
    "strokes": "signs.strokes:Strokes",
    "tones": "signs.tones:Tones",
}
