import dataclasses
import re
import shutil
from hashlib import sha256
from html import unescape

import msgspec
import numpy as np
import pytest
from rig import ROOT, entries, nursery, planted, shared, small_run, tamper

from nursery_lab import Claim, Term
from nursery_lab.analysis.findings import NAMES
from nursery_lab.analysis.judging import Finding
from nursery_lab.analysis.verdict import SENTENCES
from nursery_lab.records.record import Entry
from nursery_lab.report import scales
from nursery_lab.report.heat import heat_maps
from nursery_lab.report.page import render
from nursery_lab.runs.analyse import examine

SPEAKING = {"learner.kind": "planted", "schedule.rounds": 10, "schedule.batch": 256, "schedule.test_episodes": 400}


def page_of(folder):
    with examine(folder) as (record, analysis):
        return render(record, analysis)


def played(folder, settings):
    return page_of(small_run(folder, settings).folder)


def text(page, section=None):
    if section:
        page = re.search(rf'<(\w+)[^>]* id="{section}".*?</\1>', page, re.DOTALL)[0]
    return " ".join(unescape(re.sub(r"<style>.*?</style>|<[^>]+>", " ", page, flags=re.DOTALL)).split())


@pytest.fixture(scope="module")
def language(tmp_path_factory):
    return small_run(tmp_path_factory.mktemp("language"), SPEAKING)


@pytest.fixture(scope="module")
def page(language):
    return page_of(language.folder)


@pytest.mark.slow
def test_the_top_gives_the_verdict_and_what_it_does_not_show(page):
    top = text(page, "verdict")
    assert SENTENCES["compositional_language"] in top
    for words in ("Track control", "Isolation inline", "anecdote", "shared one process", "no evidence of emergence"):
        assert words in top
    assert "its own thresholds" not in top


def test_every_finding_is_given_in_words_with_each_directions_interval(page, language):
    for name in NAMES:
        finding = language.result.findings[name]
        assert f"{finding.status.replace('_', ' ')} {finding.sentence}" in text(page, f"finding-{name}")
    low, high = language.result.findings["above_chance"].b_to_a.interval
    assert re.search(rf"B → A [^A]* {low:.2f} to {high:.2f} needs 0.10", text(page, "finding-above_chance"))


def test_near_neighbours_stand_beside_generalises_even_with_nothing_held_out(tmp_path):
    shown = text(played(tmp_path, {"world.held_out": 0.0}), "finding-generalises")
    assert "not run" in shown
    assert "A → B, colour" in shown


def test_the_heat_map_finds_a_planted_code(language):
    with examine(language.folder) as (record, analysis):
        for heat in heat_maps(record, analysis.probes):
            assert (np.array([row.shares for row in heat.rows]) == 1).tolist() == np.eye(15, dtype=bool).tolist()


@pytest.mark.slow
def test_two_dialects_show_forks_and_one_code_shows_none(tmp_path, page):
    dialects = {
        "learner.a": {"speaks": "parts", "hears": "other_parts"},
        "learner.b": {"speaks": "other_parts", "hears": "parts"},
    }
    forked = text(played(tmp_path, SPEAKING | dialects), "lexicons")
    assert "≠ fork" in forked
    assert "Outside analysis" in forked
    assert "No forks" not in forked
    assert "No forks" in text(page, "lexicons")


def test_each_forecast_stands_beside_its_rivals(page, language):
    for forecast in language.result.forecasts["a_to_b"]:
        scores = (
            forecast.bits[name]
            for name in ("ledger", "chance", "shuffled_ledger", "transcript", "dictionary", "unedited")
        )
        assert " ".join(f"{bits:z.2f}" for bits in scores).replace("-", "\N{MINUS SIGN}") in text(page, "predictions")


def test_the_record_has_the_final_roots_and_the_key(page, language):
    record = text(page, "record")
    for log, head in entries(language.folder, "run", kind="heads")[-1].body.heads.items():
        assert f"Log {log} size {head.size:,} root {head.root}" in record
    assert language.result.key in record
    assert "No receipt is stored" in record


