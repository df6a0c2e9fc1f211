from rig import small_run

from nursery_lab.records.study_entries import Slot
from nursery_lab.runs.analyse import examine
from nursery_lab.studies.measures import outcome_of


def test_what_too_few_episodes_left_open_counts_neither_for_nor_against(tmp_path):
    with examine(small_run(tmp_path, {"learner.kind": "planted", "schedule.test_episodes": 4}).folder) as (_, analysis):
        result, measures = analysis.result, outcome_of(Slot("few", 1), analysis).measures
    assert (result.verdict, result.findings["above_chance"].status) == ("inconclusive", "inconclusive")
    assert "findings.above_chance" not in measures
    assert {name: value for name, value in measures.items() if name.startswith("verdict.")} == {
        "verdict.inconclusive": 1
    }
    assert measures["findings.evidence_intact"] == 1
