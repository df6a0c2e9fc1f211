import contextlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nursery_lab.core.errors import BadInput
from nursery_lab.worlds import object_table

PENGUINS = Path(__file__).parents[3] / "shared/data/penguins.csv"
COLOURS = ["red", "blue"] * 5


def read_objects(*file, **options):
    return object_table.read_objects(*file, **options).objects


def remarks(content):
    return object_table.read_objects("t.csv", content).remarks


def saved(**columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows).encode()


def values(objects):
    return {attribute.name: attribute.values for attribute in objects.attributes}


def test_categories_become_attributes_and_identical_objects_merge():
    objects = read_objects("t.csv", b"colour,size\nred,s10\nRED,s10\nblue,s2\nNA,s2\nred.,s2\nred,s2\n")
    assert values(objects) == {"colour": ("blue", "red", "missing"), "size": ("s2", "s10")}
    assert objects.codes.tolist() == [[0, 0], [1, 0], [1, 1], [2, 0]]
    assert objects.notes[-1] == "6 rows give 4 objects, after merging 2 that repeat another."


@pytest.mark.parametrize(
    ("cells", "bins", "labels"),
    [
        ([1.5, 2, 3, 4, 5, 6, 7, 80, ""], 4, ("1.5 to 2", "3 to 4", "5 to 6", "7 to 80", "missing")),
        ([1.5, 2, 3, 4, 5, 6, 7, 80], 2, ("1.5 to 4", "5 to 80")),
        ([0.5, 1.5, 2.5, 3.5] + [9] * 40, 4, ("0.5 to 3.5", "9")),
        ([2007, 2008, 2009, 2010, 2011, "2011.0"] * 2, 4, ("2007", "2008", "2009", "2010", "2011")),
        ([1.00000001, 1.00000002], 4, ("1.00000001", "1.00000002")),
        (
            [f"{day} Jan 2024" for day in range(5, 15)],
            2,
            ("2024-01-05 to 2024-01-09", "2024-01-10 to 2024-01-14"),
        ),
    ],
)
def test_numbers_and_dates_are_cut_at_quantiles_unless_they_are_few(cells, bins, labels):
    objects = read_objects("t.csv", saved(x=cells, same=["a"] * len(cells)), bins=bins)
    assert values(objects) == {"x": labels}


@pytest.mark.parametrize(
    "cells",
    [
        ["AA", "Aa", "aa"],
        ["AABB", "AaBb", "Aabb", "aabb"],
        ["AAA", "Aaa", "BBB"],
        ["CO", "Co", "NO", "No", "water"],
        ["COCl2", "CoCl2", "SiN", "sin"],
        ["BRCA1", "Brca1"],
        ["A", "a", "B", "b"],
        ["K", "Li", "Na"],
        ["Ann", "Nan", "Nat"],
        ["AS", "EU", "NA"],
        ["mild", "none", "severe"],
        ["Mild", "None", "Severe"],
        ["!", ".", "?"],
        ["5 MW", "5 mW"],
    ],
    ids=" ".join,
)
def test_symbols_that_look_alike_or_missing_stay_values_of_their_own(cells):
    objects = read_objects("t.csv", saved(x=cells * 2, y=["left"] * len(cells) + ["right"] * len(cells)))
    assert sorted(values(objects)["x"]) == sorted(cells)


@pytest.mark.parametrize(
    "cells",
    [["yes", "YES", "No", "no"], ["m", "M", "F", "f"], ["New York", "new york", "McAllen", "MCALLEN"]],
    ids=" ".join,
)
def test_words_that_differ_only_in_letter_case_are_one_value(cells):
    assert len(values(read_objects("t.csv", saved(x=cells, y="abab")))["x"]) == 2


def test_a_row_with_no_value_is_no_object():
    assert values(read_objects("t.csv", b"x,y\n-,\na,1\nb,2\n")) == {"x": ("a", "b"), "y": ("1", "2")}


def test_sodium_is_apart_from_a_gap():
    objects = read_objects("t.csv", saved(x=["Na", "K", "NA", ""] * 2, y="aaaabbbb"))
    assert values(objects)["x"] == ("K", "Na", "missing")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("postcode", [str(2000 + 10 * n) for n in range(20)]),
        ("ZipCode", [str(90210 + 10 * n) for n in range(20)]),
        ("where", [str(10115 + 7 * n) for n in range(20)]),
        ("where", [f"{1067 + 10 * n:05}" for n in range(20)]),
        ("where", [str(10**17 + 10 * n) for n in range(20)]),
        ("version", [f"3.{n}" for n in range(20)]),
    ],
)
def test_codes_are_not_binned(name, cells):
    objects = read_objects("t.csv", saved(**{name: cells * 2}, y="a" * 20 + "b" * 20))
    assert values(objects)[name] == tuple(cells)


def test_each_object_falls_in_the_bin_that_its_label_names():
    objects = read_objects("t.csv", saved(x=[4.5, 1.5, 3.5, 2.5], y="abcd"), bins=2)
    assert values(objects)["x"] == ("1.5 to 2.5", "3.5 to 4.5")
    assert objects.codes.tolist() == [[0, 1], [0, 3], [1, 0], [1, 2]]


def test_the_whole_numbers_of_an_egg_file_are_categories():
    objects = read_objects("t.txt", "".join(f"{n} {n % 2}\n" for n in range(20)).encode())
    assert objects.codes.tolist() == [[n, n % 2] for n in range(20)]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("bird", range(1, 11)),
        ("bird", range(1001, 1011)),
        ("bird", [f"N{n * 7}A" for n in range(10)]),
        ("bird", [f"{n * n * 7:04}" for n in range(10)]),
        ("RingId", [n * n + 500 for n in range(10)]),
        ("row", [n * n for n in range(10)]),
    ],
)
def test_an_id_is_left_out_unless_it_is_chosen(name, cells):
    content = saved(**{name: cells}, colour=COLOURS)
    objects = read_objects("t.csv", content)
    assert list(values(objects)) == ["colour"]
    assert remarks(content)[0].startswith(f"Left out '{name}': names or ids")
    assert list(values(read_objects("t.csv", content, columns=["colour", name]))) == ["colour", name]


