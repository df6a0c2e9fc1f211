"""Keeps secrets and paths out of the manifest, which is made to be published."""

import re
from collections.abc import Mapping
from typing import Any

from nursery_lab.core.errors import BadInput

_SECRET_NAME = re.compile(r"(?:.*_)?(?:api_?key|secret|password|passphrase|credentials?|(?:access|auth|hf|api)_token)")
_ABSOLUTE_PATH = re.compile(r"(?:~|[A-Za-z]:|file://)?[/\\]+[^/\\\s][^/\\]*[/\\].*|~[/\\].+")
_URL_CREDENTIAL = re.compile(r"\w+://[^/\s]*@|\w+://\S*[?&]\w*(?:key|token|secret)=", re.IGNORECASE)


def refuse_secrets(value: Any, key: str = "") -> None:
    """Settings are stored whole, since resume and replay need them. So one that must not be stored is refused."""
    if isinstance(value, Mapping):
        for name, item in value.items():
            refuse_secrets(item, f"{key}.{name}".lstrip("."))
    elif isinstance(value, list):
        for item in value:
            refuse_secrets(item, key)
    elif isinstance(value, str) and value:
        if _SECRET_NAME.fullmatch(key.rpartition(".")[2].lower()) or _URL_CREDENTIAL.search(value):
            raise BadInput(
                f"{key} looks like a secret, and every setting goes into the evidence. Have your code read it from an "
                'environment variable, with isolation = "process".'
            )
        if _ABSOLUTE_PATH.fullmatch(value):
            raise BadInput(
                f"{key} is a path of this machine, and every setting goes into the evidence. Give it relative to the "
                'current folder, with isolation = "process" if a learner must read it.'
            )
