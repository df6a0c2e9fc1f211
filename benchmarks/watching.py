"""The default run's training time with and without `nursery watch` following it, in turns."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import psutil

from nursery_lab.records.record import open_record

COMMAND = [sys.executable, "-m", "nursery_lab"]
FLAGS = "--headless --disable-gpu --no-first-run --disable-background-networking --window-size=1360,1000"
TICK_SECONDS = 0.1
EVERY_SECONDS = 2  # as in page.js


class Browser:
    def __init__(self):
        from selenium import webdriver

        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        self._driver = webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))
        self.open, self.close = self._driver.get, self._driver.quit

    def turn_to_the_run(self):
        """As a person does on coming back to the tab. From then on the page asks by itself."""
        self._driver.execute_script("document.dispatchEvent(new Event('visibilitychange'))")

    def tick(self):
        pass

    def cpu_seconds(self):
        return sum(map(cpu_seconds, psutil.Process(self._driver.service.process.pid).children(recursive=True)))


class Poller:
    """Asks what the page asks, as often, and draws nothing."""

    def open(self, address):
        self._address, self._key, self._next = urlsplit(address), None, 0

    def turn_to_the_run(self):
        self._key = self._ask("/runs")["only"]

    def tick(self):
        if time.monotonic() >= self._next:
            self._ask("/run", f"&run={self._key}")
            self._next = time.monotonic() + EVERY_SECONDS

    def _ask(self, path, more=""):
        address = self._address._replace(path=path, query=self._address.query + more).geturl()
        with build_opener(ProxyHandler({})).open(address) as answer:
            return json.load(answer)

    def cpu_seconds(self):
        return cpu_seconds(psutil.Process())

    def close(self):
        pass


def cpu_seconds(process):
    with suppress(psutil.NoSuchProcess):
        return sum(process.cpu_times()[:2])
    return 0


@contextmanager
def started(*arguments):
    with subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as one:
        try:
            yield one
        finally:
            one.terminate()


def train_seconds(run):
    result = json.loads(run.communicate()[0] or "{}")
    if result.get("disposition") != "valid":
        sys.exit(f"The run is not valid: {result}")
    return result["train_seconds"]


def alone(flags):
    with tempfile.TemporaryDirectory() as folder, started("run", "--out", folder, *flags) as run:
        return train_seconds(run)


def watched(flags, client):
    """Also the round at which the page joined, and the server's and the client's CPU seconds a second from then on."""
    with tempfile.TemporaryDirectory() as folder, started("watch", folder) as server:
        client.open(server.stdout.readline().decode().strip())
        log = Path(folder, "evidence.sqlite-wal")  # it is there for as long as the run is written

        def clocks():
            return time.monotonic(), cpu_seconds(psutil.Process(server.pid)), client.cpu_seconds()

        with started("run", "--out", folder, *flags) as run:
            while run.poll() is None and not log.exists():
                time.sleep(TICK_SECONDS)
            before = clocks()
            client.turn_to_the_run()
            while run.poll() is None and log.exists():
                client.tick()
                time.sleep(TICK_SECONDS)
            wall, served, drawn = (late - early for early, late in zip(before, clocks(), strict=True))
            client.open("about:blank")
            seconds = train_seconds(run)
        with open_record(Path(folder)) as record:
            if (reading := record.first("run", kind="watching")) is None:
                sys.exit("The run ended before the page joined it. Give more --rounds.")
    return seconds, reading.body.round, served / wall, drawn / wall


def spread(values, places):
    return f"{statistics.median(values):.{places}f} ({min(values):.{places}f} to {max(values):.{places}f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--rounds", type=int, default=2000)
    parser.add_argument("--no-browser", action="store_true", help="measure the server's share alone")
    options = parser.parse_args()
    flags = ["--json", f"--set=schedule.rounds={options.rounds}"]
    real = not options.no_browser and shutil.which("chromium") and shutil.which("chromedriver")
    print("Chromium follows the run." if real else "No browser is used: a script asks what the page would.")

    rows = []
    with closing(Browser() if real else Poller()) as client:
        for repeat in range(options.repeats):
            without = None if repeat % 2 else alone(flags)  # each goes first in half of the pairs
            seconds, joined, served, drawn = watched(flags, client)
            without = without or alone(flags)
            rows.append((seconds / without, served, drawn))
            print(f"seconds of training: alone {without:.2f}, watched {seconds:.2f} from round {joined}", flush=True)
    ratios, served, drawn = zip(*rows, strict=True)
    print(f"watched: {spread(ratios, 3)} times the training time alone")
    print(f"CPU seconds a second while following: server {spread(served, 3)}, client {spread(drawn, 3)}")


if __name__ == "__main__":
    main()
