from collections import Counter

import numpy as np
import pytest
from contact_rig import converse, reciting, send
from rig import planted, small_run

from nursery_lab import BadInput, Claim, Term
from nursery_lab.analysis.audit import Sense
from nursery_lab.records.record import open_record
from nursery_lab.report.ledger import Ledgers, ledgers
from nursery_lab.report.ledger_columns import in_columns
from nursery_lab.report.ledger_history import Line


def asked(run, **choices):
    with open_record(run.folder) as record:
        return ledgers(record, **choices)


def printed(run, layer, gloss=""):
    with open_record(run.folder) as record:
        entry = next(record.lexicon_history("a"))[0]
    numbers = {"confidence": 0.9, "support": 1200, "against": 2.5, "rounds": (0, 7)}
    weights = np.array([0.25, 0.9, 0])
    claim = Claim(term=Term((12,), 0), use="speaking", event="revised", weights=weights, gloss=gloss, **numbers)
    return list(in_columns(Ledgers(layer, ("a",), [Line(entry, claim, (Sense("colour", "red", 0.9),))], None)))


def test_the_whole_history_is_every_claim_in_order(sealed):
    with open_record(sealed.folder) as record:
        claims = [(body.seq, claim.term) for body, claim in record.lexicon_history("b")]
    assert [(line.entry.seq, line.claim.term) for line in asked(sealed, seat="B").lines] == claims


@pytest.mark.parametrize("form", ["S{:02d} at {}", " s{}  AT {} ", "S{}@{}", "{} at position {}"])
def test_a_term_may_be_written_in_several_ways(sealed, form):
    term = asked(sealed).lines[0].claim.term
    found = asked(sealed, term=form.format(term.marks[0] + 1, term.position + 1))
    assert {line.claim.term for line in found.lines} == {term}


def test_a_mark_alone_stands_for_it_at_every_position(sealed):
    lines = asked(sealed).lines
    ((marks, _),) = Counter(term.marks for term in {line.claim.term for line in lines}).most_common(1)
    every = [line.facts() for line in lines if line.claim.term.marks == marks]
    assert {facts["position"] for facts in every} == {0, 1, 2}
    assert [line.facts() for line in asked(sealed, term=f"S{marks[0] + 1}").lines] == every


def test_one_use_leaves_out_the_other(sealed):
    assert {line.claim.use for line in asked(sealed, use="listening").lines} == {"listening"}


@pytest.mark.parametrize(
    ("choices", "cure"),
    [
        ({"seat": "c"}, "--seat one of: a, b"),
        ({"layer": "inner"}, "--layer one of: audit, native"),
        ({"use": "both"}, "--use one of: speaking, listening"),
        ({"term": "S99"}, "--term one of: S01, S02"),
        ({"term": "red"}, "--term one of: S01, S02"),
        ({"term": "S13 at 9"}, "--term one of: S13 at "),
    ],
)
def test_an_unknown_choice_is_refused_with_the_known_ones(sealed, choices, cure):
    with pytest.raises(BadInput, match=cure):
        asked(sealed, **choices)


def test_the_audit_layer_is_marked_as_outside_analysis(sealed):
    title, _, *table = printed(sealed, "audit")
    assert title.startswith("Seat a, audit layer: outside analysis")
    assert table == [
        "When and term               | Hypothesis                   | Evidence",
        "round 0: S13 at 1, speaking | revised: colour = red (0.90) | "
        "1,200 for, 2.5 against, rounds 0-7, confidence 0.90",
    ]


def test_the_native_layer_has_weights_and_no_labels(sealed):
    text = "\n".join(printed(sealed, "native"))
    assert "| revised: w[1]=0.90 w[0]=0.25 |" in text
    assert "colour" not in text


def test_a_gloss_stays_in_its_column(sealed):
    table = printed(sealed, "native", "red\nround 9: S01 at 1, speaking " + "very " * 20)[2:]
    assert [row.split("|")[0].strip() for row in table] == ["When and term", "round 0: S13 at 1, speaking", "", "", ""]


def test_a_world_with_no_catalogue_has_only_the_native_layer(tmp_path):
    run = small_run(tmp_path, {"world.kind": planted("Cipher", "worlds"), "learner.kind": planted("Plain")})
    found = asked(run)
    assert (found.layer, found.seats) == ("native", ("a", "b", "c"))
    assert list(in_columns(found)).count("No lexicon entries.") == 3
    with pytest.raises(BadInput, match=r"no audit layer\. Give --layer native"):
        asked(run, layer="audit")


def test_the_ledger_of_an_aborted_run_says_so_first(tmp_path):
    run = small_run(tmp_path, {"learner.b.kind": planted("Boastful")})
    assert next(in_columns(asked(run))).startswith("The run is aborted: learner b made a claim")


@pytest.mark.parametrize("closing_test", [False, True])
def test_a_ledger_in_an_alphabet_shows_its_glyphs_and_finds_a_term_by_them(tmp_path, closing_test):
    a, b = reciting(send("▲◆", lexicon={"▲◆": "hello", "○": "danger"})), reciting(send("▼"))
    run, _ = converse(tmp_path, a, b, 1, {"world.closing_test": closing_test, "schedule.test_episodes": 0})
    found = asked(run, term="▲ ◆")
    assert {line.claim.gloss for line in found.lines} == {"hello"}
    (final,) = (row for row in in_columns(found) if row.startswith("final"))
    assert final.startswith("final: ▲ ◆ (S01 S03), speaking")
    assert '"hello"' in final
    assert set(run.table("lexicons")["form"]) == {"▲ ◆", "○"}
    assert run.table("messages")["sent_text"].to_list() == ["▲ ◆", "▼"]
