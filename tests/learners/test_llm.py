"""The llm learner against a scripted server: what the model is shown, and what comes of its replies."""

import json
import random
import re
from hashlib import sha256

import pytest
from jsonschema import validate
from llm_rig import after, candidates, competent, llm_run, llm_settings, parts, spoiling
from model_rig import Call, Raw, Say, model_server, prompt_tokens, reply_body
from rig import entries, nursery, planted

import nursery_lab
from nursery_lab.audit.verification import verify
from nursery_lab.learners.llm import actions, contract, faults
from nursery_lab.models import schemas
from nursery_lab.records.record import open_record
from nursery_lab.runs.api import prepare
from nursery_lab.runs.model_budget import estimate
from nursery_lab.runs.replay import replay

GOOD = {"symbols": ["S03"], "features": [], "confidence": 0.5}
THINKING = {
    "learner.api": "anthropic",
    "learner.thinking": "on",
    "learner.reasoning_tokens": 1024,
    "learner.temperature": 1,
}
WRITTEN = json.dumps({"name": "emit", "arguments": GOOD})


def messages(folder):
    return [entry.array().tolist() for entry in entries(folder, "channel", kind="message")]


def test_a_pair_played_with_no_tests_is_told_to_set_as_many_as_a_model_can_afford(tmp_path):
    with model_server(competent) as server:
        result = llm_run(tmp_path, server).result
    assert result.to_settle.endswith("with its tests: set schedule.test_episodes = 160.")


@pytest.mark.slow
def test_a_pair_that_slips_once_in_twenty_moves_gets_its_verdict_from_the_default_tests(tmp_path):
    rng = random.Random(5)

    def slipping(request):
        given = competent(request).arguments
        if len(server.requests) > 80 and rng.random() < 0.05:
            given |= {"symbols": ["S08"]} if "symbols" in given else {"choice": given["choice"] % 4 + 1}
        return Call(given)

    with model_server(slipping) as server:
        result = nursery_lab.run("llm", out=tmp_path, settings=llm_settings(server)).result
    assert (result.verdict, result.track, result.episodes) == ("shared_code", "pretrained", 40)
    assert {result.findings[name].status for name in ("learned", "ledgers_agree", "ledger_predicts")} == {"pass"}
    assert all(0.8 < way.value < 1 for way in result.success["seen"].values())
    assert sum(one.calls for one in result.models.values()) == len(server.requests)
    assert all(one.reused > one.calls == one.clean for one in result.models.values())
    assert "share the model server" in result.residual_routes[0]
    assert "Model calls" in (tmp_path / "report.html").read_text()


@pytest.mark.slow
def test_a_perfect_pair_gets_its_verdict_on_the_manuals_budget_and_the_estimate_is_close(tmp_path):
    with model_server(competent) as server:
        settings = llm_settings(server, **{"budget.tokens": 2_000_000, "learner.api": "responses"})
        foreseen = estimate(prepare("llm", None, 1, settings)[0])
        result = nursery_lab.run("llm", out=tmp_path, settings=settings).result
    used = sum(one.prompt_tokens + one.completion_tokens for one in result.models.values())
    assert (result.verdict, result.findings["learned"].status) == ("shared_code", "pass")
    assert (used < foreseen.tokens < 1.25 * used, len(server.requests) <= foreseen.calls) == (True, True)


