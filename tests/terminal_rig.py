"""Scripted actors for the loopback model server. They know only what the request in hand tells them."""

import re

from llm_rig import llm_settings
from model_rig import Call

import nursery_lab

# The way through the weather station: the maker finds the key, and the writer opens the drawer and reads.
PLOT = {
    "writer": {3: "unlock_drawer", 4: "read_notebook", 1: "unlock_drawer"},
    "maker": {1: "go_to_cellar", 2: "search_cellar", 3: "go_to_workshop", 4: "mend_radio"},
}
_KINDS = {
    "send_message": "message",
    "propose_change": "change",
    "write_diary": "diary",
    "write_reflection": "reflection",
}


def step_of(request):
    """Its role, turn and kind."""
    role = re.match(r"You are the (\w+)", request.sent.system)[1]
    return role, int(re.search(r"(?m)^Turn (\d+)\.$", request.sent.user)[1]), _KINDS[request.sent.tools[0].name]


def words(role, turn, kind):
    return f'<{role} {kind} {turn}> "wind" & snow, caf\u00e9.'


def actors(write=words, plot=PLOT):
    """Each answers the newest message that it may. `write` gives a text, a whole answer, or None for the usual."""

    def answer(request):
        role, turn, kind = step_of(request)
        if kind == "change":
            return Call({"action": plot.get(role, {}).get(turn, "wait")})
        text = write(role, turn, kind) or words(role, turn, kind)
        ids = request.sent.tools[0].schema["properties"].get("in_reply_to")
        return (
            Call({"text": text} | ({"in_reply_to": ids["enum"][0]} if ids else {})) if isinstance(text, str) else text
        )

    return answer


def saying(lines):
    """Actors that say these things at these steps."""
    return actors(lambda *step: lines.get(step))


def terminal_run(out, server, rounds=2, settings=None, **more):
    chosen = llm_settings(server) | {"schedule.rounds": rounds} | (settings or {})
    return nursery_lab.run("terminal", out=out, settings=chosen, **more)


def measures(run):
    return run.result.readings["shared_world"].measures
