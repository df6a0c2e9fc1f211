"""Reads the manual as a Markdown renderer does: its blocks, commands, links and headings."""

import re
import shlex
from collections import Counter
from dataclasses import dataclass
from functools import cache

from markdown_it import MarkdownIt  # it comes with Rich
from rig import ROOT

PAGES = {page.name: page for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}

_COMMAND = re.compile(r"(?:^|\s)nursery (\S.*)")


@dataclass(frozen=True)
class Command:
    """`words` follow "nursery". One that is `typed` stands in a shell block, and so must be complete."""

    page: str
    words: tuple[str, ...]
    typed: bool

    def __str__(self):
        return f"{self.page}: {shlex.join(self.words)}"


@cache
def _tokens(path):
    parsed = MarkdownIt().enable("table").parse(path.read_text("utf-8"))
    return [each for token in parsed for each in (token, *(token.children or ()))]


def blocks(page, language):
    return [token.content for token in _tokens(PAGES[page]) if token.type == "fence" and token.info == language]


def commands(page):
    for token in _tokens(PAGES[page]):
        if token.type in ("fence", "code_inline"):
            for line in token.content.replace("\\\n", " ").splitlines():
                if found := _COMMAND.search(line):
                    yield Command(page, tuple(shlex.split(found[1], comments=True)), token.info == "sh")


def links(path):
    places = (token.attrs.get("href") or token.attrs.get("src") for token in _tokens(path))
    return [place for place in places if place and not re.match(r"[a-z]+:", place)]


def anchors(path):
    """As GitHub makes them."""
    tokens, seen = _tokens(path), Counter()
    for at in (at for at, token in enumerate(tokens) if token.type == "heading_open"):
        words = "".join(part.content for part in tokens[at + 1].children)
        slug = re.sub(r"[^\w\- ]", "", words.lower()).replace(" ", "-")
        yield f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1


def names_in(*pages):
    """Every word that those pages set as code."""
    code = (token.content for page in pages for token in _tokens(PAGES[page]) if token.type == "code_inline")
    return {word for text in code for word in re.findall(r"\w[\w-]*", text)}
