import base64
import csv
import os
import re
from itertools import product

import pytest
from rig import SMALL, program, small_run
from selenium import webdriver
from selenium.webdriver.common.by import By

import nursery_lab
from nursery_lab.runs.report import REPORT, report

pytestmark = pytest.mark.slow

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
LABELS = {
    "<i id=injected>kind": ["<script>ran=1</script>", "<img src=x onerror=ran=1>", "</table></svg><h1>", "{{ 7*7 }}"],
    '" onfocus="ran=1': ["<style>*{color:red}", "<!--", "&lt;b&gt;", "W" * 60],
    "size": ["small", "large", "huge"],
}


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
        yield driver


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """A full page, from a table whose labels are markup and script."""
    folder = tmp_path_factory.mktemp("markup")
    with (folder / "objects.csv").open("w", newline="") as file:
        csv.writer(file).writerows([LABELS, *product(*LABELS.values())])
    settings = {
        "operator": "<script>ran=1</script>",
        "world.objects": str(folder / "objects.csv"),
        "learner.kind": "planted",
        "schedule": {"rounds": 10, "batch": 256, "test_episodes": 200},
    }
    return (report(small_run(folder / "run", settings).folder).folder / REPORT).as_uri()


@pytest.fixture
def page(browser, address):
    browser.get(address)
    return browser


def screen(page, width, height=800):
    size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)


def cut_off(page):
    """The headings of the tables that a phone does not show whole."""
    screen(page, 360)
    open_all(page)
    wide = """return [...document.querySelectorAll('table')]
        .filter(table => [table, ...table.querySelectorAll('th, td')]
            .some(one => one.getBoundingClientRect().right > 360))
        .map(table => table.innerText.slice(0, 60))"""
    found = page.execute_script(wide)
    page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    return found


def opened(browser, folder, preset="shapes", **settings):
    run = nursery_lab.run(preset, out=folder, settings=SMALL | settings)
    browser.get((report(run.folder).folder / REPORT).as_uri())
    return run.result


def text_of(page, selector):
    return page.find_element(By.CSS_SELECTOR, selector).text


def open_all(page):
    page.execute_script("document.querySelectorAll('details').forEach(one => one.open = true)")


def test_labels_that_are_markup_stay_text(page):
    open_all(page)
    assert not page.find_elements(By.CSS_SELECTOR, "script, img, #injected, [onfocus], body style, main h1")
    for section in ("lexicons", "marks", "episodes", "record"):
        assert "<script>ran=1</script>" in page.find_element(By.ID, section).text
    assert "{{ 7*7 }}" in page.find_element(By.ID, "marks").text


def test_the_page_loads_nothing_and_breaks_none_of_its_own_policy(page):
    assert page.execute_script("return performance.getEntriesByType('resource')") == []
    assert page.get_log("browser") == []
    assert page.find_element(By.TAG_NAME, "nav").value_of_css_property("display") == "flex"


def test_the_policy_stops_a_script_that_got_in(page):
    page.execute_script("document.body.append(Object.assign(document.createElement('script'), {text: 'ran=1'}))")
    assert page.execute_script("return window.ran") is None
    assert "Content Security Policy" in page.get_log("browser")[0]["message"]


def test_every_link_leads_to_a_place_on_the_page(page):
    lost = "return [...document.links].map(a => a.getAttribute('href')).filter(to => !document.querySelector(to))"
    assert page.execute_script(lost) == []


def test_parts_open_on_demand(page):
    finding = page.find_element(By.ID, "finding-above_chance")
    assert "Success with random messages" not in finding.text
    finding.find_element(By.TAG_NAME, "summary").click()
    assert "Success with random messages" in finding.text


@pytest.mark.parametrize("width", [360, 768, 1280])
def test_the_page_never_scrolls_sideways(page, width):
    screen(page, width)
    open_all(page)
    assert page.execute_script("return document.documentElement.scrollWidth") <= width


def test_a_phone_shows_every_table_whole(page):
    assert cut_off(page) == []


def test_signs_and_images_are_drawn_and_fit_a_phone(browser, tmp_path):
    world = {"world.observe": "pixels", "world.attributes": [2, 2], "world.candidates": 4}
    opened(browser, tmp_path, "drawing", **world | {"learner.kind": "oracle", "schedule.test_episodes": 100})
    assert browser.find_elements(By.CSS_SELECTOR, "#language svg.sign")
    assert browser.execute_script("return document.querySelector('#language img').naturalWidth") == 15
    assert not re.search(r"X[0-9a-f]{8}", text_of(browser, "#language") + text_of(browser, "#episodes"))
    assert (browser.get_log("browser"), cut_off(browser)) == ([], [])


def test_the_first_screen_holds_the_verdict_exact_success_and_the_start_of_the_dictionary(browser, tmp_path):
    hard = {"learner.kind": "planted", "channel.symbols": 15, "schedule.test_episodes": 400, "schedule.batch": 256}
    opened(browser, tmp_path, "compose", **hard)
    parts = (("h1", "language appeared"), (".tiles", "Exactly right, on 25 held-out"), (".dictionary tr", "S0"))
    for width, (selector, words) in product((1280, 390), parts):
        screen(browser, width, 720)
        found = browser.find_element(By.CSS_SELECTOR, selector)
        assert (words in found.text, found.rect["y"] + found.rect["height"] < 720) == (True, True)
    assert not re.search("distractors|easier to tell|model server", text_of(browser, ".caveats"))
    assert not re.search("(?i)ungrounded|disposition|unqualified|lift", text_of(browser, "body"))


@pytest.mark.parametrize(("candidates", "warned"), [(5, True), (9, False)])
def test_an_easy_test_is_a_caveat_only_where_scenes_leave_objects_out(browser, tmp_path, candidates, warned):
    world = {"world.attributes": [3, 3], "world.held_out": 0, "world.candidates": candidates}
    probes = ["seen", "seen.mute", "seen.shuffle", "own_speaker", "same_scene", "same_scene.shuffle"]
    opened(
        browser,
        tmp_path,
        **world | {"learner.kind": "planted", "schedule.test_episodes": 400, "schedule.probes": probes},
    )
    assert ("name objects exactly" in text_of(browser, ".caveats")) == warned


def test_a_perfect_pair_with_too_few_tests_is_told_a_setting_that_settles_it(browser, tmp_path):
    opened(browser, tmp_path / "few", **{"learner.kind": "planted", "schedule.test_episodes": 10})
    assert text_of(browser, "h1").startswith("The pair succeeds 1.00 of the time, but")
    episodes = int(re.search(r"set schedule\.test_episodes = (\d+)", text_of(browser, ".advice"))[1])
    again = opened(browser, tmp_path / "more", **{"learner.kind": "planted", "schedule.test_episodes": episodes})
    assert (again.verdict in ("shared_code", "compositional_language"), again.to_settle) == (True, None)


def test_the_page_prints(page):
    assert base64.b64decode(page.print_page()).startswith(b"%PDF")
