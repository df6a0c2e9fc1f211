"""An API key: where it comes from, where it may go, and its removal from what comes back."""

import os
import re

from nursery_lab.core.errors import BadInput
from nursery_lab.models.addresses import host_of, is_private
from nursery_lab.models.options import ServerOptions

_REMOVED = b"[key removed]"
_SHORTEST_SECRET = 8


def read_key(options: ServerOptions) -> str | None:
    name = options.api_key_env
    if name is None:
        return None
    key = os.environ.get(name, "").strip()
    if not key:
        raise BadInput(f"api_key_env names {name}, which is not set. Run: export {name}=<your key>")
    if not re.fullmatch(r"[!-~]{1,8192}", key):
        raise BadInput(f"{name} holds a space, a line break or a character beyond ASCII. Set it to the key alone.")
    if options.base_url.startswith("http://") and not is_private(host := host_of(options.base_url)):
        raise BadInput(f"base_url would send the key in {name} to {host} unencrypted. Use https, or a private address.")
    return key


def without_key(body: bytes, key: str, failed: bool) -> bytes:
    """Removes the key: plain, escaped for JSON or a URL, or with its middle masked."""
    spelled = "".join(rf"(?:\\{{0,3}}{re.escape(c)}|(?i:\\{{1,2}}u00{ord(c):02x}|%{ord(c):02x}))" for c in key)
    if len(key) < _SHORTEST_SECRET:  # a stand-in such as "x" or "ollama" may be an honest word of a good reply
        return re.sub(rf"(?<![\w\"]){spelled}(?!\w)".encode(), _REMOVED, body) if failed else body
    masked = rf"{re.escape(key[:3])}[\w-]{{0,20}}+[*.]{{3,300}}+{re.escape(key[-4:])}"
    return re.sub(f"{spelled}|{masked}".encode(), _REMOVED, body)
