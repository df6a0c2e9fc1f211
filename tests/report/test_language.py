import msgspec
import pytest
from rig import small_run

from nursery_lab.metrics.intervals import Estimate
from nursery_lab.report.advice import try_next
from nursery_lab.report.caveats import caveats
from nursery_lab.report.dictionary import doubt
from nursery_lab.report.page import answer
from nursery_lab.runs.analyse import examine

PLANTED = {"learner.kind": "planted", "schedule.test_episodes": 400, "schedule.batch": 256, "schedule.rounds": 10}


def shown(folder, **settings):
    with examine(small_run(folder, PLANTED | settings).folder) as (record, analysis):
        return answer(record, analysis, None)


def test_each_message_of_a_planted_code_splits_into_its_objects_values_and_none_fails(tmp_path):
    found = shown(tmp_path, **{"schedule.probes": ["seen"]})
    language = found["languages"]["a"]
    assert (len(language.messages), len(language.examples), language.failures.missed) == (48, 15, 0)
    for said in language.messages:
        assert sorted(piece.meaning for piece in said.pieces) == sorted(found["gallery"].values(said.object))
    assert all(stage in (None, stages[-1]) for stages in language.course.values() for stage in stages)


def test_a_deaf_listeners_misses_are_shown_with_what_was_said(tmp_path):
    failures = shown(tmp_path, **{"schedule.probes": ["seen"], "learner.hears": "nothing"})["languages"]["a"].failures
    assert failures.missed / failures.episodes == pytest.approx(0.8, abs=0.08)
    assert [(said.picked != said.object, len(said.pieces)) for said in failures.misses] == [(True, 3)] * 6


def test_too_few_marks_for_the_attributes_is_the_first_thing_to_mend(tmp_path):
    with examine(small_run(tmp_path, {"channel.length": 2}).folder) as (record, analysis):
        weak = msgspec.structs.replace(analysis.result, verdict="shared_code", track="ungrounded", to_settle=None)
        assert try_next(weak, record).endswith("only 2 marks. Set channel.length = 3.")


def test_few_held_out_objects_a_poor_exact_success_and_a_weak_dictionary_are_each_flagged(tmp_path):
    result, poor = shown(tmp_path, **{"schedule.probes": ["seen", "held_out"]})["result"], Estimate(0.25, 0.2, 0.3)
    passing = result.findings | {"generalises": msgspec.structs.replace(result.findings["generalises"], status="pass")}

    def flagged(held_out, **success):
        changed = {"verdict": "shared_code", "findings": passing, "success": result.success | success}
        return " ".join(one.why for one in caveats(msgspec.structs.replace(result, **changed), [], 5, held_out))

    assert "about 12 objects, and no others" in flagged(12)
    assert not any(words in flagged(500) for words in ("and no others", "Among all objects"))
    assert "Among all objects, the pair gets 0.25." in flagged(500, held_out_exact={"a_to_b": poor})
    assert doubt(glossary := result.dictionary["a"]) == ""
    assert "read only 25%" in doubt(msgspec.structs.replace(glossary, explained=poor))