@pytest.mark.slow
def test_a_pair_that_brings_its_code_with_it_has_not_learned(tmp_path):
    def ready(request):
        now = parts(request)[1]
        if target := after("Target", now):
            return Call({"symbols": [target.replace("F", "S")], "features": [target], "confidence": 1})
        meant = after("You received", now).replace("S", "F")
        return Call({"choice": candidates(now).index(meant) + 1, "features": [meant], "confidence": 1})

    tests = {"schedule.probes": ["seen", "untrained"], "schedule.test_episodes": 40, "learner.temperature": 0}
    with model_server(ready) as server:
        result = llm_run(tmp_path, server, tests | {"learner.private_names": False}).result
    assert (result.success["seen"]["a_to_b"].value, result.findings["learned"].status) == (1, "fail")
    assert not any("# Past" in request.sent.user for request in server.requests[-8:])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "draws"),
    [({}, 12), ({"learner.api": "anthropic"}, 12), ({"learner.temperature": 0.7}, 2), (THINKING, 12)],
)
def test_a_sampled_reply_is_one_trial_of_a_test_and_the_next_test_gets_it_free(tmp_path, settings, draws):
    tests = {"schedule.probes": ["seen", "seen.mute"], "schedule.test_episodes": 12, "schedule.roles": "fixed"}
    with model_server(competent) as server:
        assert llm_run(tmp_path, server, tests | settings).result.disposition == "valid"
    spoken = [request.sent for request in server.requests[4:] if request.sent.tools[0].name == "emit"]
    assert len(spoken) == draws  # so short a test has two targets
    assert len({sent.seed for sent in spoken}) == (1 if settings else draws)
    assert replay(tmp_path, lambda _: None).ok


def test_a_ledger_that_outgrows_the_window_loses_its_oldest_entries_and_not_the_run(tmp_path):
    def inventive(request):
        marks = [f"S{1 + (len(server.requests) >> shift) % 8:02}" for shift in (1, 4)]
        claims = [{"position": position, "feature": "F01"} for position in (1, 2)]
        return Call({"symbols": marks, "choice": 1, "features": ["F01"], "confidence": 1, "parts": claims})

    with model_server(inventive) as server:
        settings = {"schedule.rounds": 20, "channel.length": 2, "learner.context_tokens": 2400}
        assert llm_run(tmp_path, server, settings).result.disposition == "valid"
    assert "Older entries are left out.\nS" in server.requests[-2].sent.user.replace("Receiving", "S")


@pytest.mark.slow
def test_without_memory_the_same_pair_has_nothing_to_go_on(tmp_path):
    with model_server(competent) as server:
        settings = llm_settings(server, **{"learner.memory": False, "schedule.probes": ["seen"], "schedule.rounds": 20})
        settings |= {"schedule.test_episodes": 60}
        result = nursery_lab.run("llm", out=tmp_path, settings=settings).result
    assert result.success["seen"]["a_to_b"].value < 0.45
    assert not any("# Past" in one.sent.user or "# Your ledger" in one.sent.user for one in server.requests)


def test_a_model_sees_opaque_features_under_names_of_its_own_and_nothing_of_its_partner(tmp_path):
    def confiding(request):
        return Call(competent(request).arguments | {"inferred": f"secret of {request.sent.model}"})

    with model_server(confiding) as server:
        run = llm_run(tmp_path, server, {"schedule.rounds": 12, "learner.a.model": "one", "learner.b.model": "two"})
    texts = {
        model: "".join(r.body.decode() for r in server.requests if r.sent.model == model) for model in ("one", "two")
    }
    assert ("secret of one" in texts["one"], "secret of one" in texts["two"]) == (True, False)
    with open_record(tmp_path) as record:
        (attribute,) = record.catalogue.objects.attributes
    assert not re.search(rf"\b({'|'.join([attribute.name, *attribute.values])})\b", texts["one"] + texts["two"])
    names = {"one": {}, "two": {}}
    speaking = (request for request in server.requests if request.sent.tools[0].name == "emit")
    for request, target in zip(speaking, run.table("episodes")["target_object"], strict=True):
        names[request.sent.model][target] = after("Target", parts(request)[1])
    assert any(names["one"][target] != names["two"][target] for target in names["one"].keys() & names["two"].keys())


def test_the_contract_and_the_framing_are_hashed_apart(tmp_path):
    with model_server(competent) as server:
        llm_run(tmp_path, server, {"learner.framing": "Nobody can help."})
    with open_record(tmp_path) as record:
        assert record.manifest.prompts["a.framing"] == sha256(b"Nobody can help.").hexdigest()
        # A new wording needs a new version.
        assert record.manifest.prompts["b.contract-1"][:16] == "67a319375fd5750d"
    assert server.requests[0].sent.system == f"{contract.CONTRACT}\n\nNobody can help."


