"""Draws the page. Its script only asks for parts, and puts each in its place, so all text is escaped here."""

import shlex
from base64 import b64encode
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Annotated, Any, Literal
from weakref import WeakKeyDictionary

import msgspec
from jinja2 import Template

from nursery_lab.analysis.notices import notices
from nursery_lab.core.causes import describe
from nursery_lab.core.errors import BadInput
from nursery_lab.core.lexicon import Use
from nursery_lab.records.entries import chair_of
from nursery_lab.records.interactions import Interactions
from nursery_lab.records.record import Record
from nursery_lab.report.conversation import excerpts
from nursery_lab.report.page import environment
from nursery_lab.watch import gatherings
from nursery_lab.watch.course import Course
from nursery_lab.watch.curve import casting
from nursery_lab.watch.episodes import Episode
from nursery_lab.watch.listener import offer
from nursery_lab.watch.meanings import by_meaning, by_term
from nursery_lab.watch.shelf import Shelf, check_some
from nursery_lab.watch.watched import Faulty, Watched

_PACKAGE = "nursery_lab.watch"
_PACKAGES = ("nursery_lab.studies.report", _PACKAGE)
_MOST_LISTED = 500

_Count = Annotated[int, msgspec.Meta(ge=1, lt=2**53)]
_DRAWN: WeakKeyDictionary[Course, dict[str, tuple[object, str]]] = WeakKeyDictionary()
_ROWS: WeakKeyDictionary[Watched, tuple[object, str]] = WeakKeyDictionary()


class Wanted(msgspec.Struct, frozen=True):
    """What the page is set to. Numbers count from 1, and with no `round` it follows the run."""

    run: str
    round: _Count | None = None
    use: Use = "speaking"
    order: Literal["meaning", "term"] = "meaning"
    view: str = "operator"
    lane: _Count = 1
    episode: _Count = 1


def warm() -> None:
    """So that the first look at a live run does not compile templates beside it."""
    for name in environment(*_PACKAGES).list_templates(filter_func=lambda name: name.startswith("watch_")):
        environment(*_PACKAGES).get_template(name)


def page() -> str:
    return _template("page").render(script=_script())


