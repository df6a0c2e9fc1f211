"""A profile is a TOML file of server settings, which lie beneath the user's own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from nursery_lab.core.errors import BadInput
from nursery_lab.core.options import suggestion
from nursery_lab.core.toml import parse_toml
from nursery_lab.models.addresses import host_of
from nursery_lab.models.options import ServerOptions

_BUILT_IN = Path(__file__).with_suffix("")


@dataclass(frozen=True)
class Profile:
    settings: dict[str, Any]
    about: dict[str, Any]
    """The file's `[about]` table. Its `source` is `live` or `documentation`."""


def built_in() -> dict[str, Profile]:
    return {file.stem: _parse(file.stem, file.read_bytes()) for file in sorted(_BUILT_IN.glob("*.toml"))}


def resolve(values: Mapping[str, Any], read_file: Callable[[str], bytes]) -> dict[str, Any]:
    """`values`, made whole by the profile that they name. Of a file's path only its name is kept."""
    name = values.get("profile")
    if not isinstance(name, str):
        return dict(values)
    settings = _load(name, read_file).settings
    if "base_url" in values and host_of(str(values["base_url"])) != host_of(str(settings.get("base_url", ""))):
        settings.pop("api_key_env", None)  # one provider's key must not go to another host unasked
    whole = {**settings, **values, "profile": PureWindowsPath(name).name}
    if isinstance(settings.get("extra_body"), dict) and isinstance(values.get("extra_body"), Mapping):
        whole["extra_body"] = {**settings["extra_body"], **values["extra_body"]}
    return whole


def _load(name: str, read_file: Callable[[str], bytes]) -> Profile:
    if name.lower().endswith(".toml"):
        return _parse(name, read_file(name))
    known = built_in()
    if name not in known:
        raise BadInput(f"profile {name!r:.60} is neither built in nor a .toml file. {suggestion(name, known)}")
    return known[name]


def _parse(name: str, content: bytes) -> Profile:
    settings = parse_toml(content, f"The profile {name}", "`nursery qualify --out` writes one.")
    about = settings.pop("about", {})
    known = set(ServerOptions.model_fields) - {"profile"}
    for key in settings:
        if key not in known:
            raise BadInput(f"The profile {name} has {key!r:.60}, which is not a setting. {suggestion(key, known)}")
    return Profile(settings, about if isinstance(about, dict) else {})
