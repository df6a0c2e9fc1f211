from itertools import product

import numpy as np
import pytest
from console_rig import watching

import nursery_lab
from nursery_lab import NOTHING, BadInput
from nursery_lab.runs.replay import replay

OBJECTS = np.array(list(product([10, 20, 35, 50, 51], [-1, 1, 2, 3, 7])))
HELD_OUT = [0, 6, 12, 18, 24]
MARKS = {value: mark for mark, value in enumerate(np.unique(OBJECTS).tolist(), start=1)}
WORDS = dict(zip(map(tuple, OBJECTS.tolist()), np.random.default_rng(0).permutation(121), strict=False))
FEW = {"schedule.test_episodes": 10}
ENOUGH = {"schedule.test_episodes": 200}


def by_parts(targets):
    return np.vectorize(MARKS.get)(targets)


def hear_parts(messages, candidates):
    return (by_parts(candidates) == messages[:, None]).sum(2).argmax(1)


def by_wholes(targets):
    return np.array([divmod(WORDS[tuple(row)], 11) for row in targets.tolist()])


def hear_wholes(messages, candidates):
    """It knows no word for an object that was held out."""
    known = ~(candidates[:, :, None] == OBJECTS[HELD_OUT]).all(3).any(2)
    said = by_wholes(candidates.reshape(-1, 2)).reshape(candidates.shape)
    return ((said == messages[:, None]).all(2) & known).argmax(1)


def deaf(messages, candidates):
    return np.zeros(len(messages), int)


def examined(out, speak=by_parts, listen=hear_parts, objects=OBJECTS, **more):
    given = {"symbols": 11, "length": 2, "held_out": HELD_OUT, "settings": FEW} | more
    return nursery_lab.examine(speak, listen, objects, out=out / "run", **given)


@pytest.fixture(scope="module")
def compositional(tmp_path_factory):
    return examined(tmp_path_factory.mktemp("examined"), settings=ENOUGH)


def test_a_compositional_pair_gets_its_verdict_and_a_dictionary_in_its_own_values(compositional):
    result = compositional.result
    assert (result.verdict, result.success["held_out_exact"]["a_to_b"].value) == ("compositional_language", 1)
    said = {(*one.meaning.values(), *one.form) for one in result.dictionary["a"].morphemes}
    assert said == {(str(value), mark) for value, mark in MARKS.items()}
    assert nursery_lab.verify(compositional.folder, key=result.key).ok
    assert nursery_lab.open_run(compositional.folder).result == result


def test_nothing_is_claimed_of_training(compositional):
    result, page = compositional.result, (compositional.folder / "report.html").read_text()
    unseen = ("learned", "tests_match_training", "ledgers_agree", "ledger_predicts", "shared", "replays")
    assert {result.findings[name].status for name in unseen} == {"not_run"}
    assert (result.track, result.episodes, result.biases, result.trained_elsewhere) == ("pretrained", None, [], True)
    assert "the caller's word" in result.findings["generalises"].sentence
    for words in ("trained elsewhere", "held out is the caller&#39;s word", "<dt>Isolation</dt><dd>none</dd>"):
        assert words in page


@pytest.mark.parametrize(
    ("speak", "listen", "verdict"), [(by_wholes, hear_wholes, "one_way_code"), (by_parts, deaf, "unheard_signals")]
)
def test_a_holistic_and_a_deaf_pair_get_theirs(tmp_path, speak, listen, verdict):
    result = examined(tmp_path, speak, listen, settings=ENOUGH).result
    assert (result.verdict, result.findings["compositional"].status) == (verdict, "fail")


def test_functions_that_pass_the_answer_beside_the_channel_are_found_out(tmp_path):
    meant = []
    result = examined(
        tmp_path,
        lambda targets: meant.append(targets) or by_parts(targets),
        lambda _, candidates: hear_parts(by_parts(meant[-1]), candidates),
        settings={"schedule.test_episodes": 60},
    ).result
    assert (result.disposition, result.verdict) == ("invalid", None)


class Tensor(list):
    detach = None

    def tolist(self):
        return list(self)

    def __array__(self, *_, **__):
        raise RuntimeError("it needs gradients")


def test_lists_tensors_floats_and_writing_into_arguments_change_nothing(tmp_path):
    def spoiling(function, form):
        def spoilt(*arguments):
            answer = form(function(*arguments).astype(float).tolist())
            for argument in arguments:
                argument[...] = 0
            return answer

        return spoilt

    mask = np.isin(np.arange(25), HELD_OUT)
    odd = examined(
        tmp_path / "odd", spoiling(by_parts, Tensor), spoiling(hear_parts, list), OBJECTS * 1.0, held_out=mask
    )
    assert odd.result == examined(tmp_path).result