def test_the_same_evidence_gives_the_same_bytes_wherever_it_lies(page, language, tmp_path):
    moved = page_of(shutil.copytree(language.folder, tmp_path / "moved"))
    assert sha256(moved.encode()).digest() == sha256(page.encode()).digest()
    assert str(ROOT) not in page


def test_a_changed_threshold_is_announced_at_the_top(tmp_path):
    page = played(tmp_path, {"thresholds.gain": 0.01})
    assert "its own thresholds" in text(page, "verdict")
    assert "thresholds.gain 0.01 0.1" in text(page, "record")


def test_receipts_recoveries_and_warnings_are_listed(copy, monkeypatch):
    (copy / "blobs" / "stray").write_text("")
    with examine(copy) as (record, analysis):
        real, recovery = record.entries, Entry(msgspec.structs.replace(record.head, round=3, reason="power cut"), None)
        monkeypatch.setattr(record.reader, "anchors", lambda: [(2, "rfc3161", b"")])
        monkeypatch.setattr(
            record, "entries", lambda *log, **f: [recovery] if "recovery" in f.values() else real(*log, **f)
        )
        shown = text(render(record, analysis), "record")
    assert "A receipt of kind rfc3161 is stored for the checkpoint of size 2" in shown
    assert "checked by playing again from round 3: power cut" in shown
    assert "No entry names blob stray" in shown


@pytest.mark.parametrize("status", ["pass", "fail"])
def test_a_replay_is_shown_as_the_operators_word(sealed, status):
    with examine(sealed.folder) as (record, analysis):
        findings = analysis.result.findings | {"replays": Finding(status=status, sentence="It was replayed.")}
        result = msgspec.structs.replace(analysis.result, findings=findings)
        shown = text(render(record, dataclasses.replace(analysis, result=result)), "finding-replays")
    assert f"{status} It was replayed." in shown
    assert ("operator's word" in shown) == (status == "pass")


def test_evidence_that_fails_verification_shows_only_the_problem(copy, sealed):
    tamper(copy, "UPDATE entries SET data = x'00' WHERE log = 'channel' AND seq = 3")
    shown = text(page_of(copy))
    assert "in the channel log, at entry 3" in shown
    assert "control" not in shown
    assert sealed.result.key not in shown


def test_an_aborted_run_gives_its_reason_and_no_verdict(tmp_path):
    page = played(tmp_path, {"learner.kind": planted("Failing"), "learner.how": "raises"})
    assert "There is no verdict: the run is aborted." in text(page, "verdict")
    assert "out of ideas" in text(page, "verdict")
    assert "The end of training" in text(page, "episodes")
    assert str(ROOT) not in page


@pytest.mark.slow
def test_an_invalid_run_does_not_headline_its_success(tmp_path):
    top = text(played(tmp_path, SPEAKING | {"world.kind": "leaky", "learner.hears": "the_leak"}), "verdict")
    assert "the run is invalid" in top
    assert "Success on seen objects" not in top


def test_an_unfinished_run_says_that_it_is_not_sealed(tmp_path):
    page = played(tmp_path, {"isolation": "process", "learner.kind": planted("Failing"), "learner.how": "is_killed"})
    assert "the run is unfinished" in text(page, "verdict")
    assert "not sealed" in text(page, "record")


def test_a_stored_folder_without_probes_says_what_is_missing():
    page = page_of(ROOT / "tests" / "stored" / "format-1")
    assert "There are no metrics" in text(page, "metrics")
    assert "No prediction was tested" in text(page, "predictions")


def test_a_run_of_no_rounds_has_no_curve(tmp_path):
    assert "No training round was played" in text(played(tmp_path, {"schedule.rounds": 0}), "learning")


def test_fixed_roles_show_one_direction(tmp_path):
    shown = text(played(tmp_path, SPEAKING | {"schedule.roles": "fixed"}))
    assert "A → B" in shown
    assert "B → A" not in shown


