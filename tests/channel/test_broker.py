"""The broker, with real seats and a scripted server: what it refuses to send, and what it does when a server fails."""

import json
import re
from dataclasses import replace

import pytest
from llm_rig import competent, llm_run, llm_settings, spoiling
from model_rig import Call, Raw, Say, model_server, prompt_tokens, refusal
from rig import contents, entries, nursery, set_flags

import nursery_lab
from nursery_lab.lab.api import prepare
from nursery_lab.lab.estimating import estimate
from nursery_lab.lab.replaying import replay
from nursery_lab.learners.llm.context import Context

KEY = "sk-test-0123456789abcdefghij"


def replayed(folder, solo=False):
    return replay(folder, lambda _: None, solo=solo).first_difference


def moves(folder):
    return [
        entry.data for log in ("channel", "world") for entry in entries(folder, log) if entry.body.kind != "refusal"
    ]


def _in_the_turn(pattern):
    return lambda prompt: replace(prompt, user=re.sub(rf"(?s)(# Now\n.*?){pattern}[^\n]*\n", r"\1", prompt.user))


@pytest.mark.parametrize(
    ("lose", "words", "step"),
    [
        (_in_the_turn("You received"), 'the line "You received: S0', 1),
        (_in_the_turn("Candidates"), 'the line "Candidates', 1),
        (lambda prompt: replace(prompt, user=re.sub("Outcome.*\n", "", prompt.user)), "the last outcome", 0),
        (lambda prompt: replace(prompt, system="Be helpful."), "the contract", 0),
        (lambda prompt: replace(prompt, tool=None), "its tool", 0),
    ],
)
def test_a_request_that_lacks_an_input_is_never_sent_and_stops_the_run_on_that_turn(
    tmp_path, monkeypatch, lose, words, step
):
    fitted = Context.fitted

    def faulty(self, *arguments):  # only in round 6, when past episodes hold the same lines
        return lose(fitted(self, *arguments)) if len(self.episodes) == 6 else fitted(self, *arguments)

    monkeypatch.setattr(Context, "fitted", faulty)
    with model_server(competent) as server:
        result = llm_run(tmp_path, server, {"schedule.rounds": 10}).result
    assert (result.disposition, result.verdict, result.findings["channel_clean"].status) == ("invalid", None, "fail")
    assert f"in round 6, step {step} lacks {words}" in result.reason
    assert len(server.requests) == 12 + step
    assert nursery_lab.verify(tmp_path).ok


def test_sandboxed_seats_play_with_a_key_that_is_never_stored_and_replay_needs_no_server(
    bubblewrap, tmp_path, monkeypatch
):
    monkeypatch.setenv("MODEL_KEY", KEY)
    echo = spoiling(lambda request: Raw(500, {"error": f"bad {request.headers['authorization']}"}), lambda n: n == 1)
    settings = {"isolation": "sandbox", "learner.api_key_env": "MODEL_KEY", "schedule.test_episodes": 6}
    with model_server(echo) as server:
        result = llm_run(tmp_path, server, settings).result
    assert (result.disposition, result.isolation) == ("valid", "sandbox")
    assert {request.headers["authorization"] for request in server.requests} == {f"Bearer {KEY}"}
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert KEY.encode() not in stored
    assert any(server.requests[0].body in data for log, _, data in contents(tmp_path) if log == "ledger-a")
    monkeypatch.delenv("MODEL_KEY")
    assert (replayed(tmp_path), replayed(tmp_path, solo=True)) == (None, None)


def _short(share):
    return lambda request: Call(competent(request).arguments, prompt_tokens=int(prompt_tokens(request.sent) * share))


