"""Notices from a server's count of tokens that it did not show the model all of a request."""

from nursery_lab.models.calls import properties_of
from nursery_lab.models.envelopes import table
from nursery_lab.models.reading import Usage
from nursery_lab.models.requests import Sent, Tool
from nursery_lab.models.tokens import least_tokens


def short_changed(sent: Sent, usage: Usage) -> str | None:
    """A sentence, if the server counted fewer tokens than any tokenizer could make of what was sent.

    One count shows only a large loss. `nursery qualify` compares counts, and so sees a small one.
    """
    if not usage.prompt:
        return None
    texts = least_tokens(sent.system) + least_tokens(sent.user)
    whole = texts + sum(least_tokens(_always_shown(tool)) for tool in sent.tools)
    if usage.prompt >= whole:
        return None
    loss = "cut the prompt short" if usage.prompt < texts else "dropped the tool or cut the prompt short"
    return f"The server counted {usage.prompt} prompt tokens, but at least {whole} were sent: it has {loss}."


def _always_shown(tool: Tool) -> str:
    """Templates differ in how much of a schema they show. All show this much."""
    described = (f"{key} {table(part).get('description', '')}" for key, part in properties_of(tool).items())
    return " ".join([tool.name, tool.description, *described])
