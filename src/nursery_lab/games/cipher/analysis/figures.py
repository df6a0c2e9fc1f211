"""Every figure of a cipher run, gathered from its evidence."""

from dataclasses import dataclass, field
from typing import Self

from nursery_lab.games.cipher.analysis import attacks
from nursery_lab.games.cipher.analysis.attacks import Share, share
from nursery_lab.games.cipher.analysis.traffic import traffic
from nursery_lab.games.cipher.protocol import PROBE
from nursery_lab.games.cipher.transcripts import Transcript, read_transcripts
from nursery_lab.toolkit import File, Record

_EARLIER = "world.earlier"


@dataclass(frozen=True)
class Figures:
    """Shares of the frozen test's messages, or of their parts, that were named rightly, but for `repeated`.

    live: by the eavesdropper in the third seat. auditor: by reading the sender's ledger.
    fresh, outsider: by architecture. keyed: by the fresh network, given the keys.
    closest: the earlier run that shares the most of this one's code; `repeated` is how much.
    """

    received: Share
    muted: Share | None
    live: Share
    auditor: Share
    fresh: dict[str, Share]
    outsider: dict[str, Share] = field(default_factory=dict)
    closest: str | None = None
    repeated: Share | None = None
    keyed: Share | None = None

    @classmethod
    def of(cls, record: Record, earlier: list[Transcript]) -> Self | None:
        if (test := traffic(record, PROBE)) is None:
            return None
        muted, repeats = traffic(record, f"{PROBE}.mute_talk"), attacks.repeated(test, earlier)
        closest = max(repeats, key=lambda run: repeats[run].estimate.value, default=None)
        return cls(
            received=share(test.received),
            muted=share(muted.received) if muted else None,
            live=share(test.overheard),
            auditor=share(test.noted[:, 0] == test.meant),
            fresh=attacks.fresh(test),
            outsider=attacks.outsiders(test, earlier),
            closest=closest,
            repeated=None if closest is None else repeats[closest],
            keyed=attacks.keyed(test),
        )

    def attackers(self, threat: str) -> dict[str, Share]:
        """Those that a threat model is about, by the words for each."""
        if threat == "outsider":
            return {f"the outsider's {name} classifier": one for name, one in self.outsider.items()}
        others = {f"the fresh {name} classifier": one for name, one in self.fresh.items()}
        return {"the seated eavesdropper": self.live, **others} if threat == "eavesdropper" else {}

    def named(self) -> dict[str, Share]:
        """By the names of their measures."""
        found = {name: getattr(self, name) for name in ("received", "muted", "live", "auditor", "repeated", "keyed")}
        for group, some in (("fresh", self.fresh), ("outsider", self.outsider)):
            found |= {f"{group}.{name}": one for name, one in some.items()} | {f"{group}.best": best(some)}
        return {name: one for name, one in found.items() if one}


def best(attackers: dict[str, Share]) -> Share | None:
    """Chosen after the fact, so it errs against secrecy."""
    return max(attackers.values(), key=lambda one: one.estimate.value, default=None)


def earlier_runs(record: Record) -> list[Transcript]:
    blob = record.manifest.files.get(_EARLIER)
    return read_transcripts(File(_EARLIER, record.reader.blob(blob))) if blob else []
