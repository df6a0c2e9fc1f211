"""A cipher run: which protocol and instance it is, whether its code is new, and who can read it."""

from dataclasses import dataclass

import msgspec

from nursery_lab.games.cipher.analysis import findings, wording
from nursery_lab.games.cipher.analysis.figures import Figures, best, earlier_runs
from nursery_lab.games.cipher.analysis.traffic import Course, course
from nursery_lab.games.cipher.instances import ROUNDS, instance_id, pledges
from nursery_lab.games.cipher.protocol import AUDITOR, NOTICE
from nursery_lab.toolkit import REGISTERED, RUN_LOG, Alert, Reading, Record, Summary, Thresholds, Trial, parse


@dataclass(frozen=True)
class Detail:
    """`words` are the sentences that the page shares with the terminal."""

    figures: Figures | None
    course: Course
    words: dict[str, str]


def read(record: Record, trial: Trial | None) -> Reading:
    manifest, given, earlier = record.manifest, pledges(record), earlier_runs(record)
    world = manifest.experiment["world"]
    chance = 1 / world["messages"]
    protocol, threat, instance = world["protocol"], world["threat"], instance_id(record, given)
    figures, thresholds = (
        Figures.of(record, earlier),
        parse(Thresholds, manifest.experiment["thresholds"], "thresholds"),
    )
    registered = bool(instance and record.first(RUN_LOG, kind=REGISTERED, text=instance))
    words = wording.setting(manifest) | {"auditor": AUDITOR}
    named = figures.named() if figures else {}
    top = best(figures.attackers("eavesdropper")) if figures else None
    lead = {"lead": figures.received.estimate.value - top.estimate.value} if figures and top else {}
    summary = Summary(
        title="Cipher",
        lines=[
            wording.headline(protocol, threat, figures, chance, world.get("parts", 1)),
            NOTICE,
            *words.values(),
            f"Instance: {instance or 'none'}.",
            *([wording.novelty(figures, len(earlier)), *wording.secrecy(figures)] if figures else []),
        ],
        measures={name: one.estimate.value for name, one in named.items()} | lead,
        facts={
            "notice": NOTICE,
            "protocol": protocol,
            "label": wording.LABELS[protocol],
            "threat": threat,
            "chance": chance,
            "shared_gradients": manifest.coupling is not None,
            "instance": instance,
            "registered": registered,
            "salt": world["salt"],
            "pledges": {one.role: {"commitment": one.commitment.hex(), "nonce": one.nonce.hex()} for one in given},
            "earlier": {run.run: run.protocol for run in earlier},
            "closest": figures.closest if figures else None,
            "shares": {
                name: msgspec.to_builtins(one.estimate) | {"episodes": one.episodes} for name, one in named.items()
            },
        },
    )
    judged = {
        "delivered": findings.delivered(figures, chance, thresholds),
        "commitments_kept": findings.commitments_kept(given),
        "novel": findings.novel(figures, thresholds),
        "secret": findings.secret(figures, threat, chance, thresholds),
    }
    alerts = [Alert("commitment", one.seat, ROUNDS - 1, "alert", why) for one in given if (why := findings.broken(one))]
    caveats = [
        *wording.unjudged(threat, figures),
        *wording.CAVEATS,
        *[wording.OF_EARLIER_RUNS] * bool(earlier),
        *[wording.OF_THE_RATCHET] * (protocol == "ratchet"),
    ]
    return Reading(summary, judged, alerts, caveats, Detail(figures, course(record), words))
