"""A TOML file as people save it: with or without a byte-order mark, and with any line ends."""

import codecs
import re
import tomllib
from typing import Any

from nursery_lab.core.errors import BadInput


def parse_toml(content: bytes, name: str = "it", cure: str = "Text needs straight quotes.") -> dict[str, Any]:
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return tomllib.loads(re.sub(r"\r\n?", "\n", content.decode("utf-16" if wide else "utf-8-sig")))
    except UnicodeError:
        raise BadInput(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInput(f"{name} is not valid TOML: {error}. {cure}") from None
