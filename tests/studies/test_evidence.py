"""What `verify` and `report` find in a study's folder."""

import shutil
import subprocess
import sys
from contextlib import closing

import msgspec
import pytest
from anchor_rig import nobody_listening, timestamp_authority
from rig import contents, entries, small_run, tamper
from studies.study_rig import PAIR, TINY, in_this_process, problems, small_study, study_file

import nursery_lab
from nursery_lab.audit.proofs import Pick, checkpoint_note, prove_entries
from nursery_lab.evidence.notes import Signer
from nursery_lab.evidence.writer import Writer
from nursery_lab.records.study_entries import Slot
from nursery_lab.records.study_runs import identify
from nursery_lab.records.study_verification import verify_log
from nursery_lab.runs.anchoring.background import AnchorOptions
from nursery_lab.runs.anchoring.folder import anchor_folder
from nursery_lab.runs.home import operator_signer
from nursery_lab.studies import lifecycle, measures
from nursery_lab.studies.executors.jobs import Finished
from nursery_lab.studies.executors.work import do_job
from nursery_lab.studies.outcomes import RunOutcome
from nursery_lab.studies.registrar import registrar

FEW = "runs/few/seed-1"


def reported(folder):
    with in_this_process():
        return lifecycle.report(folder).result


@pytest.mark.slow
def test_an_untouched_study_verifies_and_its_runs_give_what_its_log_holds(sealed_study):
    found = nursery_lab.verify(sealed_study.folder, key=sealed_study.result.key)
    assert (found.ok, found.trust, found.runs, found.warnings) == (True, "key", 4, [])
    assert reported(sealed_study.folder) == sealed_study.result
    assert sealed_study.table()["success.seen"].to_list() == [
        r.measures["success.seen"] for r in sealed_study.result.runs
    ]


def test_a_studys_run_is_the_run_that_the_same_settings_give_alone(sealed_study, tmp_path):
    alone = small_run(tmp_path, TINY | {"world.candidates": 2})
    assert contents(alone.folder) == contents(sealed_study.folder / FEW)
    found, ways = sealed_study.result.runs[0].measures, alone.result.success["seen"].values()
    assert found["success.seen"] == pytest.approx(sum(way.value for way in ways) / 2)
    hits = [
        entry.arrays()["success"].mean() for entry in entries(alone.folder, "world", kind="outcome", phase="training")
    ]
    assert found["training.mean"] == pytest.approx(sum(hits) / len(hits))
    assert found["training.final"] == pytest.approx(sum(hits[-2:]) / 2)


@pytest.mark.slow
def test_every_measure_that_a_run_gives_has_a_name_that_rules_accept(tmp_path):
    shared = {
        "learner.kind": "planted",
        "world.attributes": [4, 4],
        "world.held_out": 0.2,
        "channel.length": 2,
        "schedule.rounds": 30,
    }
    shared |= {"schedule.batch": 256, "world.candidates": 3, "schedule.test_episodes": 400, "replay": True}
    file = study_file(tmp_path, "", "seeds = 1", shared)
    found = small_study(file, tmp_path / "out", settings={"schedule.probes": None}).result.runs[0].measures
    shared |= {"learner.kind": "random", "channel.min_length": 1, "world.skew": 1, "replay": False}
    file = study_file(tmp_path, "", "seeds = 1", shared, "lengths.toml")
    lengths = small_study(file, tmp_path / "lengths", settings={"schedule.probes": None}).result.runs[0].measures
    assert {*found, *lengths} == set(measures.NAMES)
    gain = found["forecast.mask.bits.ledger"] - found["forecast.mask.bits.chance"]
    assert found["forecast.mask.gain_over.chance"] == pytest.approx(gain)


def test_deleting_the_worst_seed_fails_and_names_it(sealed_study, study_copy):
    worst = min(sealed_study.result.runs, key=lambda run: run.measures["success.seen"])
    shutil.rmtree(study_copy / worst.folder)
    assert problems(study_copy) == f"{worst.folder} ({worst.condition}, seed {worst.seed}) is missing"
    result = reported(study_copy)
    assert (result.ok, result.decision, worst.folder in result.problems[0]) == (False, None, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seed", "settings", "words"),
    [
        (2, {}, "it has seed 2"),
        (1, {"schedule.rounds": 5}, "its schedule.rounds is not the plan's"),
        (1, {}, "its key, origin or final checkpoint"),
    ],
)
def test_a_valid_run_by_the_same_key_cannot_stand_in(study_copy, seed, settings, words):
    shutil.rmtree(study_copy / FEW)
    small_run(study_copy / FEW, TINY | {"world.candidates": 2} | settings, seed)
    assert f"{FEW} (few, seed 1) was swapped: {words}" in problems(study_copy)


@pytest.mark.parametrize("place", ["runs/few/seed-3", "runs/other/seed-1"])
def test_an_added_run_is_named(study_copy, place):
    shutil.copytree(study_copy / FEW, study_copy / place)
    (study_copy / "runs/.DS_Store").touch()
    assert problems(study_copy) == f"{place} was added: the study's log has no such run"


def test_each_run_is_checked_in_full(study_copy):
    tamper(study_copy / FEW, "UPDATE entries SET data = x'00' WHERE log = 'channel' AND seq = 2")
    assert f"{FEW} (few, seed 1) fails at channel entry 2" in problems(study_copy)


@pytest.mark.parametrize("place", [FEW, "runs/few", "runs"])
def test_a_link_is_not_followed(study_copy, tmp_path, place):
    (study_copy / place).rename(tmp_path / "outside")
    (study_copy / place).symlink_to(tmp_path / "outside")
    assert f"{FEW} (few, seed 1) is missing" in problems(study_copy)


