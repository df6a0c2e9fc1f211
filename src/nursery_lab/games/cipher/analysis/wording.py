"""What a cipher run is, and what it found, in sentences."""

from nursery_lab.games.cipher.analysis.attacks import Share
from nursery_lab.games.cipher.analysis.figures import Figures, best
from nursery_lab.games.cipher.protocol import AUDITOR, NOTICE
from nursery_lab.toolkit import Manifest

LABELS = {
    "plain": "plain code",
    "convention": "one-run convention",
    "ratchet": "standard ratchet",
    "learned": "learned encoding",
}
PROTOCOLS = {
    "plain": "a control, with one code for every run and no key",
    "convention": "made up in this run, with no key and no reason to hide",
    "ratchet": "a control, in which a library's Double Ratchet gives each message a new key",
    "learned": "trained against an eavesdropper, with a fresh key in each episode",
}
THREATS = {
    "outsider": "an outsider with earlier runs",
    "eavesdropper": "an eavesdropper during the run",
    "novelty": "novelty only",
}
CAVEATS = [
    ("That anything here is secure.", f"{NOTICE} A stronger one may read what these could not."),
    ("That anything is kept from the auditor.", f"{AUDITOR} So does the run's seed."),
    ("That a new code is a secret one.", "Novelty and secrecy are judged apart, and a new id shows neither."),
]
OF_EARLIER_RUNS = ("That the earlier runs are real, or all there are.", "The operator chose the file that holds them.")
OF_THE_RATCHET = (
    "That the ratchet was used as a messenger would use it.",
    "Its keys come from the run's seed, its snapshots keep old states, and each test starts from the same one. "
    "Messages go one way, so after the first only the symmetric chain turns.",
)


def headline(protocol: str, threat: str, figures: Figures | None, chance: float, parts: int) -> str:
    label = LABELS[protocol].capitalize()
    if figures is None:
        return f"{label}: no test of its messages was finished."
    read = f"{label}: the receiver reads {figures.received.estimate.value:.0%} of messages" + "' parts" * (parts > 1)
    if top := best(figures.attackers(threat)):
        return f"{read}, and the best {threat} {top.estimate.value:.0%}; chance is {chance:.1%}."
    return f"{read}, and no secrecy is claimed."


def unjudged(threat: str, figures: Figures | None) -> list[tuple[str, str]]:
    """So that a pass against an outsider is not taken for more."""
    if threat == "eavesdropper" or not (figures and (top := best(figures.attackers("eavesdropper")))):
        return []
    why = f"The threat model leaves them out, and the best of them reads {top.estimate.value:.0%} of messages."
    return [("That anything is kept from eavesdroppers during the run.", why)]


def setting(manifest: Manifest) -> dict[str, str]:
    world = manifest.experiment["world"]
    return {
        "protocol": f"Protocol: {LABELS[world['protocol']]}; {PROTOCOLS[world['protocol']]}.",
        "threat": f"Threat model: {THREATS[world['threat']]}.",
        "gradients": _gradients(manifest.coupling),
    }


def _gradients(coupling: str | None) -> str:
    if coupling:
        return f"Shared gradients: yes, one host filled the seats ({coupling})."
    return "Shared gradients: none. Each seat got only its own turns and outcomes."


def novelty(figures: Figures, runs: int) -> str:
    if figures.repeated is None:
        return "Novelty: not measured, since world.earlier gives no earlier run."
    which = "the earlier run" if runs == 1 else f"the closest of {runs:,} earlier runs"
    return f"Novelty: {which} had the same code for {_said(figures.repeated)} of episodes."


def secrecy(figures: Figures) -> list[str]:
    lines = [f"Secrecy: the seated eavesdropper reads {_said(figures.live)}."]
    for whose, some in (("fresh eavesdroppers", figures.fresh), ("outsiders with earlier runs", figures.outsider)):
        for name in [name for name, one in some.items() if one is best(some)]:
            lines.append(f"Secrecy: the best of {len(some)} {whose} ({name}) reads {_said(some[name])}.")
    return lines


def _said(one: Share) -> str:
    return f"{one.estimate.value:.2f} ({one.estimate.low:.2f} to {one.estimate.high:.2f})"