@pytest.mark.parametrize(
    "cells",
    [[3000 + 7 * n * n for n in range(10)], [n + 0.5 for n in range(10)], range(20, 30), range(2001, 2011)],
)
def test_measurements_that_all_differ_are_kept(cells):
    assert list(values(read_objects("t.csv", saved(x=cells, colour=COLOURS)))) == ["x", "colour"]


def test_a_repeated_row_does_not_hide_an_id():
    content = saved(bird=[*range(10), *range(10)], colour=COLOURS * 2)
    assert list(values(read_objects("t.csv", content))) == ["colour"]


def test_constant_and_empty_columns_are_left_out():
    content = saved(colour=COLOURS, kind=["bird", "Bird"] * 5, note=[""] * 10)
    assert list(values(read_objects("t.csv", content))) == ["colour"]
    assert remarks(content) == ("Left out 'kind' and 'note': the same in every row.",)


@pytest.mark.parametrize(
    ("name", "cells", "kept"),
    [
        ("PatientName", ["Ann Lee", "Bo Ek"], False),
        ("contact", ["a@example.org", "b@example.org"], False),
        ("Home address", ["1 High St", "2 Low Rd"], False),
        ("phone", ["5550100123", "5550100456"], False),
        ("date_of_birth", ["1980-02-03", "1975-11-20"], False),
        ("patient", ["Ann Lee", "Bo Ek"], False),
        ("notes", ["ask her son about it", "fine"], False),
        ("follow_up", ["ring him on 07700 900123", "no"], False),
        ("patient", ["the dog", "the cat"], True),
        ("Notes", ["check with Anna", "worn"], False),
        ("notes", ["dark cherry", "oak"], True),
        ("phone", ["p", "b"], True),
        ("species_name", ["cat", "hen"], True),
    ],
)
def test_personal_details_that_recur_are_left_out_unless_chosen(name, cells, kept):
    content = saved(colour=sorted(COLOURS), **{name: cells * 5})
    assert (name in values(read_objects("t.csv", content))) == kept
    assert name in values(read_objects("t.csv", content, columns=[name]))


def test_a_doubt_in_a_column_that_is_not_chosen_does_not_matter():
    content = saved(Body_colour=COLOURS, mass=[1.5] * 9 + ["heavy"])
    assert list(values(read_objects("t.csv", content, columns=["body colour"]))) == ["Body_colour"]
    with pytest.raises(BadInput, match="line 11, column 'mass'"):
        read_objects("t.csv", content)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["color"]}, "world.columns: t.csv has no column 'color'. Did you mean 'colour'"),
        ({"columns": []}, "world.columns is empty"),
        ({"columns": ["colour", "Colour"]}, "more than once"),
        ({"columns": ["kind"]}, "no column that can be an attribute"),
        ({"bins": 1}, "world.bins is 1"),
    ],
)
def test_an_impossible_choice_is_refused(options, message):
    with pytest.raises(BadInput, match=message):
        read_objects("t.csv", saved(colour=COLOURS, kind=["bird"] * 10), **options)


def test_too_many_values_or_objects_are_refused_with_a_cure(monkeypatch):
    with pytest.raises(BadInput, match=r"1,025 attribute values.*'word' has the most.*world\.columns"):
        read_objects("t.csv", saved(word=[f"w{n}" for n in range(1025)]), columns=["word"])
    monkeypatch.setattr(object_table, "MOST_OBJECTS", 2)
    with pytest.raises(BadInput, match=r"3 distinct objects.*world\.columns"):
        read_objects("t.csv", saved(word="abc"))


rows = st.tuples(
    st.sampled_from(["red", "blue", "Green", "NA"]),
    st.sampled_from(["one", "two", "Six"]),
    st.integers(-30, 30).map(lambda n: n / 4),
)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(rows, max_size=20), st.randoms(use_true_random=False))
def test_row_order_and_letter_case_do_not_change_the_objects(rows, random):
    lines = [",".join(map(str, row)) for row in [("red", "one", 0.5), ("blue", "two", 1.5), *rows]]
    mixed = [random.choice([str.upper, str.lower])(line) for line in random.sample(lines, len(lines))]
    one, other = (read_objects("t.csv", "\n".join(["a,b,c", *each]).encode()) for each in (lines, mixed))
    assert np.array_equal(one.codes, other.codes)
    assert str(values(one)).lower() == str(values(other)).lower()


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.text("ab019,,;. -\n\n", max_size=50))
def test_any_text_gives_distinct_objects_that_use_every_value_or_a_refusal(text):
    with contextlib.suppress(BadInput):
        objects = read_objects("t.csv", text.encode())
        assert len(np.unique(objects.codes, axis=0)) == len(objects.codes) > 1
        for attribute, codes in zip(objects.attributes, objects.codes.T, strict=True):
            assert set(codes) == set(range(len(set(attribute.values))))


@pytest.mark.skipif(not PENGUINS.exists(), reason="../shared/data/penguins.csv is not beside the checkout")
def test_the_penguins_give_218_objects():
    objects = read_objects("penguins.csv", PENGUINS.read_bytes())
    assert objects.codes.shape == (218, 8)
    assert values(objects)["bill_length_mm"][0] == "32.1 to 39.2"
    assert values(objects)["sex"] == ("female", "male", "missing")
    assert values(objects)["year"] == ("2007", "2008", "2009")