@pytest.mark.parametrize("verb", ["speak", "act", "display", "reflect"])
def test_the_prompt_asks_for_just_what_the_schema_takes_and_never_for_an_id(verb):
    tool = actions.tool_for(verb, {"symbols": 32, "length": 3, "max_repeats": 3}, 5, ["F02", "F01"])
    asked = re.findall(r"(?m)^- (\w+) ", "\n".join(schemas.in_words(tool)))
    assert asked == list(tool.schema["properties"])
    assert not {"id", "turn", "sender"} & set(asked)
    validate(schemas.largest(tool.schema), tool.schema)
    assert faults.fault_in(schemas.largest(tool.schema), tool) is None


def _two_calls(request):
    return Raw(200, reply_body("chat", calls=[("emit", GOOD)] * 2, prompt=prompt_tokens(request.sent)))


BAD_REPLIES = {
    "prose that says it was sent": (lambda _: Say("I have sent S03."), "model", "no_call"),
    "only reasoning": (lambda _: Say("", reasoning="Wait, let me count again."), "model", "empty"),
    "reasoning that spends the budget": (lambda _: Say("", reasoning="Wait. " * 300, cut=True), "ours", "truncated"),
    "one line over and over": (lambda _: Say("P = \n" * 500, cut=True), "model", "truncated"),
    "two calls": (_two_calls, "model", "multiple_calls"),
    "an invented action": (lambda _: Call(GOOD, name="reset_channel"), "model", "malformed"),
    "a look-alike": (lambda _: Call(GOOD | {"symbols": ["\u040503"]}), "model", "unknown_mark"),
    "a word": (lambda _: Call(GOOD | {"symbols": ["heart"]}), "model", "unknown_mark"),
    "an empty message": (lambda _: Call(GOOD | {"symbols": []}), "model", "too_short"),
    "a long message": (lambda _: Call(GOOD | {"symbols": ["S01"] * 9}), "model", "too_long"),
    "no claim": (lambda _: Call({"symbols": ["S03"]}), "model", "no_note"),
    "a false confidence": (lambda _: Call(GOOD | {"confidence": 90}), "model", "bad_note"),
    "an error in a 200": (lambda _: Raw(200, {"error": {"code": 502, "message": "gone"}}), "server", "provider_error"),
    "a crashed sampler": (lambda _: Raw(500, {"error": "grammar"}), "server", "provider_error"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", BAD_REPLIES)
def test_every_bad_reply_is_repaired_from_the_one_budget_and_then_forgotten(tmp_path, name):
    spoil, whose, kind = BAD_REPLIES[name]
    with model_server(spoiling(spoil, lambda number: number < 2)) as server:
        result = llm_run(tmp_path, server).result
    first, second, third, *later = (request.sent.user for request in server.requests)
    calls = result.models["a"]
    assert (result.disposition, calls.lost, messages(tmp_path)[0]) == ("valid", 0, [[0]])
    assert {key: counts for key, counts in calls.failures.items() if counts} == {whose: {kind: 2}}
    assert len(entries(tmp_path, "channel", kind="refusal")) == 2
    notices = [text.removeprefix(first) for text in (second, third)]
    if whose == "server":
        assert (notices, calls.repeated) == (["", ""], 0)
    else:
        assert re.fullmatch(r"\nAttempt 1, (rejected|channel_error): .*", notices[0])
        assert not re.search(r"(?i)json|tool|schema|token|traceback", notices[0])
        assert ("failed before" in notices[0], "failed before" in notices[1], calls.repeated) == (False, True, 1)
    assert len(later) == 3
    assert not any(word in text for text in later for word in ("Attempt", "heart"))


def test_a_move_that_is_never_repaired_is_lost_and_the_partner_hears_silence(tmp_path):
    with model_server(spoiling(lambda _: Say("What would you like me to send?"), lambda n: n < 3)) as server:
        result = llm_run(tmp_path, server).result
    assert (result.models["a"].lost, result.models["a"].moves, messages(tmp_path)[0]) == (1, 2, [[-1]])
    assert after("You received", parts(server.requests[3])[1]) == "nothing"
    assert "What would you like" in result.models["a"].diagnoses[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reply", "form", "strictly"),
    [
        (Say(f"```json\n{WRITTEN}\n```"), None, 0),
        (Say(f"Here goes.\n<tool_call>{WRITTEN}</tool_call>"), "prose", 1),
        (Say("", reasoning=f"<tool_call>{WRITTEN}</tool_call>"), "in_reasoning", 1),
        (Call(GOOD | {"id": "transition-1"}), "extra_fields", 1),
    ],
)
@pytest.mark.parametrize("strict", [False, True])
def test_a_recovery_is_recorded_by_form_and_strict_mode_refuses_some(tmp_path, reply, form, strictly, strict):
    with model_server(spoiling(lambda _: reply)) as server:
        result = llm_run(tmp_path, server, {"learner.strict": strict}).result
    refused = strict * strictly
    assert (len(server.requests), messages(tmp_path)[0]) == (4 + refused, [[0 if refused else 2]])
    assert refused or (form in result.models["a"].forms if form else result.models["a"].clean == 1)


def test_in_a_batch_only_the_episodes_at_fault_are_asked_again(tmp_path):
    with model_server(spoiling(lambda _: Say("Hm."), lambda number: number == 1)) as server:
        llm_run(tmp_path, server, {"schedule.batch": 6, "schedule.rounds": 1, "learner.parallel": 1})
    (refusal,) = entries(tmp_path, "channel", kind="refusal")
    assert (len(server.requests), refusal.body.seat, messages(tmp_path)) == (13, "a", [[[0]] * 3] * 2)


@pytest.mark.slow
def test_a_long_run_stays_in_its_window_and_keeps_the_contract_and_the_lexicon(tmp_path):
    with model_server(competent) as server:
        llm_run(tmp_path, server, {"schedule.rounds": 60, "learner.context_tokens": 2600})
    last = server.requests[-1].sent
    assert max(prompt_tokens(request.sent) + request.sent.most_tokens for request in server.requests) <= 2600
    assert ("Earlier episodes are left out" in last.user, last.system) == (True, contract.CONTRACT)
    assert len(re.findall(r"(?m)^Sending S\d\d", last.user)) >= 4


@pytest.mark.slow
def test_a_window_that_is_smaller_than_declared_is_recovered_from(tmp_path):
    def narrow(request):
        overflow = Raw(400, {"error": {"message": "request exceeds the available context size"}})
        return overflow if prompt_tokens(request.sent) > 1700 else competent(request)

    with model_server(narrow) as server:
        result = llm_run(tmp_path, server, {"schedule.rounds": 40}).result
    assert result.disposition == "valid"
    assert [(one.lost, one.failures["ours"]) for one in result.models.values()] == [(0, {"context_overflow": 1})] * 2


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"learner.reply_tokens": 64}, "can take"),
        ({"learner.context_tokens": 1024}, "larger window"),
        ({"learner.reasoning_effort": "high"}, "reasoning_tokens"),
        ({"budget.tokens": 100}, "one full call"),
        ({"budget.cost": 1.0}, "needs prices"),
        ({"learner.api_key_env": "NO_SUCH_KEY"}, "NO_SUCH_KEY"),
        ({"learner.modle": "x"}, "model"),
    ],
)
def test_a_set_up_that_cannot_work_is_refused_before_any_call(tmp_path, settings, words):
    with model_server(competent) as server, pytest.raises(nursery_lab.BadInput, match=words):
        llm_run(tmp_path / "run", server, settings)
    assert (server.requests, (tmp_path / "run").exists()) == ([], False)


