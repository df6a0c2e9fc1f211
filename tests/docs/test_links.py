from urllib.parse import unquote

import pytest
from docs_rig import PAGES, anchors, links


def broken(page):
    for link in links(page):
        file, _, anchor = unquote(link).partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", PAGES)
def test_every_relative_link_and_anchor_resolves(page):
    assert list(broken(PAGES[page])) == []


def test_a_planted_dead_link_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `b`: c\n\n| x |\n| - |\n| [1](#a-b-c) [2](#b) [3](page.md#a-b-c-1) ![4](gone.png) |\n")
    assert list(broken(page)) == ["#b", "page.md#a-b-c-1", "gone.png"]


def test_the_readme_leads_to_every_page():
    reached = {link.partition("#")[0].removeprefix("docs/") for link in links(PAGES["README.md"])}
    assert PAGES.keys() - reached == {"README.md"}
