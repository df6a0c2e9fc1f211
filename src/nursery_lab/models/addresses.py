"""A server's address: the usual slips mended, and anything secret refused."""

import ipaddress
import re
from typing import Literal
from urllib.parse import urlsplit

from nursery_lab.core.errors import BadInput

Api = Literal["chat", "responses", "anthropic"]

_ENDPOINTS = {"chat": "/chat/completions", "responses": "/responses", "anthropic": "/messages"}
_OTHER_ENDPOINT = re.compile(r"/(?:api/(?:chat|generate|tags)|completions|models)$")
_VERSION = re.compile(r"/v\d")
_HOST = re.compile(r"[\w-]{1,63}(?:\.[\w-]{1,63})*\.?|[\da-f]*:[\da-f:.]+", re.ASCII)
# A name without dots, or under a suffix that the public DNS does not serve (RFC 6761, 6762, 8375).
_PRIVATE_NAME = re.compile(r"[a-z][\w-]*|.+\.(?:localhost|local|internal|lan|home\.arpa)")
_SHARED_ADDRESSES = ipaddress.ip_network("100.64.0.0/10")  # RFC 6598; mesh VPNs use them
_EXAMPLE = "Give one such as http://localhost:11434/v1."


def tidy(url: str, api: str) -> str:
    """The address as it is stored. No refusal repeats it, since it may hold a key."""
    url = url.strip()
    if "@" in url.split("://", 1)[-1].partition("/")[0] or "?" in url or "#" in url:
        raise BadInput(
            "base_url holds a user name, password or query, and it goes into the evidence. Remove that part, put the "
            "key in an environment variable, and name the variable in api_key_env."
        )
    try:
        parts = urlsplit(url if "://" in url else f"//{url}")
        host, _ = parts.hostname or "", parts.port
    except ValueError:
        raise BadInput(f"base_url has a host or port that cannot be read. {_EXAMPLE}") from None
    scheme = parts.scheme or ("http" if is_private(host) else "https")
    plain = re.fullmatch(r"[!-~]{1,2000}", url) and not re.search(r"(?<!/)@", url)
    if scheme not in ("http", "https") or not plain or not _HOST.fullmatch(host) or host in ("http", "https"):
        raise BadInput(f"base_url is not an http or https address. {_EXAMPLE}")
    return f"{scheme}://{parts.netloc.lower()}{_tidy_path(parts.path, api)}"


def _tidy_path(path: str, api: str) -> str:
    path = re.sub(r"(?:/v1)+(?=/|$)", "/v1", re.sub("/+", "/", path).rstrip("/"))
    for pasted, ending in _ENDPOINTS.items():
        if path.endswith(ending):
            if pasted != api:
                raise BadInput(f'base_url ends in {ending}, but api is "{api}". Set api to "{pasted}".')
            # Left whole, it is the way to reach a server that has no version in its path.
            return path.removesuffix(ending) if _VERSION.search(path) else path
    path = _OTHER_ENDPOINT.sub("", path)
    return path if _VERSION.search(path) else f"{path}/v1"


def endpoint(base_url: str, api: Api) -> str:
    return base_url.removesuffix(_ENDPOINTS[api]) + _ENDPOINTS[api]


def host_of(url: str) -> str:
    try:
        return urlsplit(url if "://" in url else f"//{url}").hostname or ""
    except ValueError:
        return ""


def is_private(host: str) -> bool:
    """Whether the host is this machine or on a private network, judged without a look-up."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return bool(_PRIVATE_NAME.fullmatch(host))
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_private or address in _SHARED_ADDRESSES
