"""Errors as text that may go into the evidence: no path of this machine, and no URL's credentials."""

import re
import traceback
from pathlib import Path

_MOST_CHARACTERS = 1000
_PACKAGE = str(Path(__file__).parents[1])

_URL_SECRETS = re.compile(r"(?<=://)[^/\s]*@|(?<=[\w/])\?[\w-]+=[^\s'\"]*")
# Inside quotes a folder's name may hold spaces; outside them, only if another folder follows.
_QUOTED_FOLDERS = re.compile(r"(?<=['\"])(?:~|[A-Za-z]:)?[/\\][^'\"\n]*[/\\]")
_BARE_FOLDERS = re.compile(r"(?:file://|(?<![\w/.])~?)/(?!/)(?:[^\s/'\"]+(?: [^\s/'\"]+){0,3}/)+")


def scrub(text: str) -> str:
    text = _URL_SECRETS.sub("", text[: 4 * _MOST_CHARACTERS].replace(str(Path.home()) + "/", "/~/"))
    text = _BARE_FOLDERS.sub("", _QUOTED_FOLDERS.sub("", text))
    return text[:_MOST_CHARACTERS].encode(errors="replace").decode()


def describe(error: BaseException) -> str:
    """The error's type and words, and the last few places that it passed through: in the user's code, if any."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith(_PACKAGE)]
    own = [frame for frame in frames if "site-packages" not in frame.filename]
    places = ", ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in (own or frames)[-3:])
    return scrub(f"{type(error).__name__}: {error}") + (f" (at {places})" if places else "")
