import csv
import re
import subprocess
import sys

import matplotlib
import msgspec
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from outcome_rig import MEASURE, learning_outcome, outcome_of

from nursery_lab.core.errors import BadInput
from nursery_lab.studies.outcomes import CheckRow
from nursery_lab.studies.report.figures import gallery
from nursery_lab.studies.report.figures.canvas import house_style
from nursery_lab.studies.report.figures.labels import condition_labels
from nursery_lab.studies.report.files import write_report
from nursery_lab.studies.report.latex_tables import escape
from nursery_lab.studies.report.text import lines
from nursery_lab.studies.statistics.summary import summarise

pytestmark = pytest.mark.slow

NAMES = ["_muted", r"$\frac{$ & 50%", "宽通道", "=1+1", "W" * 300, "<script>\x1b[2J\n\ud800"]
CASES = (CheckRow("untouched", "passes", "passes", True), CheckRow("a bit flipped", "fails", "passes", False, 3))


def write(folder, outcome):
    folder.mkdir(exist_ok=True)
    write_report(folder, outcome, summarise(outcome))
    return folder


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def table(folder, name):
    with (folder / "tables" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def tiny(**fields):
    return outcome_of({"a": [0.8, 0.9, "aborted"]}, **fields)


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    return write(tmp_path_factory.mktemp("odd"), learning_outcome(NAMES, 4))


def test_every_figure_and_table_is_written_and_linked(odd):
    figures = {f"figures/{name}" for name in ("seeds", "claims", "claims-2", "curves", "verdicts")}
    expected = {f"{name}.{form}" for name in figures for form in ("pdf", "svg")}
    expected |= {f"tables/{name}.{form}" for name in ("conditions", "claims", "verdicts") for form in ("csv", "tex")}
    expected |= {"tables/runs.csv", "tables/curves.csv"}
    assert set(contents(odd)) == {"report.html", *expected}
    runs = {f"runs/{condition}/{seed}/report.html" for condition in range(1, 7) for seed in range(1, 5)}
    assert set(re.findall(r'<a href="([^#"]+)"', (odd / "report.html").read_text())) == expected | runs


def test_pdfs_embed_truetype(odd):
    for path in odd.glob("figures/*.pdf"):
        assert b"/FontFile2" in path.read_bytes()
        assert b"/Type3" not in path.read_bytes()


def test_csv_keeps_full_precision_and_holds_no_formula(odd):
    summary, rows = summarise(learning_outcome(NAMES, 4)), table(odd, "conditions")
    assert [float(row["mean"]) for row in rows] == [one.measures[MEASURE].mean for one in summary.conditions.values()]
    assert [row["condition"] for row in rows][2:4] == ["宽通道", "'=1+1"]
    assert len(table(odd, "runs")) == 24
    assert not [cell for row in table(odd, "claims") for cell in row.values() if cell.startswith("=")]


def test_latex_takes_users_text_as_text(odd):
    assert escape(r"\input{x} $a_b$ & 5% #1") == r"\textbackslash{}input\{x\} \$a\_b\$ \& 5\% \#1"
    assert escape("[1] a--b\n\n~^") == r"{[}1] a-{}-b \textasciitilde{}\textasciicircum{}"
    rows = [line for line in (odd / "tables/conditions.tex").read_text().splitlines() if "&" in line]
    assert [len(re.findall(r"(?<!\\)&", row)) for row in rows] == [5] * 7


@pytest.mark.parametrize("names", [NAMES, NAMES[:1], NAMES[2:]])
def test_no_name_pushes_text_off_a_figure(names):
    outcome = learning_outcome(names, 3)
    with house_style():
        for kind, _, figure in gallery.figures(outcome, summarise(outcome)):
            renderer, page = FigureCanvasAgg(figure).get_renderer(), figure.bbox.padded(1)
            figure.draw(renderer)
            ticks = {id(label) for axes in figure.axes for label in axes.get_xticklabels() + axes.get_yticklabels()}
            for text in figure.findobj(Text):
                if text.get_visible() and text.get_text() and id(text) not in ticks:
                    assert page.count_contains(text.get_window_extent(renderer).corners()) == 4, (kind, text)


def test_labels_stay_apart_when_names_are_cut_or_cannot_be_drawn():
    names = ["x" * 90 + middle + "y" * 90 for middle in "ab"] + ["宽", "窄", "Широкий"]
    labels = list(condition_labels(names, 1.4, 2).values())
    assert len(set(labels)) == 5
    assert labels[2:] == ["condition 3", "condition 4", "Широкий"]


def test_the_same_outcome_gives_the_same_bytes_whatever_the_readers_settings(tmp_path, monkeypatch):
    outcome = learning_outcome(["a"], 3)
    first = contents(write(tmp_path / "first", outcome))
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1")
    with matplotlib.rc_context({"text.usetex": True, "lines.markersize": 20, "savefig.bbox": "tight"}):
        assert contents(write(tmp_path / "second", outcome)) == first
        assert matplotlib.rcParams["lines.markersize"] == 20


def test_links_are_replaced_and_never_written_through(tmp_path):
    outside, folder = tmp_path / "outside", tmp_path / "study"
    (folder / "tables").mkdir(parents=True)
    outside.mkdir()
    (outside / "curves.pdf").write_text("mine")
    (folder / "figures").symlink_to(outside)
    for name in ("report.html", "tables/runs.csv"):
        (folder / name).symlink_to(outside / "curves.pdf")
    write(folder, tiny())
    assert contents(outside) == {"curves.pdf": b"mine"}
    assert not any(path.is_symlink() for path in folder.rglob("*"))
    assert len(table(folder, "runs")) == 3


def test_stale_files_go_and_the_users_own_stay(tmp_path):
    (tmp_path / "figures").mkdir()
    for name in ("seeds-2.pdf", "seeds-final.pdf"):
        (tmp_path / "figures" / name).write_text("old")
    write(tmp_path, tiny())
    assert {path.name for path in (tmp_path / "figures").iterdir()} == {"seeds.pdf", "seeds.svg", "seeds-final.pdf"}


def test_a_file_in_the_way_is_named_and_kept(tmp_path):
    (tmp_path / "tables").write_text("mine")
    with pytest.raises(BadInput, match="tables"):
        write(tmp_path, outcome_of({}, checks=CASES))
    assert contents(tmp_path) == {"tables": b"mine"}


@pytest.mark.parametrize("folder", ["../elsewhere", "/etc", "//host/share", "javascript:ran=1"])
def test_no_link_leaves_the_study(tmp_path, folder):
    outcome = outcome_of({"a": ["aborted"]})
    outcome = msgspec.structs.replace(outcome, runs=(msgspec.structs.replace(outcome.runs[0], folder=folder),))
    links = re.findall(r'<a href="([^"]+)"', (write(tmp_path, outcome) / "report.html").read_text())
    assert links
    assert not [link for link in links if re.search(r"^/|\.\.|:", link)]


def test_the_page_opens_with_what_a_reader_must_know(tmp_path):
    notices = {"unqualified": ("E02",), "amendments": ("Seeds were added.",), "warnings": ("Two axes differ.",)}
    marked, plain = (
        (write(tmp_path / name, tiny(**fields)) / "report.html").read_text()
        for name, fields in (("a", notices), ("b", {}))
    )
    for words in (
        "lab not tested first</span>",
        "nursery programme E00",
        "E02",
        "Seeds were added.",
        "Two axes differ.",
    ):
        assert words in marked.partition("</header>")[0]
        assert words not in plain
    assert "made to be aborted" in plain


@pytest.mark.parametrize("values", [{}, {"a": []}, {"a": ["pending"] * 2}, {"a": ["failed"], "b": [1]}])
def test_a_study_with_next_to_nothing_still_has_a_report(tmp_path, values):
    outcome = outcome_of(values, {"test": "greater", "against": "a"}, primary="findings.listening")
    sentence = summarise(outcome).sentence
    assert sentence in (write(tmp_path, outcome) / "report.html").read_text()
    assert list(lines(outcome, summarise(outcome)))[-1] == sentence


def test_a_check_study_lists_its_cases_with_the_failures_first(tmp_path):
    outcome = outcome_of({}, checks=CASES)
    files = contents(write(tmp_path, outcome))
    assert set(files) == {"report.html", "tables/cases.csv", "tables/cases.tex"}
    assert files["report.html"].index(b"a bit flipped") < files["report.html"].index(b"untouched")
    assert "Not as expected: a bit flipped, seed 3: expected fails; observed passes" in lines(
        outcome, summarise(outcome)
    )


def test_a_large_study_keeps_a_small_page_and_a_short_summary(tmp_path):
    outcome = learning_outcome([f"symbols={count}" for count in range(20)], 75)
    assert (write(tmp_path, outcome) / "report.html").stat().st_size < 700_000
    assert len(list(lines(outcome, summarise(outcome)))) < 75


def test_the_terminal_gets_no_controls():
    outcome = learning_outcome(NAMES, 3, hypothesis="one\nline\x07")
    assert all(line.isprintable() for line in lines(outcome, summarise(outcome)))


def test_matplotlib_is_not_imported_until_a_figure_is_drawn():
    code = "import sys, nursery_lab.studies.report.files; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_terminal_tells_apart_conditions_whose_names_differ_only_at_the_end():
    names = [f"learner.initial_weight=1, schedule.rounds=100, learner.forgetting={share}" for share in (0.01, 0.02)]
    outcome = outcome_of({name: [0.5, "aborted"] for name in names}, amendments=("Amended at noon.",))
    said = list(lines(outcome, summarise(outcome)))
    assert [line.split("  ")[0] for line in said if "1 of 2" in line] == names
    assert [line.partition(", seed")[0] for line in said if "aborted:" in line] == [f"Left out: {n}" for n in names]
    assert "Amended at noon." in said


def test_a_claim_with_no_seeds_is_drawn_beside_one_that_has_some(tmp_path):
    outcome = outcome_of({"played": [0.5, 0.6], "lost": ["aborted", "aborted"]}, {"test": "greater", "against": 0.2})
    write_report(tmp_path, outcome, summarise(outcome))
    assert list((tmp_path / "figures").glob("claims*.svg"))


@pytest.mark.parametrize(("of", "centre"), [("mean", 0.5), ("median", 0.6)])
def test_the_seeds_figure_marks_what_the_claims_are_about(of, centre):
    outcome = outcome_of({"a": [0.1, 0.5, 0.6, 0.6, 0.7]}, {"test": "greater", "against": 0.2, "of": of})
    kind, _, figure = next(gallery.figures(outcome, summarise(outcome)))
    (marked,) = (line.get_xdata()[0] for line in figure.axes[0].lines if line.get_marker() == "D")
    assert (kind, marked) == ("seeds", pytest.approx(centre))
    assert f"{of}, 95% interval" in [text.get_text() for text in figure.findobj(Text)]