def policy() -> str:
    """The page may run its own script and style, ask its own server, and no more."""
    script, style = b64encode(sha256(_script().encode()).digest()).decode(), _template("page").globals["style_hash"]
    return (
        f"default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )


def listing(shelf: Shelf, *, check: bool) -> dict[str, Any]:
    every = shelf.runs()
    for one in every:
        one.glance()
    shown = sorted(every, key=_precedence)[:_MOST_LISTED]
    if check:
        check_some(shown)
    states = {one.standing.state for one in shown}
    rows = [_row(shelf, one) for one in shown]
    alone = len(every) == 1 and every[0].folder == shelf.root and not every[0].standing.of_many
    return {
        "parts": {"runs": _template("runs").render(root=shelf.root, rows=rows, left_out=len(every) - len(shown))},
        "only": every[0].key if alone else None,
        "busy": "unchecked" in states and "playing" not in states,
    }


def _precedence(one: Watched) -> tuple[bool, bool, int]:
    """A study's many runs lie deeper, and would bury the others."""
    return not one.standing.of_many, one.standing.state != "playing", len(one.folder.parts)


def run(shelf: Shelf, wanted: Wanted) -> dict[str, Any]:
    watched = shelf.find(wanted.run)
    name, alone = shelf.name(watched), watched.folder == shelf.root
    try:
        watched.admit()
        with watched.opened() as (record, course):
            state, played = watched.standing.state, min(wanted.round or course.whole or 1, course.begun)
            end, curve = _curve(record, course, played)
            head = {"name": name, "alone": alone, "run": watched, "folder": shlex.quote(str(watched.folder))}
            parts = {
                "head": _template("head").render(head, course=course, notices=notices(course.manifest.readings)),
                "curve": curve,
                "events": _part(course, "events", len(course.events), lambda: {"course": course}),
                "lexicons": _lexicons(record, course, wanted, played),
                "episode": _part(
                    course, "episode", (wanted, played, course.whole), lambda: _episode(record, course, wanted, played)
                ),
                "conversation": _conversation(record, course),
                **_results(watched, record, course),
            }
            slider = {"round": played, "begun": course.begun, "end": end, "training": course.rounds}
            return {"state": state, "parts": parts, "slider": slider}
    except Faulty:
        fault = _template("fault").render(name=name, alone=alone, standing=watched.standing)
        return {"state": "faulty", "parts": {"head": fault}}


def study(shelf: Shelf, key: str) -> dict[str, Any]:
    watched = shelf.find(key)
    if (standing := watched.glance()).subject != "study":
        raise BadInput("This is not a study.")
    return {"parts": {"many": drawn("study", **gatherings.study(watched.folder, standing.stamp))}}


def comparison(shelf: Shelf, keys: list[str]) -> dict[str, Any]:
    return {"parts": {"many": drawn("comparison", **gatherings.comparison(shelf, keys))}}


def drawn(part: str, **values: Any) -> str:
    return _template(part).render(values)


def _results(watched: Watched, record: Record, course: Course) -> dict[str, str]:
    if watched.standing.state != "sealed":
        waiting = drawn("sentence", sentence="A listener can be asked once the run is sealed.")
        return {"result": "", "language": "", "listener": waiting}

    def shown() -> dict[str, Any]:
        return watched.answer(record, course)

    return {
        "result": _part(course, "result", None, shown),
        "language": _part(course, "language", None, shown),
        "listener": _part(course, "listener", None, lambda: shown() | {"offer": offer(record, course, shown())}),
    }


def _conversation(record: Record, course: Course) -> str:
    def values() -> dict[str, Any]:
        return {"seats": course.manifest.model_seats, "conversation": excerpts(record)}

    return _part(course, "conversation", bool(course.manifest.model_seats) and course.whole, values)


def _row(shelf: Shelf, watched: Watched) -> str:
    """An unsealed run that has not been opened shows its name and its state alone."""
    row = {"name": shelf.name(watched), "run": watched, "standing": watched.standing, "course": None}
    if watched.standing.of_many or not watched.is_open:
        return _template("row").render(row)
    if (kept := _ROWS.get(watched)) and kept[0] == (row["name"], watched.standing):
        return kept[1]
    try:
        with watched.opened() as (record, course):
            markup = _template("row").render(row, course=course, plot=course.curve.plot(record, course.whole))
    except Exception:  # its own page says what is wrong
        return _template("row").render(row)
    _ROWS[watched] = (row["name"], watched.standing), markup
    return markup


def _part(course: Course, name: str, edition: object, values: Callable[[], dict[str, Any]]) -> str:
    """Drawn again only for a new `edition`. A part that cannot be drawn is a sentence, and the others stand."""
    kept = _DRAWN.setdefault(course, {})
    if name not in kept or kept[name][0] != edition:
        try:
            kept[name] = edition, _template(name).render(values())
        except BadInput as error:
            kept[name] = edition, _template("sentence").render(sentence=str(error))
        except Exception as error:  # a user's world may raise anything, and a live folder may hold anything
            return _template("sentence").render(sentence=f"This cannot be shown: {describe(error)}.")
    return kept[name][1]


def _curve(record: Record, course: Course, played: int) -> tuple[int, str]:
    end = max(course.curve.end(course.whole), course.begun, 1)

    def values() -> dict[str, Any]:
        return {"course": course, "plot": course.curve.plot(record, course.whole), "end": end, "played": played}

    return end, _part(course, "curve", (course.whole, end, played, len(course.events)), values)


def _lexicons(record: Record, course: Course, wanted: Wanted, played: int) -> str:
    """Those of the seats that played in that round."""
    seats = course.seats_at(record, played - 1)
    histories, catalogue = {seat: course.history(record, seat) for seat in seats}, course.legend.catalogue

    def values() -> dict[str, Any]:
        held = {seat: history.after(played) for seat, history in histories.items()}
        if catalogue and wanted.order == "meaning":
            lexicons = by_meaning(held, wanted.use, course.legend, catalogue)
        else:
            lexicons = by_term(held, wanted.use, course.legend)
        final = all(history.is_final(played) for history in histories.values())
        return {"lexicons": lexicons, "wanted": wanted, "catalogue": catalogue, "final": final}

    editions = {seat: history.edition(played) for seat, history in histories.items()}
    return _part(course, "lexicons", (editions, wanted.use, wanted.order), values)


def _episode(record: Record, course: Course, wanted: Wanted, played: int) -> dict[str, Any]:
    if not (lanes := Interactions.of(record, unfinished=True).round(played - 1)):
        raise BadInput("No round has been played.")
    lane = lanes[min(wanted.lane, len(lanes)) - 1]
    episodes = len(lane)
    episode = Episode(record, course.legend, lane, min(wanted.episode, episodes) - 1)
    view, unseen = wanted.view if wanted.view in course.chairs else "operator", None
    if view == "operator":
        moments = episode.for_operator()
    elif view not in map(chair_of, lane.cast.values()):
        moments = []
    else:
        try:
            world = course.experiment(record).world
        except BadInput as error:
            world, unseen = None, str(error)
        moments = episode.for_seat(view, world)
    return {
        "chairs": course.chairs,
        "view": view,
        "castings": [casting(one) for one in lanes],
        "lane": min(wanted.lane, len(lanes)),
        "number": episode.row + 1,
        "episodes": episodes,
        "probe": lane.test,
        "moments": moments,
        "unseen": unseen,
    }


@cache
def _template(name: str) -> Template:
    return environment(*_PACKAGES).get_template(f"watch_{name}.html")


@cache
def _script() -> str:
    return (files(_PACKAGE) / "templates" / "page.js").read_text("utf-8")
