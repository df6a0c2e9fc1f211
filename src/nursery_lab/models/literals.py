"""Reads a value written as JSON, as Python, or in between. One pass, and nothing is evaluated."""

import math
import re
from typing import Any

MOST_DEPTH = 32

_SPACE = re.compile(r"\s*+")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,30})(\.[0-9]{1,400})?([eE][+-]?[0-9]{1,4})?(?![\w.])")
_WORD = re.compile(r"[^\W\d]\w{0,99}")
_KEYWORD = re.compile(r"([^\W\d]\w{0,99})\s{0,9}[=:]")
_STRINGS = {
    '"': re.compile(r'"((?:[^"\\]++|\\.)*+)"', re.DOTALL),
    "'": re.compile(r"'((?:[^'\\\n]++|\\.)*+)'"),
}
_STRING_TOKENS = ('<|"|>', "<escape>")  # Gemma 4 and FunctionGemma
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|U(000[0-9a-fA-F]{5})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "/": "/", "\\": "\\", '"': '"', "'": "'"}
_JSON_WORDS = {"true": True, "false": False, "null": None}
_PYTHON_WORDS = {"True": True, "False": False, "None": None}


class Unreadable(Exception):
    """The text is not a value. The message says why."""


class Cursor:
    """A place in a text. After `Unreadable` it stands at the fault, so that a search can go on from there."""

    def __init__(self, text: str, at: int = 0) -> None:
        self.text = text
        self.at = at
        self.loose = False
        """Whether anything read was not JSON."""

    def peek(self) -> str:
        self.at = _SPACE.match(self.text, self.at).end()  # type: ignore[union-attr]
        return self.text[self.at : self.at + 1]

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def value(self, depth: int = 0) -> Any:
        if depth > MOST_DEPTH:
            raise Unreadable(f"it nests more than {MOST_DEPTH} deep")
        first = self.peek()
        if first == "{":
            return self._object(depth + 1)
        if first in ("[", "("):
            self.at += 1
            self.loose |= first == "("
            items: list[Any] = []
            while self._goes_on("]" if first == "[" else ")", bool(items)):
                items.append(self.value(depth + 1))
            return items
        if first in ('"', "'", "<"):
            return self._string()
        if number := self.match(_NUMBER):
            return checked(float(number[0]) if number[1] or number[2] else int(number[0]))
        word = _WORD.match(self.text, self.at)
        if word and (word[0] in _JSON_WORDS or word[0] in _PYTHON_WORDS):
            self.at = word.end()
            self.loose |= word[0] in _PYTHON_WORDS
            return (_JSON_WORDS | _PYTHON_WORDS)[word[0]]
        raise self._unexpected()

    def call_arguments(self) -> tuple[list[Any], dict[str, Any]]:
        """The positional and named arguments of a Python call, from just after its opening bracket."""
        positional: list[Any] = []
        named: dict[str, Any] = {}
        while self._goes_on(")", bool(positional or named)):
            if keyword := self.match(_KEYWORD):
                put(named, keyword[1], self.value(1))
            else:
                positional.append(self.value(1))
        return positional, named

    def _object(self, depth: int) -> dict[str, Any]:
        self.at += 1
        found: dict[str, Any] = {}
        while self._goes_on("}", bool(found)):
            bare = self.match(_WORD)
            self.loose |= bool(bare)
            key = bare[0] if bare else self._string()
            if self.peek() != ":":
                raise self._unexpected()
            self.at += 1
            put(found, key, self.value(depth))
        return found

    def _goes_on(self, closer: str, after_item: bool) -> bool:
        if after_item and self.peek() != closer:
            if self.peek() != ",":
                raise self._unexpected()
            self.at += 1
            self.loose |= self.peek() == closer
        if self.peek() != closer:
            return True
        self.at += 1
        return False

    def _string(self) -> str:
        first = self.peek()
        for token in _STRING_TOKENS:
            if self.text.startswith(token, self.at):
                start = self.at = self.at + len(token)
                if (end := self.text.find(token, start)) < 0:
                    raise Unreadable("it ends inside a string")
                self.at, self.loose = end + len(token), True
                return _whole_characters(self.text[start:end])
        if first not in _STRINGS:
            raise self._unexpected()
        if not (found := self.match(_STRINGS[first])):
            raise Unreadable("it ends inside a string")
        self.loose |= first == "'"
        return _whole_characters(_ESCAPE.sub(_unescape, found[1]))

    def _unexpected(self) -> Unreadable:
        rest = self.text[self.at : self.at + 20]
        return Unreadable(f"{rest!a} is out of place" if rest else "it ends too soon")


def whole(text: str) -> Any:
    """The value that is all of `text`."""
    cursor = Cursor(text)
    value = cursor.value()
    if cursor.peek():
        raise Unreadable("more follows its end")
    return value


def put(found: dict[str, Any], key: str, value: Any) -> None:
    if key in found:
        raise Unreadable(f"it gives {key!a:.40} twice")
    found[key] = value


def checked(value: Any, depth: int = 0) -> Any:
    """A decoded value, if every encoder can store it."""
    if depth > MOST_DEPTH:
        raise Unreadable(f"it nests more than {MOST_DEPTH} deep")
    if isinstance(value, dict):
        if type(value) is not dict:
            raise Unreadable("it gives a key twice")
        return {_whole_characters(key): checked(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [checked(item, depth + 1) for item in value]
    if (isinstance(value, float) and not math.isfinite(value)) or (isinstance(value, int) and abs(value) >= 2**63):
        raise Unreadable("it holds a number that is too large, or not a number")
    return _whole_characters(value) if isinstance(value, str) else value


def _unescape(found: re.Match[str]) -> str:
    code = found[1] or found[2] or found[3]
    return chr(int(code, 16)) if code else _ESCAPED.get(found[4], found[0])


def _whole_characters(text: str) -> str:
    try:
        return text if text.isascii() else text.encode("utf-16-le", "surrogatepass").decode("utf-16-le")
    except UnicodeError:
        raise Unreadable("it holds half of a character") from None