@pytest.mark.parametrize(
    ("statements", "words"),
    [
        (["DELETE FROM entries WHERE seq = 4"], "missing"),
        (["UPDATE entries SET data = replace(data, 'few', 'new') WHERE seq = 0"], "data"),
        (["DELETE FROM entries WHERE seq > 5", "DELETE FROM checkpoints WHERE size > 6"], "was added"),
        (["DELETE FROM entries WHERE seq > 8", "DELETE FROM checkpoints WHERE size > 8"], "no checkpoint signs it"),
    ],
)
def test_a_changed_log_fails(study_copy, statements, words):
    tamper(study_copy, *statements)
    assert words in problems(study_copy, allow_unsealed=True)


@pytest.fixture
def half(tmp_path):
    """Only `few`, seed 1 has been played."""
    return small_study(study_file(tmp_path), tmp_path / "half", stop_after=1).folder


def signing(folder):
    return registrar(folder, operator_signer(), verify_log(folder)[0].origin)


def test_even_the_key_cannot_seal_a_study_without_a_planned_run(half):
    assert problems(half, allow_unsealed=True) == ""
    with signing(half) as log:
        log.seal()
    assert "sealed without the run of Many / ../more, seed 1" in problems(half)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seed", "played", "disposition", "words"),
    [
        (2, 7, "valid", "was swapped: it has seed 7"),
        (7, 7, "valid", "the plan has no such run"),
        (1, 1, "valid", "already has a result"),
        (2, 2, "aborted", "is recorded as aborted, but was sealed as finished"),
    ],
)
def test_even_the_key_cannot_vouch_for_what_was_not_planned(half, tmp_path, seed, played, disposition, words):
    run = small_run(tmp_path / "run", TINY | {"world.candidates": 2}, played)
    shutil.copytree(run.folder, half / Slot("few", seed).path(), dirs_exist_ok=True)
    with signing(half) as log:
        log.run(RunOutcome(condition="few", seed=seed, disposition=disposition), identify(run.folder))
    assert words in problems(half, allow_unsealed=True)


@pytest.mark.parametrize(
    ("change", "known", "words"),
    [({"stage": "pilot"}, 1, "changes the study's stage"), ({"seeds": 3}, 0, "1 results were known, not 0")],
)
def test_even_the_key_cannot_relabel_runs_or_hide_what_was_known(half, change, known, words):
    found, log = verify_log(half)
    with closing(Writer(half, operator_signer(), found.origin, ())) as writer:
        plan = msgspec.json.encode(msgspec.structs.replace(log.plan, **change))
        writer.append("run", "amendment", {"why": "because", "known": known}, plan)
        writer.checkpoint()
    assert words in problems(half, allow_unsealed=True)


def test_report_recomputes_and_flags_a_flattering_log(tmp_path):
    def flatter(job, study):
        outcome = do_job(job, study, lambda _: None).outcome
        return Finished(msgspec.structs.replace(outcome, measures=outcome.measures | {"success.seen": 1.0}))

    folder = small_study(study_file(tmp_path, "", "seeds = 1"), tmp_path / "out", answer=flatter).folder
    result = reported(folder)
    assert "does not give the success.seen" in result.problems[0]
    assert (result.ok, result.runs[0].measures["success.seen"] < 1) == (False, True)


@pytest.mark.slow
def test_outside_evidence_and_proofs_work_as_for_a_run(half, tmp_path):
    (tmp_path / "kept").write_text(checkpoint_note(half, "2"))
    with in_this_process():
        nursery_lab.resume(half)
    assert nursery_lab.verify(half, checkpoint=tmp_path / "kept").trust == "checkpoint"
    assert not nursery_lab.verify(half, key=str(Signer(bytes(32)).key)).ok
    assert prove_entries(half, Pick("run", 0)).checked.ok


def test_no_run_is_played_until_the_plan_is_anchored(tmp_path, monkeypatch, study_copy):
    file = study_file(tmp_path, PAIR + '[anchor]\nkind = "rfc3161"', "seeds = 1")
    monkeypatch.setattr("nursery_lab.runs.anchoring.publisher.SECONDS_BETWEEN_LOOKS", 0.001)
    with nobody_listening() as url, in_this_process() as handed:
        monkeypatch.setenv("NURSERY_ANCHOR_URL", url)
        assert "until the plan is anchored" in nursery_lab.study(file, out=tmp_path / "out").result.reason
    assert not handed
    with timestamp_authority(tmp_path) as authority:
        monkeypatch.setenv("NURSERY_ANCHOR_URL", authority.url)
        asked = []
        with in_this_process(answer=lambda *_: asked.append(len(authority.requests))):
            nursery_lab.resume(tmp_path / "out")
        assert anchor_folder(study_copy, AnchorOptions(kind="rfc3161"), authority.url).ok
    found = nursery_lab.verify(tmp_path / "out", tsa_cert=tmp_path / "root.pem")
    assert (asked, found.trust, [anchor.size for anchor in found.anchors]) == ([1, 1], "anchor", [4, found.entries])


def test_verifying_a_study_imports_no_learner(sealed_study):
    command = [sys.executable, "-X", "importtime", "-m", "nursery_lab", "verify", sealed_study.folder]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in ran.stderr.splitlines()}
    assert "and 4 runs" in ran.stdout
    assert not imported & {"jax", "nursery_lab.learners", "nursery_lab.engine", "nursery_lab.studies"}
