"""Some learners are a class for each kind of play. These are all but the reference game's."""

from importlib import import_module

from nursery_lab.core.learner import Learner

_NEURAL = {
    "signs": "signs.learner:Signer",
    "curriculum": "pupil.learner:Pupil",
    "affect": "affect.learner:Feeler",
    "negotiation": "negotiation.learner:Bargainer",
    "cipher": "cipher.learner:Cryptic",
}
_FOR_ANY_SCRIPT = "player.learner:Player"
_RANDOM_IN_ANY_SCRIPT = "random:Wanderer"
_CONTROLS = {
    ("random", "signs"): "signs.controls:Scribbler",
    ("oracle", "signs"): "signs.controls:SigningOracle",
    ("planted", "affect"): "affect.planted:Poser",
}
_LLM = {
    "first_contact": "llm.contact.learner:Contact",
    "shared_world": "llm.actor.learner:Actor",
    "signs": "llm.canvas.learner:Painter",
}


def neural_for(game: str) -> type[Learner] | None:
    return None if game in ("", "reference") else _at(_NEURAL.get(game, _FOR_ANY_SCRIPT))


def llm_for(game: str) -> type[Learner] | None:
    return _at(_LLM[game]) if game in _LLM else None


def control_for(kind: str, game: str) -> type[Learner] | None:
    if (kind, game) in _CONTROLS:
        return _at(_CONTROLS[kind, game])
    return _at(_RANDOM_IN_ANY_SCRIPT) if kind == "random" and game not in ("", "reference") else None


def _at(place: str) -> type[Learner]:
    module, _, name = place.partition(":")
    found: type[Learner] = getattr(import_module(f"nursery_lab.learners.{module}"), name)
    return found
