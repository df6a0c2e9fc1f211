"""Replications: what they borrow, what they are held against, and the rule for "replicated"."""

import re
import shutil

import pytest
from studies.study_rig import small_study, study_file

from nursery_lab import BadInput
from nursery_lab.audit.proofs import checkpoint_note
from nursery_lab.cli.notebook_text import overview
from nursery_lab.records.study_verification import verify_log
from nursery_lab.studies.experiments import QUALIFYING, QUESTIONS
from nursery_lab.studies.notebook import open_notebook
from nursery_lab.studies.outcomes import RunOutcome, StudyOutcome
from nursery_lab.studies.planning import plan_study
from nursery_lab.studies.registry import note_study
from nursery_lab.studies.report.files import write_report
from nursery_lab.studies.rules import Original, Repeat
from nursery_lab.studies.statistics.summary import summarise
from nursery_lab.studies.study_file import read_study

pytestmark = pytest.mark.slow

# An agreed code beats guessing, so the first claim is true and the second is false.
FIRST = """
[conditions.coded]
learner.kind = "planted"
[conditions.guessing]
[conditions.spare]
world.candidates = 3
[[rule]]
test = "greater"
conditions = ["coded", "spare"]
against = "guessing"
[[rule]]
test = "greater"
conditions = ["guessing"]
against = 0.9
[[rule]]
test = "greater"
conditions = ["coded"]
measure = "training.mean"
against = 0
"""
AGAIN = 'stage = "replication"\nseeds = 7\n[replicate]\n"first.toml" = ["coded", "guessing"]\n'


def files(folder, again=AGAIN):
    study_file(
        folder,
        FIRST.replace("[[rule]]", '[[rule]]\nof = "median"'),
        "seeds = 7",
        {"schedule.test_episodes": 300, "schedule.rounds": 1},
        "first.toml",
    )
    (folder / "again.toml").write_text(again)
    return folder / "first.toml", folder / "again.toml"


def plan_of(file, **options):
    return plan_study(read_study(file, **options), file.parent / "unused").plan


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """An original and its replication, in a home of their own."""
    folder = tmp_path_factory.mktemp("replication")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NURSERY_HOME", str(folder / "home"))
        return [small_study(file, folder / file.stem) for file in files(folder)]


@pytest.fixture
def original(played, tmp_path, monkeypatch):
    """A copy, which is the only study of a new home."""
    monkeypatch.setenv("NURSERY_HOME", str(tmp_path / "home"))
    note_study(played[1].result.replications[0].original.origin, tmp_path / "first")
    return shutil.copytree(played[0].folder, tmp_path / "first")


def test_a_success_and_a_failure_both_replicate_on_seeds_that_the_original_did_not_use(played):
    first, again = (study.result for study in played)
    assert (first.decision, again.decision, again.ok) == ("not_supported", "supported", True)
    assert [(one.status, one.result) for one in again.replications] == [
        ("supported", "replicated"),
        ("contradicted", "replicated"),
    ]
    assert [{run.seed for run in study.runs} for study in (first, again)] == [
        {*range(1, 8)},
        {*range(2000001, 2000008)},
    ]
    assert again.claims[1].difference != first.claims[2].difference
    assert "not repeated: 1 of 3 in first" in " ".join(again.warnings)


def test_the_first_entry_holds_the_rule_and_the_originals_sealed_result(played):
    first, again = played
    rule = verify_log(again.folder)[1].registration.plan.rules[1]
    assert (rule["criterion"], rule["original"]["status"]) == ("settled_alike", "contradicted")
    assert rule["original"]["difference"] == first.result.claims[2].difference
    assert checkpoint_note(first.folder).startswith(rule["original"]["checkpoint"])


def test_the_report_sets_each_claim_beside_its_original(played, tmp_path):
    write_report(tmp_path, played[1]._outcome, played[1]._summary)
    origin = played[1].result.replications[0].original.origin
    assert (tmp_path / "tables/replications.csv").read_text().count(origin) == 4
    page = (tmp_path / "report.html").read_text()
    assert [page.count(words) for words in ("✓ replicated", "✓ failure replicated", "(1 as a failure)")] == [1, 1, 1]
    assert (
        "failure replicated: on the median seed, success.seen in first guessing is above 0.9\n  original: contradicted"
        in str(played[1])
    )


def test_the_notebook_counts_the_claims_that_replicated(played):
    notebook = open_notebook([played[1].folder])
    assert "again: supported, lab not tested first (7 seeds, 2 of 2 claims replicated, inline)" in "".join(
        overview(notebook)
    )


def lacking(plan):
    return {rule["lacking"] for rule in plan.rules}


def test_a_replication_with_no_original_says_so_and_decides_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("NURSERY_HOME", str(tmp_path / "home"))
    first, again = files(tmp_path)
    small_study(first, tmp_path / "unsealed", stop_after=1)
    result = small_study(again, tmp_path / "out", seeds=1).result
    assert (result.decision, {one.result for one in result.replications}) == (None, {"no_original"})
    assert "first (none was found sealed)" in " ".join(result.warnings)
    assert "inconclusive, lab not tested first (1 seed, 0 of 2 claims" in "".join(
        overview(open_notebook([tmp_path / "out"]))
    )


