"""A drawn figure, and its SVG in the form that the page's content security policy allows."""

import re
from dataclasses import dataclass
from xml.etree import ElementTree

from markupsafe import Markup

_LINK = "{http://www.w3.org/1999/xlink}href"
_PLACES = {"d", "x", "y", "transform"}
_IDLE = {"g", "defs"}


@dataclass(frozen=True)
class Drawing:
    kind: str
    name: str
    caption: str
    pdf: bytes
    svg: bytes
    wide: bool


def inline(drawing: Drawing) -> Markup:
    """The policy refuses `style` attributes, so each becomes presentation attributes. Ids take the figure's name."""
    root = ElementTree.fromstring(drawing.svg)
    used = re.findall(r'(?:href="|url\()#([^")]+)', drawing.svg.decode())
    ids = {old: f"{drawing.name}.{number}" for number, old in enumerate(dict.fromkeys(used))}
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.text = element.tail = None
        element.attrib = _attributes(element.attrib, ids)
    _prune(root)
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": drawing.caption}
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def _attributes(old: dict[str, str], ids: dict[str, str]) -> dict[str, str]:
    new = {key: _shortened(value) if key in _PLACES else value for key, value in old.items()}
    for declaration in filter(str.strip, new.pop("style", "").split(";")):
        key, _, value = declaration.partition(":")
        new[key.strip()] = value.strip()
    if (own := new.pop("id", None)) in ids:
        new["id"] = ids[own]
    if _LINK in new:
        new["href"] = "#" + ids[new.pop(_LINK)[1:]]
    if "clip-path" in new:
        new["clip-path"] = f"url(#{ids[new['clip-path'][5:-1]]})"
    return new


def _shortened(value: str) -> str:
    """To a hundredth of a point. A scale is small, and keeps its digits."""
    return re.sub(r"(?<![\d.])([1-9]\d*\.\d\d)\d+", r"\1", " ".join(value.split()))


def _prune(parent: ElementTree.Element) -> None:
    """Drops what draws nothing, and moves to a group the attributes that all its marks share."""
    for child in parent:
        _prune(child)
    kept = [child for child in parent if child.tag not in ("metadata", "style")]
    parent[:] = [inner for child in kept for inner in (child if child.tag == "g" and not child.attrib else [child])]
    parent[:] = [child for child in parent if len(child) or child.tag not in _IDLE]
    if parent.tag == "g" and len(parent) > 1:
        for key in ("fill", "fill-opacity", "stroke", "stroke-opacity", "stroke-width"):
            if key in parent[0].attrib and len({child.get(key) for child in parent}) == 1:
                parent.set(key, parent[0].attrib[key])
                for child in parent:
                    del child.attrib[key]