@pytest.mark.parametrize("world", ["Affect", "Negotiation", "Cipher", "FirstContact"])
def test_a_world_without_objects_shows_its_messages(tmp_path, world):
    page = played(tmp_path, {"world.kind": planted(world, "worlds"), "learner.kind": planted("Plain")})
    assert "no task to judge" in text(page, "verdict")
    assert re.search(r"A talk S\d\d S\d\d S\d\d", text(page, "episodes"))
    assert ("Learner C" in text(page, "record")) == (world == "Cipher")


def test_refusals_are_counted_and_silence_is_drawn(tmp_path, page):
    refused = played(tmp_path, {"learner.kind": planted("Stubborn"), "learner.how": "long"})
    assert re.search(r"A too_long \d+", text(refused, "refusals"))
    assert "(nothing)" in text(refused, "episodes")
    assert "refused no move" in text(page, "refusals")


def test_a_real_table_is_shown_in_its_own_words(tmp_path):
    assert "Adelie" in text(played(tmp_path, {"world.objects": str(shared("data/penguins.csv"))}), "marks")


def with_ledger(folder, monkeypatch, claims, history):
    with examine(folder) as (record, analysis):
        bodies = (msgspec.structs.replace(record.head, round=round_) for round_ in range(len(history)))
        dated = list(zip(bodies, history, strict=True))
        monkeypatch.setattr(record, "lexicon", lambda seat: claims)
        monkeypatch.setattr(record, "lexicon_history", lambda seat: dated)
        return render(record, analysis)


def claim(marks=(0,), weights=(), **fields):
    return Claim(term=Term(marks), use="speaking", weights=np.array(weights), confidence=0.5, **fields)


def test_a_long_history_keeps_its_first_and_latest_entries(sealed, monkeypatch):
    history = [claim(weights=np.eye(15)[n % 2], event="revised", gloss=f"idea {n}") for n in range(1000)]
    shown = text(with_ledger(sealed.folder, monkeypatch, [], history), "changes")
    assert re.search(r"round 1 revised \w+ \w+ 1.00 idea 0 994 more between round 996 .* idea 999", shown)


def test_odd_claims_are_shown_as_text_and_cannot_swell_the_page(sealed, monkeypatch):
    claims = [
        claim(tuple(range(-5, 5000)), support=-3.0),
        claim((1,), np.full(15, 1e300), gloss="<b>bold</b>\u202e"),
        claim((2,), np.ones(15, bool)),
        *(claim((mark,), gloss='"' * 100_000) for mark in range(3, 3000)),
    ]
    page = with_ledger(sealed.folder, monkeypatch, claims, claims)
    assert "&lt;b&gt;bold&lt;/b&gt;\ufffd" in page
    assert len(page.encode()) < 2_000_000


@pytest.mark.slow
def test_a_wide_table_of_long_labels_stays_under_two_megabytes(tmp_path):
    codes = [range(16), *np.random.default_rng(0).integers(6, size=(200, 16)).tolist()]
    (tmp_path / "wide.csv").write_text("\n".join(",".join(f"v{code}{'&' * 60}" for code in row) for row in codes))
    settings = {"world.objects": str(tmp_path / "wide.csv"), "learner.kind": "planted", "channel.length": 16}
    settings["channel.symbols"] = 96
    page = played(tmp_path / "run", settings)
    assert "the 32 commonest of 96 values" in text(page, "marks")
    assert len(page.encode()) < 2_000_000


def test_an_axis_grows_only_for_values_well_outside_it():
    assert scales.axis(-0.05, 1.01, None) == scales.Axis(0, 1)
    assert scales.axis(-0.8, 1.4) == scales.Axis(-1, 1.5)


def test_a_page_is_never_written_over_the_evidence(copy):
    before = (copy / "evidence.sqlite").read_bytes()
    ran = nursery("report", copy, "--out", copy / "evidence.sqlite")
    assert (ran.returncode, ".html" in ran.stderr) == (2, True)
    assert (copy / "evidence.sqlite").read_bytes() == before
