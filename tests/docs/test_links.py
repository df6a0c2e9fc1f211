import json
import subprocess
import sys
from urllib.parse import unquote

import pytest
from docs_rig import PAGES, anchors, links
from rig import ROOT

import nursery_lab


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


def test_the_contents_lead_to_every_page():
    reached = {link.partition("#")[0] for link in links(PAGES["index.md"])}
    assert PAGES.keys() - reached == {"README.md", "index.md"}


@pytest.mark.slow
def test_the_site_builds_with_no_broken_link_and_its_search_knows_the_api(tmp_path):
    built = subprocess.run([sys.executable, "-m", "mkdocs", "build", "-d", tmp_path], cwd=ROOT, capture_output=True)
    assert built.returncode == 0, built.stderr.decode()
    places = {one["location"] for one in json.loads((tmp_path / "search/search_index.json").read_bytes())["docs"]}
    assert {f"api.html#nursery_lab.{name}" for name in nursery_lab.__all__} - places == set()
    assert (tmp_path / "files/examples/tutorial.ipynb").is_file()
