"""Scripted sides for first contact. A side is a function of its turn's number, from 0, and of the request."""

from collections import Counter

from llm_rig import after, llm_settings
from model_rig import Call, model_server

import nursery_lab

EIGHT = "▲▼◆○□✕⬟⬠"
SEATS = {"learner.a.model": "a", "learner.b.model": "b"}


def send(symbols, note=None, lexicon=None, **more):
    entries = [{"symbol": symbol, "meaning": meaning} for symbol, meaning in (lexicon or {}).items()]
    return Call({"symbols": list(symbols), "lexicon": entries, **({"note": note} if note else {}), **more})


def now(request):
    return request.sent.user.rpartition("# Now\n")[2]


def heard(request):
    symbols = after("You received", now(request)) or after("You picked up", now(request))
    return "" if symbols == "nothing" else symbols.replace(" ", "")


def varied(number, side="a"):
    """Two symbols. No message comes again within 56 turns, or is like the other side's last."""
    first = (number + 3 * (side == "b")) % 8
    return EIGHT[first] + EIGHT[(first + 1 + number // 8 % 7) % 8]


def reciting(*answers):
    return lambda number, _: answers[number]


def sides(a, b):
    """Each request counts as a turn, so a script gives its retries too."""
    asked = Counter()

    def answer(request):
        seat = request.sent.model
        asked[seat] += 1
        return {"a": a, "b": b}[seat](asked[seat] - 1, request)

    return answer


def converse(out, a, b, rounds, settings=None, preset="first-contact"):
    """The run, and the requests that the server received."""
    with model_server(sides(a, b)) as server:
        given = llm_settings(server) | SEATS | {"schedule.rounds": rounds} | (settings or {})
        run = nursery_lab.run(preset, out=out, settings=given)
    assert run.result.disposition == "valid", run.result.reason
    return run, server.requests


def facts(run):
    return run.result.readings["first_contact"].facts


def signs(run, kind=None):
    return [sign for sign in facts(run)["signs"] if kind in (None, sign["kind"])]


def kinds(run):
    return {sign["kind"] for sign in signs(run)}
