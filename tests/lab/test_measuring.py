"""Each form of one language must measure as its plain lists do. tests/metrics checks the values themselves."""

import io
import json

import msgspec
import numpy as np
import polars as pl
import pytest
import xlsxwriter

from nursery_lab import BadInput, measure
from nursery_lab.lab.corpus_columns import Choice
from nursery_lab.lab.corpus_files import read_corpus
from nursery_lab.lab.measuring import measure_corpus

MEANINGS = [[a, b] for a in range(4) for b in range(3)]
MESSAGES = [[a + 1, b + 5] + [9] * ((a + b) % 3 == 0) for a, b in MEANINGS]
ROWS = list(zip(MEANINGS, MESSAGES, strict=True))
RECORDS = [{"meaning": meaning, "message": message} for meaning, message in ROWS]
COLOURS = ["red", "light blue", "café", "green"]


def values(found):
    scores = msgspec.to_builtins(found)
    return {name: score["value"] if isinstance(score, dict) else score for name, score in scores.items()} | {"notes": 0}


EXPECTED = pytest.approx(values(measure(MEANINGS, MESSAGES, permutations=0)))


def joined(items, between=" "):
    return between.join(map(str, items))


def padded(message, *padding):
    return [*message, *padding][: 2 + len(padding)]


def letters(message):
    return [chr(96 + mark) for mark in message]


def lines(line, header=""):
    return header + "".join(line(meaning, message) + "\n" for meaning, message in ROWS)


@pytest.fixture
def from_file(tmp_path):
    def measured(content, eos=None, split=None, **choice):
        path = tmp_path / "language"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        distances = {"meaning_distance": "hamming", "message_distance": "edit"}
        corpus = read_corpus(path, Choice(**choice))
        return measure_corpus(corpus, eos=eos, split=split, permutations=0, seed=0, **distances)

    return measured


@pytest.mark.parametrize(
    ("meanings", "messages", "options"),
    [
        (np.array(MEANINGS, np.float32), np.array([padded(said, -1) for said in MESSAGES]), {}),
        (pl.DataFrame(MEANINGS, orient="row"), pl.Series(MESSAGES), {}),
        (iter(MEANINGS), [padded(said, np.nan) for said in MESSAGES], {}),
        ([{"Colour": COLOURS[a], "size": b} for a, b in MEANINGS], map(letters, MESSAGES), {}),
        (MEANINGS, ["".join(letters(said)) for said in MESSAGES], {}),
        (MEANINGS, [[*said, 0, row, 0] for row, said in enumerate(MESSAGES)], {"eos": 0}),
        (MEANINGS, [joined([*said, "<eos>", row]) for row, said in enumerate(MESSAGES)], {"eos": "<eos>"}),
        ([[*np.eye(4)[a], *np.eye(3)[b]] for a, b in MEANINGS], MESSAGES, {}),
    ],
)
def test_arrays_frames_words_and_padding_measure_alike(meanings, messages, options):
    assert values(measure(meanings, messages, permutations=0, **options)) == EXPECTED


def test_the_order_of_rows_changes_no_null():
    assert measure(MEANINGS, MESSAGES) == measure(MEANINGS[::-1], MESSAGES[::-1])


def test_marks_after_the_end_marker_do_not_make_a_silent_language_compositional():
    silent = [[0, a + 1, b + 5] for a, b in MEANINGS]
    found = measure(MEANINGS, silent, eos=0)
    assert (found.posdis.reason, found.topsim.value, found.entropy_bits.value) == ("every message is empty", None, 0)
    assert "--eos" in measure(MEANINGS, silent).notes[0]
    assert measure(MEANINGS, MESSAGES).notes == []


def test_a_values_letter_case_and_final_full_stop_are_ignored_but_a_symbols_are_not():
    meanings = [[["red", "Red", "red."][b] if a == 0 else COLOURS[a], b] for a, b in MEANINGS]
    assert values(measure(meanings, MESSAGES, permutations=0)) == EXPECTED
    assert measure([0, 1], [["a"], ["A"]]).vocabulary_use.value == 2


def test_minus_one_is_a_symbol_when_a_mark_follows_it():
    assert measure([[0], [1]], [[-1, 1], [1, -1]]).vocabulary_use.value == 2


def test_measurements_have_a_topsim_by_distance_but_no_gaps():
    meanings = np.random.default_rng(0).random((40, 2))
    found = measure(meanings, (meanings * 2).astype(int), meaning_distance="euclidean", message_distance="hamming")
    assert found.topsim.null.p == 0.01
    assert "bins" in found.posdis.reason


@pytest.mark.parametrize(
    ("meanings", "messages", "options", "words"),
    [
        (MEANINGS, MESSAGES[1:], {}, "12 meanings and 11 messages"),
        ([], [], {}, "0 meanings"),
        ("ab", "cd", {}, "a list or an array"),
        ([[0, 1], [1]], [[1], [2]], {}, "Row 1.*has 1 attributes"),
        ([{"a": 0}, {"b": 0}], [[1], [2]], {}, "Row 1.*the attributes 'a'"),
        (MEANINGS, np.ones((12, 2, 4)), {}, "argmax"),
        (MEANINGS, np.full((12, 2), 0.5), {}, "argmax"),
        ([[0]], [[1] * 501], {}, "the limit is 500"),
        (range(500_001), range(500_001), {}, "500,000 rows"),
        ([["red"]], [[1]], {"meaning_distance": "euclidean"}, "no euclidean distance"),
        (MEANINGS, MESSAGES, {"message_distance": "near"}, "one of edit"),
        (MEANINGS, MESSAGES, {"permutations": -1}, "from 0 to 9,999"),
        (MEANINGS, MESSAGES, {"eos": [0]}, "one symbol"),
    ],
)
def test_bad_arguments_are_refused_with_a_cure(meanings, messages, options, words):
    with pytest.raises(BadInput, match=words):
        measure(meanings, messages, **options)


JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
HEADER = "meaning,message\n"
FILES = {
    "json lines": JSON_LINES,
    "json lines from windows": JSON_LINES.replace("\n", "\r\n\r\n").encode("utf-16"),
    "json array": json.dumps(RECORDS, indent=2),
    "json under a key": json.dumps({"epoch": 3, "data": RECORDS}),
    "json pairs": json.dumps(ROWS),
    "json columns": json.dumps({"meanings": MEANINGS, "messages": MESSAGES}),
    "json words": lines(lambda x, m: json.dumps({"Meaning": {"a": x[0], "b": x[1]}, "msg": joined(m), "loss": 1})),
    "spaced cells": lines(lambda x, m: f"{joined(x)},{joined(m)}", HEADER),
    "printed lists": lines(lambda x, m: f'"{tuple(x)}","{letters(m)}"', HEADER),
    "printed tensors": lines(lambda x, m: f"{np.array(x, float)}\ttensor({m})", "meaning\tmessage\n"),
    "hyphens": lines(lambda x, m: f"{joined(x)},{joined(m, '-')}", HEADER),
    "pandas": lines(lambda x, m: f"{x[0] * 3 + x[1]},{COLOURS[x[0]]},{x[1]},{joined(m)}", ",colour,size,Message\n"),
    "decimal commas": lines(lambda x, m: f"{x[0]},5{'0' * x[1] * 3};{x[1]};{joined(m, ',')}", "mass;size;message\n"),
    "wide with NA": lines(lambda x, m: joined([*x, *padded(m, "NA"), 1], ","), "attr1,attr2,m1,m2,m3,reward\n"),
    "two columns, no header": lines(lambda x, m: f"{joined(x)}\t{joined(m)}"),
    "egg's dump": lines(lambda x, m: f"{joined(map(float, x))};{joined(m)};1;1"),
    "a divider": lines(lambda x, m: f"{joined(x)} . {joined(m)}"),
}


@pytest.mark.parametrize("form", FILES)
def test_a_file_measures_as_its_lists_do(from_file, form):
    assert values(from_file(FILES[form])) == EXPECTED


def test_a_workbook_measures_as_its_lists_do(from_file):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([["a", "b", "mark 1", "mark 2", "mark 3"], *(x + m for x, m in ROWS)]):
            sheet.write_row(row, 0, cells)
    assert values(from_file(content.getvalue())) == EXPECTED


@pytest.mark.parametrize(
    ("content", "doubt", "cure"),
    [
        (lines(lambda x, m: joined(x + m)), "no header.*--meaning", {"meaning": ["1-2"]}),
        (lines(lambda x, m: joined(x + m, ",")), "no header.*--meaning", {"message": ["3-"]}),
        (lines(lambda x, m: f"{joined(x)},{joined(m)}", "seen,said\n"), "no message", {"message": ["Said"]}),
        (
            lines(lambda x, m: f"1,{joined(x, ',')},{joined(m)}", "epoch,a,b,message\n"),
            "'epoch'.*--meaning",
            {"meaning": ["a,b"]},
        ),
        (lines(lambda x, m: f"{joined(x)},{joined(m, '')}", HEADER), "line 2.*one mark or 3", {"split": "characters"}),
    ],
)
def test_a_doubt_is_named_and_its_option_settles_it(from_file, content, doubt, cure):
    with pytest.raises(BadInput, match=doubt):
        from_file(content)
    assert values(from_file(content, **cure)) == EXPECTED


def test_a_silent_last_row_is_not_taken_for_a_remark(from_file):
    assert from_file(HEADER + "0 0 0 0,1 2\n0 0 0 1,2 2\n0 0 1 1,\n").rows == 3


def test_words_for_missing_are_symbols_among_words(from_file):
    assert from_file(HEADER + "0 0,na ko\n0 1,null -\n").vocabulary_use.value == 4


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        ("[]", "no records"),
        (JSON_LINES + '{"meaning": [0, 1], "mess', "line 13: this is not JSON"),
        ('{"meaning": [0, 1]\n' + JSON_LINES, "line 1: this is not JSON"),
        (JSON_LINES + '{"meaning": [0, 1]}', "line 13: the record has no 'message'"),
        (JSON_LINES + '{"meaning": [0, 1],}', "line 13.*a comma has nothing after it"),
        ("colour,size,message\n,-,\nred,1,1 2\nred,2,1 3\n", "line 2: the meaning is empty"),
        (JSON_LINES + "7", "line 13: '7' is not a record"),
        (JSON_LINES + '{"meaning": [0], "message": []}', "line 13: the meaning has 1 attributes"),
        ('{"meaning": [0], "message": [1], "message": [2]}', "twice"),
        ("[" * 100_000, "too deep"),
        (HEADER + "0 1,[[1 0] [0 1]]\n", "line 2.*argmax"),
        (HEADER + "0 1,[1 2 3 ... 4 5 6]\n", "line 2.*cut short"),
        (HEADER + "0 1,1 2\n,3 4\n1 1,2 2\n", "line 3: the meaning is empty"),
        ("1 0 . 2 1 . 0\n1 1 . 2 0 . 1\n", "no header"),
    ],
    ids=lambda given: given[-30:],
)
def test_a_bad_file_is_refused_by_name_and_line(from_file, content, words):
    with pytest.raises(BadInput, match=f"language.*{words}"):
        from_file(content)
