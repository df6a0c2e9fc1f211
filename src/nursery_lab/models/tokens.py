"""Bounds on a text's tokens, for a tokenizer that is not known."""

import re
from functools import lru_cache

# Small vocabularies give each digit a token, and the space before a number another.
_SMALL_PIECES = re.compile(r" ?(?:[A-Z]?[a-z]{1,4}|[A-Z]{1,2}|[!-/:-@\[-`{-~])|[\x00-\x7f]")
# Large ones may hold a whole word or number, or a run of punctuation, but never join a word to a number.
_LARGE_PIECES = re.compile(r"[A-Za-z]+|[0-9]+|[!-/:-@\[-`{-~]{2,}|(?<=[A-Za-z0-9])[,.;:](?=\s)")
_MARGIN = 0.85
_CHARACTERS_TO_A_TOKEN = 4.2  # some gateways do not count, but report a quarter of the characters


def estimate_tokens(text: str) -> int:
    """High for prose, marks and JSON; a long run of random letters can exceed it. Beyond ASCII, a token a byte."""
    return sum(map(_estimate_line, text.split("\n"))) + text.count("\n")


@lru_cache(maxsize=1024)  # one prompt repeats most lines of the last
def _estimate_line(line: str) -> int:
    beyond_ascii = len(line.encode(errors="replace")) - len(line.encode("ascii", "ignore"))
    return _SMALL_PIECES.subn("", line)[1] + beyond_ascii


def least_tokens(text: str) -> int:
    """Fewer than any server should report."""
    return int(min(_MARGIN * _LARGE_PIECES.subn("", text)[1], len(text) / _CHARACTERS_TO_A_TOKEN))
