"""Each language is written out here, so the right dictionary is the one that was planted."""

import random
from itertools import product

import numpy as np
import pytest

from nursery_lab.metrics import induction
from nursery_lab.metrics.induction import induce

SIZES = (5, 4, 4)
OBJECTS = list(product(*map(range, SIZES)))
VALUES = [(attribute, value) for attribute, size in enumerate(SIZES) for value in range(size)]
END, PAD, FILLER = 90, 91, 92

PLAIN = {(one,): [(number,)] for number, one in enumerate(VALUES)}
REUSED = {(one,): [(one[1],)] for one in VALUES}
SYNONYMS = {(one,): [(number,), (number + 20,)] for number, one in enumerate(VALUES)}
LONG = {(one,): [tuple(range(3 * number, 3 * number + 1 + number % 3))] for number, one in enumerate(VALUES)}
SHARING = {(one,): [divmod(number * 5 % 36, 6)] for number, one in enumerate(VALUES)}
UNMARKED = PLAIN | {((1, 0),): [()]}
FUSED = PLAIN | {((0, 1), (1, 2)): [(40,)]}


def as_said(words, rng):
    return words


def shuffled(words, rng):
    return rng.sample(words, len(words))


def spoken(lexicon, arrange=as_said, *, rows=4, slips=0.0, pad=-1):
    rng, messages = random.Random(0), []
    for meaning in OBJECTS * rows:
        parts = [(one,) for one in enumerate(meaning)]
        if parts[0] + parts[1] in lexicon:
            parts[:2] = [parts[0] + parts[1]]
        words = arrange([rng.choice(lexicon[part]) for part in parts], rng)
        messages.append([rng.randrange(40) if rng.random() < slips else mark for word in words for mark in word])
    longest = max(map(len, messages))
    return np.array(OBJECTS * rows), np.array([marks + [pad] * (longest - len(marks)) for marks in messages])


def with_filler(words, rng):
    place = rng.randrange(len(words) + 1)
    return [*words[:place], (FILLER,), *words[place:]]


LANGUAGES = {
    "one row an object": (PLAIN, as_said, {"rows": 1}, "fixed"),
    "marks reused in each position": (REUSED, as_said, {}, "fixed"),
    "synonyms in free order": (SYNONYMS, shuffled, {}, "free"),
    "one attribute always first": (PLAIN, lambda words, rng: words[:1] + shuffled(words[1:], rng), {}, "mixed"),
    "a sorted bag": ({k: [(7 * v[0][0] % 13,)] for k, v in PLAIN.items()}, lambda words, _: sorted(words), {}, "free"),
    "words of one to three marks, with slips": (LONG, shuffled, {"slips": 0.1}, "free"),
    "words that share marks": (SHARING, shuffled, {}, "free"),
    "an unmarked value": (UNMARKED, as_said, {}, "fixed"),
    "a fused word": (FUSED, shuffled, {}, "free"),
    "filler": (PLAIN, with_filler, {}, "fixed"),
    "a start symbol": (LONG, lambda words, _: [(FILLER,), *words], {}, "fixed"),
    "padding": (LONG, as_said, {"pad": PAD}, "fixed"),
    "an end symbol": (LONG, lambda words, _: [*words, (END,)], {}, "fixed"),
    "an end symbol, then padding": (UNMARKED, lambda words, _: [*words, (END,)], {"pad": PAD}, "fixed"),
}


def entries(deciphered):
    return {(one.form, one.meaning) for one in deciphered.dictionary.morphemes}


@pytest.mark.slow
@pytest.mark.parametrize(("lexicon", "arrange", "options", "order"), LANGUAGES.values(), ids=LANGUAGES)
def test_the_planted_morphemes_are_found_and_no_others(lexicon, arrange, options, order):
    found = induce(*spoken(lexicon, arrange, **options))
    assert entries(found) == {(form, meaning) for meaning, forms in lexicon.items() for form in forms}
    assert found.dictionary.order == order
    assert found.explained.value > (0.75 if "slips" in options else 0.95)


def test_a_word_said_once_is_known_by_elimination():
    meanings, messages = np.array(list(product(range(5), range(5)))), np.array(list(product(range(5), range(5, 10))))
    messages[7, 0] = 30
    assert ((30,), ((0, 1),)) in entries(induce(meanings, messages))


@pytest.mark.parametrize("lexicon", [PLAIN, UNMARKED])
def test_a_stray_value_in_one_row_neither_is_unmarked_nor_hides_the_value_that_is(lexicon):
    meanings, messages = spoken(lexicon)
    meanings[0, 1] = 9
    assert entries(induce(meanings, messages)) == {(forms[0], meaning) for meaning, forms in lexicon.items()}


def test_an_attribute_that_is_never_said_gets_no_morpheme_and_is_not_explained():
    meanings, messages = spoken(PLAIN)
    found = induce(meanings, messages[:, :2])
    assert {meaning[0][0] for _, meaning in entries(found)} == {0, 1}
    assert found.explained.value == pytest.approx(2 / 3)


@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_found_in_a_holistic_code_however_often_it_is_repeated_or_in_noise(seed):
    rng, (meanings, messages) = np.random.default_rng(seed), spoken(PLAIN, rows=1)
    holistic = induce(meanings.repeat(20, axis=0), rng.permutation(messages).repeat(20, axis=0))
    noise = induce(meanings.repeat(4, axis=0), rng.integers(8, size=(4 * len(meanings), 4)))
    assert [(one.found, one.dictionary.morphemes) for one in (holistic, noise)] == [(False, ())] * 2


def test_a_large_corpus_is_sampled_alike_in_any_order(monkeypatch):
    monkeypatch.setattr(induction, "MOST_WORK", 2_400)
    meanings, messages = spoken(SYNONYMS, shuffled, slips=0.1)
    found = induce(meanings, messages)
    assert (found.found, found.sampled) == (True, 200)
    assert induce(meanings[::-1], messages[::-1]) == found


@pytest.mark.parametrize("rows", [1, 4])
def test_a_code_in_two_marks_is_read_by_its_places(rows):
    bits = {(one,): [tuple(one[1] >> bit & 1 for bit in range(2 + (one[0] == 0)))] for one in VALUES}
    found = induce(*spoken(bits, rows=rows))
    assert {one.meaning: [one.form] for one in found.dictionary.morphemes} == bits
    assert (found.dictionary.order, found.explained.value) == ("fixed", 1)
    meanings, messages = spoken(bits, rows=1)
    assert not induce(meanings, np.random.default_rng(rows).permutation(messages)).found


def test_many_long_names_of_one_attribute_are_entered_whole():
    rng = np.random.default_rng(0)
    names = np.where(np.arange(30) < rng.integers(4, 31, size=(150, 1)), rng.integers(40, size=(150, 30)), -1)
    values = np.arange(150).repeat(5)
    found = induce(values[:, None], names[values])
    assert [one.form for one in found.dictionary.morphemes] == [tuple(row[row >= 0]) for row in names]
    assert found.explained.value == 1
