"""The games for which a model needs a learner of their own."""

from importlib import import_module

from nursery_lab.core.learner import Learner

_PLACES = {"first_contact": "contact.learner:Contact", "shared_world": "actor.learner:Actor"}


def learner_for(game: str) -> type[Learner] | None:
    if game not in _PLACES:
        return None
    module, _, name = _PLACES[game].partition(":")
    found: type[Learner] = getattr(import_module(f"nursery_lab.learners.llm.{module}"), name)
    return found
