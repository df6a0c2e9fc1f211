import csv
import json
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import product

import pytest
from console_rig import PLANTED, Client, people
from report.test_page_in_browser import LABELS, browser, cut_off  # noqa: F401
from rig import COMMAND, SMALL, planted, set_flags, small_run
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait
from studies.study_rig import in_this_process, small_study, study_file

import nursery_lab
from nursery_lab.evidence.lock import locked

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=ran=1>"
ENDLESS = SMALL | {
    "learner.kind": planted("Dawdling", "ailing"),
    "learner.how": "one_message",
    "schedule.rounds": 10**6,
    "schedule.batch": 64,
    "babysitter.window": 4,
}


@contextmanager
def command(*arguments):
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


class Page:
    """Parts are replaced as a run goes on, so no element is kept."""

    def __init__(self, driver):
        self.driver, self.script = driver, driver.execute_script

    def until(self, condition):
        return WebDriverWait(self.driver, 90, 0.2).until(lambda _: condition())

    def text(self, name):
        return " ".join(self.script("return document.getElementById(arguments[0]).innerText", name).split())

    def shows(self, name, words):
        self.until(lambda: words in self.text(name))

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def open(self, name):
        link = "const a = [...document.links].find(a => a.text == arguments[0]); a?.click(); return !!a"
        self.until(lambda: self.script(link, name))
        self.until(self.find("#sound").is_displayed)

    def act(self, action, words):
        self.find(f"#{action}").click()
        self.find("#act-words").send_keys(words, Keys.ENTER)
        self.shows("said", f"Recorded a {action} by Bo")


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The real command, over a sealed run whose labels are markup and script."""
    runs = tmp_path_factory.mktemp("runs")
    with (runs / "objects.csv").open("w", newline="") as file:
        csv.writer(file).writerows([LABELS, *product(*LABELS.values())])
    small_run(runs / MARKUP, PLANTED | {"world.objects": str(runs / "objects.csv"), "schedule.test_episodes": 200})
    with command("watch", runs, "--who", "Bo", "--json") as watch:
        yield runs, json.loads(watch.stdout.readline())["address"]
        watch.send_signal(signal.SIGTERM)
        more, complaints = watch.communicate(timeout=60)
    assert (watch.returncode, more, "Traceback" in complaints) == (0, "", False)


@pytest.fixture
def page(browser, served):  # noqa: F811
    browser.get(served[1])
    yield Page(browser)
    asked = browser.execute_script("return performance.getEntriesByType('resource').map(one => one.name)")
    assert asked
    assert all(name.startswith(served[1].partition("?")[0]) for name in asked)
    assert browser.get_log("browser") == []
    assert browser.execute_script("return window.ran ?? document.querySelector('img, #injected, [onfocus]')") is None


def test_a_live_run_is_followed_noted_paused_and_stopped(page, served):
    folder = served[0] / "live"
    points = "return document.querySelector('#curve .line')?.points.length ?? 0"
    with command("run", "--out", folder, *set_flags(ENDLESS)) as run:
        page.open("live")
        page.shows("events", "Collapse")
        page.shows("lexicons", "A 10 terms")
        assert "playing" in page.text("head")
        before = page.script(points)
        page.until(lambda: page.script(points) > before)
        page.act("note", MARKUP)
        page.shows("events", MARKUP)
        page.act("pause", "lunch")
        assert run.wait(60) == 0
    page.shows("head", "entries verified")
    with command("resume", folder, "--who", "Cy") as run:
        page.shows("events", "Resume by Cy")
        paused, resumed = (
            re.search(rf"{act} by \w+ round ([\d,]+)", page.text("events"))[1] for act in ("Pause", "Resume")
        )
        assert (resumed, "the start" in page.text("events").partition("Pause by")[0]) == (paused, False)
        page.act("stop", "enough")
        assert run.wait(60) == 1
    page.shows("head", "sealed as aborted")
    assert people(folder) == [
        ("watching", "reading", "Bo", None, "watch"),
        ("watching", "note", "Bo", None, MARKUP),
        ("intervention", "pause", "Bo", "lunch", None),
        ("intervention", "resume", "Cy", None, None),
        ("intervention", "stop", "Bo", "enough", None),
    ]
    assert nursery_lab.verify(folder).ok
    assert not (folder / "evidence.sqlite-wal").exists()


def test_the_slider_goes_back_and_an_episode_is_seen_from_each_side(page):
    page.open(MARKUP)
    last = page.text("episode")
    assert "final lexicons" in page.text("lexicons")
    assert "<script>ran=1</script>" in page.text("lexicons")
    page.find("#slider").send_keys(Keys.HOME, Keys.RIGHT)
    page.shows("lexicons", "up to this round")
    page.until(lambda: page.find("#round").get_property("value") == "2")
    assert page.text("episode") != last
    for view, words in (("a", "Sees target"), ("b", "Sees candidates"), ("operator", "The scene")):
        page.script(f"document.getElementById('view-{view}').click()")
        page.shows("episode", words)
    page.find("#follow").click()
    page.until(lambda: page.text("episode") == last)


def test_a_typed_message_gets_a_pick_beside_a_prediction(page):
    page.open(MARKUP)
    page.find("#ask input").send_keys(Keys.ENTER)
    page.shows("answer", "Among 48 objects ✓ as its ledger predicted")
    assert page.text("answer").count("PICKED") == 2
    page.driver.set_window_size(500, 800)
    assert page.script("return document.documentElement.scrollWidth <= innerWidth")
    page.find("#ask input").send_keys(MARKUP, Keys.ENTER)
    page.shows("answer", "The message is refused")
    page.find("#ask input").send_keys(Keys.BACKSPACE)
    assert page.text("answer") == ""


def test_clicked_entries_make_a_message_whose_object_is_picked_in_a_scene_that_holds_it(page):
    page.open(MARKUP)
    assert "Send to B" in page.text("ask").partition("Send to A")[0]
    for row, place in ((1, 1), (1, 3), (2, 2), (3, 3)):
        page.script(f"document.querySelectorAll('.entries')[{row - 1}].children[{place}].click()")
    meant = page.script(
        "return [...document.querySelectorAll('.entries [aria-pressed=true]')].map(b => b.firstChild.data)"
    )
    page.find("#ask .main").click()
    page.shows("answer", "B heard")
    picks = page.script("return [...document.querySelectorAll('.chosen th')].map(one => one.textContent)")
    assert [[word.strip() for word in pick.split("·")] for pick in picks] == [[word.strip() for word in meant]] * 2
    Select(page.find("#object")).select_by_index(5)
    page.shows("speech", "B says")
    assert "A says" in page.text("speech")


def test_clicks_never_make_a_message_that_is_too_short_or_too_long(page):
    page.open(MARKUP)
    entry = "document.querySelectorAll('.entries')[{}].children[1]".format
    page.script(f"{entry(0)}.click()")
    assert page.find("#ask input").get_property("value").endswith(", ·, ·")
    page.find("#ask .main").click()
    page.shows("answer", "B heard")
    page.script(f"{entry(2)}.dataset.size = 2; {entry(1)}.click(); {entry(2)}.click()")  # as a word of two marks has
    assert page.script(f"return [{entry(0)}, {entry(1)}, {entry(2)}].map(one => one.ariaPressed)") == [
        "false",
        "true",
        "true",
    ]


def test_a_slider_dragged_faster_than_the_address_can_follow_ends_on_its_own_rounds_lexicon(page):
    page.open(MARKUP)
    drag = """const slider = document.getElementById('slider');
        for (const round of arguments[0]) { slider.value = round; slider.dispatchEvent(new Event('input')); }"""
    page.script(drag, [6] * 300 + [2])
    page.shows("lexicons", "up to this round")
    assert (page.text("as-of"), page.find("#slider").get_property("value")) == ("after round 2", "2")


def test_a_sealed_run_shows_its_answer_and_links_to_a_report_that_counts_terms_alike(page, served):
    page.open(MARKUP)
    assert "The pair succeeds 1.00 of the time" in page.text("result")
    assert "part by part" in page.text("language")
    counts = re.findall(r"[AB] \d+ terms", page.text("lexicons"))
    here = page.driver.current_url
    page.driver.get(page.find("#report").get_property("href"))
    assert f"When speaking {', '.join(counts)}, most" in page.text("lexicons")
    assert page.find("nav").value_of_css_property("display") == "flex"
    page.driver.get(here)
    page.until(page.find("#sound").is_displayed)
    assert cut_off(page.driver) == []


def test_it_waits_for_a_first_run_and_then_compares_runs_and_follows_a_study(browser, tmp_path):  # noqa: F811
    with command("watch", tmp_path / "runs", "--json") as watch:
        browser.get(json.loads(watch.stdout.readline())["address"])
        page = Page(browser)
        page.shows("runs", "There is no run under")
        for name, candidates in (("few", 3), ("many", 6)):
            small_run(tmp_path / "runs" / name, PLANTED | {"world.candidates": candidates})
        page.until(lambda: page.script("return document.querySelectorAll('#runs input').length") == 2)
        page.script("document.querySelectorAll('#runs input').forEach(box => box.click())")
        page.find("#compare").click()
        page.shows("many", "world.candidates 3 6")
        assert cut_off(browser) == []
        rule = '[[rule]]\ntest = "greater"\nagainst = 0.9\nof = "median"'
        study = small_study(study_file(tmp_path, rule, "seeds = 5"), tmp_path / "runs" / "claim", stop_after=2)
        page.script("location.hash = ''")
        page.until(lambda: page.script("const a = document.querySelector('a[href*=study]'); a?.click(); return !!a"))
        page.shows("many", "2 of 5 runs played")
        assert "Decision" not in page.text("many")
        with in_this_process():
            nursery_lab.resume(study.folder)
        page.shows("many", "The hypothesis is not supported")
        assert page.script("return document.querySelectorAll('#many .drawing svg').length") >= 2
        assert cut_off(browser) == []
        browser.get("about:blank")
    browser.get_log("browser")


def test_ctrl_c_quits_cleanly_while_a_reading_waits_for_a_slow_run(paused):
    with locked(paused), ThreadPoolExecutor() as pool, command("watch", paused, "--wait", "600") as watch:
        client = Client.at(watch.stdout.readline().strip())
        waiting = pool.submit(client.get, "/run", run=client.key())
        time.sleep(1)
        client.send("/")  # so the server has taken the request before this one
        watch.send_signal(signal.SIGINT)
        complaints = watch.communicate(timeout=60)[1]
    assert (watch.returncode, len(complaints.splitlines())) == (0, 1)
    assert "was ended" in waiting.result()["problem"]
    assert people(paused) == []