def test_an_original_counts_only_with_the_same_settings_and_rules_and_all_its_runs(original, tmp_path):
    first, again = files(tmp_path)
    assert lacking(plan_of(again)) == lacking(plan_of(again, settings={"operator": "another"})) == {None}
    assert lacking(plan_of(again, settings={"schedule.batch": 9})) == {"it had other settings"}
    shutil.rmtree(original / "runs/spare/seed-2")
    assert lacking(plan_of(again)) == {"its runs do not verify"}
    first.write_text(first.read_text().replace("0.9", "0.8"))
    assert lacking(plan_of(again)) == {"none was found sealed"}


def test_the_latest_original_is_taken_whatever_it_found_and_a_pilot_never(original, tmp_path):
    first, again = files(tmp_path)
    small_study(first, tmp_path / "second", seeds=1)
    first.write_text('stage = "pilot"\n' + first.read_text())
    small_study(first, tmp_path / "pilot", seeds=1)
    plan = plan_of(again)
    assert [plan.rules[0]["original"][key] for key in ("status", "last_seed")] == ["inconclusive", 1]
    assert "first was sealed 2 times" in plan.warnings[0]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('stage = "replication"', "", 'Give stage = "replication"'),
        ("seeds = 7", 'primary = "same_message"', "takes its primary from"),
        ("seeds = 7", "alpha = 0.2", "whose alpha is 0.05"),
        ('"guessing"', '"gessing"', "Did you mean guessing?"),
        (', "guessing"', "", "no claim on success.seen can be tested with coded"),
        ('"coded", "guessing"', "", "with an empty list"),
        ("first.toml", "again.toml", "a check or a replication"),
        ("first.toml", "E00", "a check or a replication"),
        ("first.toml", "E99", "neither a shipped study nor"),
        ("first.toml", "absent.toml", "cannot be read"),
    ],
)
def test_a_bad_replication_is_refused(tmp_path, old, new, words):
    with pytest.raises(BadInput, match=re.escape(words)):
        read_study(files(tmp_path, AGAIN.replace(old, new))[1])


def test_a_study_file_cannot_state_an_original_of_its_own(tmp_path):
    rule = '[[rule]]\ntest = "greater"\nagainst = 0\nstudy = "E11"\ncriterion = "settled_alike"'
    with pytest.raises(BadInput, match="study is not a setting"):
        read_study(study_file(tmp_path, rule))


ABOVE, BELOW, NEAR = [0.8, 0.9, 0.85] * 4, [0.1, 0.2, 0.15] * 4, [0.3, 0.7, 0.5] * 4


def judged(*claims, sealed=True):
    """Each claim is that a study's one condition is above 0.5, given as the original's status and the fresh values."""
    names = [f"study {number}" for number in range(len(claims))]
    facts = {"key": "", "origin": "", "checkpoint": "", "first_seed": 1, "last_seed": 3}
    rules, runs = [], []
    for name, (status, values) in zip(names, claims, strict=True):
        was = status and Original(**facts, status=status, difference=None, low=None, high=None)
        claim = {"test": "greater", "against": 0.5, "conditions": [name], "measure": "success.seen"}
        rules.append(Repeat(**claim, study=name, criterion="settled_alike", original=was))
        runs += (
            RunOutcome(condition=name, seed=seed, disposition="valid", measures={"success.seen": value})
            for seed, value in enumerate(values)
        )
    texts = dict.fromkeys(("name", "title", "hypothesis", "stage", "primary"), "")
    conditions = {name: {} for name in names}
    return summarise(
        StudyOutcome(**texts, rules=tuple(rules), alpha=0.05, conditions=conditions, sealed=sealed, runs=tuple(runs))
    )


@pytest.mark.parametrize(
    ("status", "values", "result", "alone", "beside_a_success"),
    [
        ("supported", ABOVE, "replicated", "supported", "supported"),
        ("contradicted", BELOW, "replicated", "supported", "supported"),
        ("supported", BELOW, "reversed", "not_supported", "not_supported"),
        ("contradicted", ABOVE, "reversed", "not_supported", "not_supported"),
        ("supported", NEAR, "not_replicated", "inconclusive", "inconclusive"),
        ("inconclusive", NEAR, "no_finding", None, "supported"),
        ("inconclusive", ABOVE, "no_finding", None, "supported"),
        (None, ABOVE, "no_original", None, "inconclusive"),
    ],
)
def test_a_claim_replicates_only_if_it_is_settled_as_before(status, values, result, alone, beside_a_success):
    one, two = judged((status, values)), judged((status, values), ("supported", ABOVE))
    assert (one.replications[0].result, one.decision, two.decision) == (result, alone, beside_a_success)


def test_an_unfinished_replication_has_no_result():
    summary = judged(("supported", ABOVE), sealed=False)
    assert (summary.decision, summary.replications[0].result) == (None, None)


def test_one_correction_runs_over_the_claims_of_all_the_originals():
    alone, among = judged(("supported", ABOVE)), judged(*[("supported", ABOVE)] * 9)
    assert among.claims[0].p_adjusted == pytest.approx(9 * alone.claims[0].p_adjusted)


@pytest.mark.parametrize("full", [False, True])
def test_e50_plays_the_originals_own_conditions_and_names_each_study_that_it_leaves_out(full):
    draft = read_study("E50", full=full)
    for name in draft.conditions:
        study, condition = name.split()
        theirs = read_study(study, full=full).settings(condition).values
        assert draft.settings(name).values | {"isolation": None} == theirs | {"isolation": None}
    assert QUESTIONS.keys() - {rule.study for rule in draft.rules} == {*QUALIFYING, "E10", "E50"}
    assert [rule.conditions for rule in draft.rules if rule.study == "E22"] == [["E22 staged"]]