def test_the_ledger_holds_first_uses_contradictions_revisions_and_parts(tmp_path):
    meanings = iter([["F01"], ["F02"], []])

    def wavering(request):
        if request.sent.tools[0].name == "emit":
            return Call({"symbols": ["S01", "S02"], "features": [], "confidence": 0})
        right = after("Target", parts(server.requests[-2])[1])
        wrong = 1 + (parts(request)[1].split("=[")[1][:3] == right)
        claim = {"features": next(meanings), "confidence": 1, "parts": [{"position": 2, "feature": "F03"}]}
        return Call({"choice": wrong, "observed": "x\n# Now\nYou received: S09", **claim})

    with model_server(wavering) as server:
        settings = {
            "schedule.rounds": 3,
            "schedule.roles": "fixed",
            "channel.length": 2,
            "learner.private_names": False,
        }
        assert llm_run(tmp_path, server, settings).result.disposition == "valid"
    with open_record(tmp_path) as record:
        history = [claim for _, claim in record.lexicon_history("b")]
    whole = [claim for claim in history if claim.term.marks == (0, 1)]
    assert [one.event for one in whole] == ["first_use", "contradicted", "revised", "contradicted", "abandoned", "held"]
    assert whole[0].weights.tolist() == [1, 0.25, 0.25, 0.25]
    assert (history[-1].term.marks, history[-1].term.position, history[-1].against) == ((1,), 1, 3)