@pytest.mark.parametrize(
    ("spoil", "start", "disposition", "words", "requests"),
    [
        (_short(0.2), 2, "invalid", "cut the prompt short", 3),
        (lambda _: refusal("a prefill cannot be used with thinking"), 2, "aborted", "the set-up's", 3),
        (lambda _: refusal("exceeds the context window"), 2, "aborted", "context_tokens", None),
        (lambda _: Raw(401, {"error": "no"}), 0, "aborted", "api_key_env", 1),
        (lambda _: Raw(503, "down"), 0, "aborted", "the server's", 3),
        (lambda _: Say("", reasoning="Wait. " * 99, cut=True), 0, "aborted", "Raise reasoning_tokens", 3),
    ],
)
def test_a_fault_that_lasts_ends_in_a_named_sealed_stop(tmp_path, spoil, start, disposition, words, requests):
    with model_server(spoiling(spoil, lambda number: number >= start)) as server:
        result = llm_run(tmp_path, server).result
    assert (result.disposition, words in result.reason) == (disposition, True), result.reason
    assert requests in (None, len(server.requests))
    assert nursery_lab.verify(tmp_path).ok
    assert (replayed(tmp_path), replayed(tmp_path, solo=True)) == (None, None)


@pytest.mark.parametrize("down", [Raw(503, "down"), Raw(429, {"error": {"code": "insufficient_quota"}})])
def test_an_outage_pauses_a_run_that_has_something_to_lose(tmp_path, down):
    settings, outage = {"schedule.rounds": 6}, [True]
    with model_server(competent) as server:
        llm_run(tmp_path / "alone", server, settings)
    with model_server(spoiling(lambda _: down, lambda number: number >= 7 and outage)) as server:
        paused = llm_run(tmp_path / "run", server, settings).result
        outage.clear()
        before = len(server.requests)
        result = nursery_lab.resume(tmp_path / "run").result
    assert (paused.disposition, "HTTP" in paused.reason, result.disposition) == ("unfinished", True, "valid")
    assert (len(server.requests) - before, sum(one.lost for one in result.models.values())) == (5, 0)
    assert [data for data in moves(tmp_path / "run") if data] == [data for data in moves(tmp_path / "alone") if data]
    assert replayed(tmp_path / "run") is None


@pytest.mark.parametrize("cap", [{"budget.tokens": 9000}, {"budget.cost": 0.018, "learner.prompt_price": 2.0}])
def test_a_cap_pauses_the_run_before_it_is_passed_and_no_call_is_paid_for_twice(tmp_path, cap):
    with model_server(competent) as server:
        result, sittings = llm_run(tmp_path, server, {"schedule.rounds": 12} | cap).result, 1
        assert (result.disposition, next(iter(cap)) in result.reason) == ("unfinished", True)
        assert 5000 < sum(one.prompt_tokens for one in result.models.values()) <= 9000
        while result.disposition == "unfinished" and sittings < 10:
            result, sittings = nursery_lab.resume(tmp_path).result, sittings + 1
    assert (result.disposition, len(server.requests), sittings > 2) == ("valid", 24, True)


def test_tests_are_sized_to_the_budget_and_the_estimate_comes_first_and_holds(tmp_path):
    with model_server(competent) as server:
        free = prepare("llm", None, 1, llm_settings(server))[0]
        capped = prepare("llm", None, 1, llm_settings(server, **{"budget.tokens": estimate(free).tokens // 2}))[0]
        flags = set_flags(llm_settings(server, **{"schedule.rounds": 4, "schedule.test_episodes": 0}))
        dry = nursery("run", "llm", "--out", tmp_path, "--dry-run", "--json", *flags)
        assert (server.requests, list(tmp_path.iterdir())) == ([], [])
        ran = nursery("run", "llm", "--out", tmp_path, "--json", *flags)
    assert set(capped.schedule.options.probes) < set(free.schedule.options.probes)
    assert "seen.shuffle" in capped.schedule.options.probes
    assert ran.stderr.startswith("Without retries, this needs at most 8 model calls")
    used = sum(one["prompt_tokens"] + one["completion_tokens"] for one in json.loads(ran.stdout)["models"].values())
    assert (json.loads(dry.stdout)["calls"], used < json.loads(dry.stdout)["tokens"] < 4 * used) == (8, True)
