from rig import small_run
from studies.study_rig import small_study, study_file

from nursery_lab.records.study_entries import Slot
from nursery_lab.runs.analyse import examine
from nursery_lab.studies.measures import NAMES, outcome_of
from nursery_lab.studies.report.measure_words import in_words


def test_what_too_few_episodes_left_open_counts_neither_for_nor_against(tmp_path):
    with examine(small_run(tmp_path, {"learner.kind": "planted", "schedule.test_episodes": 4}).folder) as (_, analysis):
        result, measures = analysis.result, outcome_of(Slot("few", 1), analysis).measures
    assert (result.verdict, result.findings["above_chance"].status) == ("inconclusive", "inconclusive")
    assert "findings.above_chance" not in measures
    assert {name: value for name, value in measures.items() if name.startswith("verdict.")} == {
        "verdict.inconclusive": 1
    }
    assert measures["findings.evidence_intact"] == 1


def test_an_exact_success_is_held_against_chance_among_all_objects(tmp_path):
    rule = '[[rule]]\ntest = "greater"\nagainst = "chance"\nmeasure = "success.seen_exact"'
    shared = {"learner.kind": "planted", "schedule.probes": ["seen", "all_seen"], "world.candidates": 3}
    result = small_study(study_file(tmp_path, rule, "seeds = 1", shared), tmp_path / "out").result
    means = result.conditions["base"].measures
    assert (means["success.seen"].chance, means["success.seen_exact"].chance) == (1 / 3, 1 / 9)
    assert result.claims[0].difference == 1 - 1 / 9


def test_every_measure_has_words_of_its_own_for_a_figure():
    said = [in_words(name) for name in NAMES]
    assert len(set(said)) == len(NAMES)
    assert not [words for words in said if "." in words or "_" in words]
    assert in_words("success.held_out_exact.a_to_b") == "exact success on held-out objects, A to B"
    assert in_words("readings.affect.second_try") == "affect: second try"