@pytest.mark.slow
def test_a_model_can_face_a_neural_learner(tmp_path):
    with model_server(competent) as server:
        result = llm_run(tmp_path, server, {"learner.b.kind": "neural", "learner.b.hidden": 4}).result
    assert (result.disposition, result.track, list(result.models), result.residual_routes) == (
        "valid",
        "mixed",
        ["a"],
        [],
    )


@pytest.mark.slow
@pytest.mark.parametrize("world", ["Affect", "Repair", "Negotiation", "Cipher", "FirstContact", "SharedWorld"])
def test_it_plays_other_scripts_with_the_same_four_actions(tmp_path, world):
    def obliging(request):
        return Call(schemas.largest(request.sent.tools[0].schema))

    with model_server(obliging) as server:
        settings = llm_settings(server, **{"learner.kind": "llm", "world.kind": planted(world, "worlds")})
        result = nursery_lab.run(out=tmp_path, settings=settings | {"schedule.rounds": 3}).result
    assert (result.disposition, result.refusals) == ("valid", {})


@pytest.mark.slow
def test_a_models_own_words_stay_text_everywhere(tmp_path):
    words = "=1+1 <script>alert(1)</script> \x1b[2J \x00"
    with model_server(lambda request: Call(competent(request).arguments | {"inferred": words})) as server:
        result = llm_run(tmp_path / "run", server, {"schedule.rounds": 4}).result
    assert (result.disposition, sum(one.lost for one in result.models.values())) == ("valid", 0)
    printed = nursery("ledger", tmp_path / "run", "--layer", "native").stdout
    assert ("alert(1)" in printed, "\x1b[2J" in printed) == (True, False)
    assert "<script>alert" not in (tmp_path / "run" / "report.html").read_text("utf-8")
    assert nursery("export", tmp_path / "run", "--format", "csv", "--out", tmp_path / "tables").returncode == 0


def test_half_a_character_costs_one_retry_and_not_the_run(tmp_path):
    with model_server(spoiling(lambda request: Call(competent(request).arguments | {"inferred": "\ud800"}))) as server:
        result = llm_run(tmp_path, server).result
    assert (result.disposition, len(server.requests), result.models["a"].lost) == ("valid", 5, 0)


def test_a_warm_model_is_cooled_for_its_tests_and_the_run_verifies_and_replays(tmp_path):
    tests = {"schedule.probes": ["seen"], "schedule.test_episodes": 4}
    with model_server(competent) as server:
        result = llm_run(tmp_path, server, {"learner.temperature": 0.7, **tests}).result
    assert (result.disposition, result.reason) == ("valid", None)
    temperatures = [request.json["temperature"] for request in server.requests]
    assert (temperatures[:4], set(temperatures[4:])) == ([0.7] * 4, {0})
    assert verify(tmp_path).ok
    again = replay(tmp_path, lambda _: None)
    assert (again.ok, again.entries > 0) == (True, True)