def test_eggs_messages_end_at_their_first_zero_and_come_back_in_its_form(tmp_path):
    heard = []

    def speak(targets):
        """The first value of an attribute goes unsaid, and what follows the end is noise."""
        marks = by_parts(targets)
        return np.c_[marks[:, 0], marks[:, 1] * (targets[:, 1] > 0), 9 * (targets[:, 1] < 0), 0 * marks[:, 0]]

    run = examined(tmp_path, speak, lambda *both: heard.append(both[0]) or deaf(*both), length=3, end=0)
    assert (heard[0].shape[1], np.concatenate(heard).min(), heard[0][:, 2:].max()) == (4, 0, 0)
    assert set((heard[0] > 0).sum(1)) == {1, 2}
    assert run.result.refusals == {}


def failing(*_):
    raise KeyError("no such word")


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"speak": failing}, r"speak \(failing\) raised KeyError: 'no such word'.* \(n, length\), here \(10, 2\)"),
        ({"speak": lambda t: t[:, 0]}, r"speak \(<lambda>\) returned the shape \(10,\).* \(n, length\)"),
        ({"speak": lambda t: np.c_[by_parts(t), 0 * t[:, 0]]}, r"shape \(10, 3\).* give end=0"),
        ({"speak": lambda t: [[1, 2]] + [[1]] * 9}, "a list whose parts differ in shape"),
        ({"speak": lambda t: by_parts(t) / 4}, "not whole numbers"),
        ({"speak": lambda t: 0 * t + 11}, "the mark 11, and symbols is 11"),
        ({"speak": lambda t: 0 * t + [NOTHING, 1]}, "a mark after NOTHING"),
        ({"listen": lambda m, c: None}, r"listen \(<lambda>\) returned None.* \(n,\), here \(10,\)"),
        ({"listen": lambda m, c: c[:, :, 0]}, r"shape \(10, 5\).* argmax"),
        ({"listen": lambda m, c: deaf(m, c) + 5}, "the place 5"),
        ({"listen": lambda m, c: deaf(m, c) if m.min() > 0 else failing()}, "listen .* raised KeyError.* NOTHING"),
        ({"listen": "listen"}, "listen is a str"),
        ({"length": 0}, "length is 0"),
        ({"end": 11}, "end is 11"),
        ({"held_out": [3, -1]}, "held_out has -1.* from 0 to 24"),
        ({"held_out": [3, 25]}, "held_out has 25"),
        ({"held_out": [True, False]}, "25 booleans"),
        ({"held_out": [1] * 5 + [0] * 20}, "give it as booleans"),
        ({"held_out": OBJECTS[:5]}, r"held_out has the shape \(5, 2\)"),
        ({"held_out": range(25)}, "sets aside 25 of 25"),
        ({"objects": OBJECTS[:, 0]}, r"objects has the shape \(25,\)"),
        ({"objects": OBJECTS / 3}, "whole numbers"),
        ({"objects": np.eye(5)[list(product(range(5), repeat=2))].reshape(25, -1)}, "one-hot"),
        ({"objects": {"email": ["a@b.org", "c@d.org"]}}, "personal details"),
        ({"objects": "absent.csv"}, "cannot be read"),
        ({"settings": {"schedule.rounds": 5}}, "schedule.rounds is not a setting of examine"),
    ],
)
def test_a_fault_is_named_and_leaves_no_folder(tmp_path, given, words):
    with pytest.raises(BadInput, match=words):
        examined(tmp_path, **given)
    assert not any(tmp_path.iterdir())


@pytest.mark.slow
def test_a_tables_rows_reach_the_functions_as_they_are_and_no_others_do(tmp_path):
    import polars as pl

    rows = [(kind, size, "x") for kind, size in product(["gull", "tern", "auk"], [3, 10, 2.5, None])][1:]
    text = "".join(f"{number},{kind},{size or ''},{same}\n" for number, (kind, size, same) in enumerate(rows))
    (tmp_path / "birds.csv").write_text(",kind,size,same\n-,-,-,-\n" + text)
    frame = pl.DataFrame(rows, ["kind", "size", "same"], orient="row")
    for name, table in {"file": tmp_path / "birds.csv", "frame": frame}.items():
        shown = set()

        def listen(messages, candidates, shown=shown):
            shown.update(map(tuple, candidates.reshape(-1, 3)))
            return deaf(messages, candidates)

        examined(tmp_path / name, lambda targets: np.zeros((len(targets), 2)), listen, table, held_out=None)
        assert shown == set(rows)


@pytest.mark.slow
def test_an_object_that_training_showed_in_another_row_is_not_held_out(tmp_path):
    run = examined(tmp_path, objects=np.r_[OBJECTS, OBJECTS[:1]])
    assert (run.result.objects, run.table("objects")["held_out"].sum()) == (25, 4)


def test_the_folder_says_why_it_cannot_be_played_again(compositional):
    why = "trained elsewhere"
    with pytest.raises(BadInput, match=why):
        replay(compositional.folder, lambda _: None)
    assert nursery_lab.resume(compositional.folder).result == compositional.result
    with pytest.raises(BadInput, match=why):
        compositional.agent("a")
    with watching(compositional.folder) as client:
        assert why in client.parts()["listener"]
