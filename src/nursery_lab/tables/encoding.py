"""Bytes to text."""

import codecs
import re

from nursery_lab.core.errors import BadInput
from nursery_lab.tables.text import quoted

_CURE = "Save it as CSV in UTF-8, or as xlsx."
_SAMPLE = 2**16

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_OTHER_FORMATS = (
    (rb"\xd0\xcf\x11\xe0", "an old Excel file or a workbook with a password"),
    (rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd", "a compressed file"),
    (rb"PAR1\x15", "a Parquet file"),
    (rb"%PDF-", "a PDF file"),
    (rb"(?i)\s*<(?:!doctype|html|\?xml|table)", "HTML or XML"),
    (rb"version https://git-lfs", "a Git LFS pointer"),
)

_LATIN = ("cp1252", "mac_roman", "cp850", "cp1250")
_OTHER_SCRIPTS = ["cp1251", "koi8_r", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "cp950", "cp949"]
_FOREIGN_WORD = re.compile(r"[A-Za-z]*(?:[^\x00-\x7f][A-Za-z]*)+")
_USUAL_SIGNS = set("\xa0€£¥°±µ²³½©®«»¿¡·…\xd7\u2013\u2014\u2018\u2019“”„")


def decode(name: str, content: bytes) -> tuple[str, tuple[str, ...]]:
    """The text, and a note if its encoding had to be inferred."""
    for signature, kind in _OTHER_FORMATS:
        if re.match(signature, content):
            raise BadInput(f"{name} is {kind}, which cannot be read as a table. {_CURE}")
    unicode = _unicode_encoding(content)
    if unicode in (None, "utf-8") and b"\0" in content.rstrip(b"\0"):
        line = content.count(b"\n", 0, content.index(0)) + 1
        raise BadInput(f"{name}, line {line}: a zero byte, so the file is binary or damaged. {_CURE}")
    try:
        return content.decode(unicode or "utf-8").lstrip("\ufeff"), ()
    except UnicodeDecodeError as error:
        if unicode or _is_partly_utf8(content):
            line = content[: error.start].decode(error.encoding, "replace").count("\n") + 1
            raise BadInput(
                f"{name}, line {line}: this line is not {error.encoding.upper()}, though the rest of the "
                "file is. Type its accented letters again and save the file as UTF-8."
            ) from None
    encoding = _legacy_encoding(name, content)
    text = content.decode(encoding)
    start = re.search(r"[^\x00-\x7f]", text)
    word = _FOREIGN_WORD.search(text, max(0, start.start() - 20) if start else 0)
    example = quoted(word[0] if word else text)
    return text, (f"Read the file as {encoding}. If {example} looks wrong, save it as UTF-8.",)


def _unicode_encoding(content: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows by the zero byte beside each ASCII character.
    even, odd = content[0:_SAMPLE:2], content[1:_SAMPLE:2]
    for high, low, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if high.count(0) > len(high) / 5 and low.count(0) < len(low) / 20:
            return encoding
    return None


def _foreign_lines(content: bytes) -> list[bytes]:
    return [line for line in content.splitlines() if not line.isascii()]


def _is_partly_utf8(content: bytes) -> bool:
    lines = _foreign_lines(content)
    # A short line in an East Asian encoding can be valid UTF-8 by chance, so a few do not count.
    return sum(_decoded(line, "utf-8") is not None for line in lines) > len(lines) / 4


def _legacy_encoding(name: str, content: bytes) -> str:
    # Statistical detectors misjudge a mostly ASCII file with a few accents, which is the usual case.
    for encoding in _LATIN:
        text = _decoded(content, encoding)
        if text and _reads_as_latin(text):
            return encoding

    from charset_normalizer import from_bytes

    sample = b"\n".join(_foreign_lines(content)[:1000])
    for match in from_bytes(sample, cp_isolation=[*_OTHER_SCRIPTS, *_LATIN], preemptive_behaviour=False):
        if _decoded(content, match.encoding):
            return match.encoding
    raise BadInput(f"{name} is not UTF-8, and its encoding cannot be told. {_CURE}")


def _decoded(content: bytes, encoding: str) -> str | None:
    try:
        return content.decode(encoding)
    except UnicodeDecodeError:
        return None


def _reads_as_latin(text: str) -> bool:
    """The wrong code page puts signs and capitals inside words, or accents on every letter."""
    words = [word for word in text.replace(",", " ").replace(";", " ").split() if not word.isascii()]
    for word in set(words[:1000]):
        if re.search(r"[^\x00-\x7f]{4}", word):
            return False
        for before, sign, after in zip(" " + word, word, word[1:] + " ", strict=False):
            if sign.isascii():
                continue
            if sign.isalpha():
                if sign.isupper() and before.islower():
                    return False
            elif sign not in _USUAL_SIGNS or (
                before.isalpha() and after.isalpha() and sign not in "\u2019\u2013\u2014"
            ):
                return False
    return True
