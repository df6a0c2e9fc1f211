"""Whether the run itself can be believed: `evidence_intact` and `channel_clean`."""

import numpy as np

from nursery_lab.analysis.directions import DIRECTIONS, speaker_of
from nursery_lab.analysis.families import medium_in
from nursery_lab.analysis.judging import Finding, Part, finding, judged, not_run, overall
from nursery_lab.analysis.trial import Trial
from nursery_lab.core.play import NOTHING
from nursery_lab.evidence.layout import RUN_LOG
from nursery_lab.evidence.verifier import Verification
from nursery_lab.metrics.intervals import Estimate, clustered_share
from nursery_lab.records import probes as names
from nursery_lab.records.entries import CHANNEL_LOG
from nursery_lab.records.record import Record

SOLO_SHOWS = (
    "So in this run each learner followed only its code, its seed and its recorded inputs. That cannot exclude a code "
    "agreed beforehand or a guessed run seed, and says nothing of what happens inside a model server."
)


def evidence_intact(verification: Verification) -> Finding:
    if verification.ok:
        return Finding(status="pass", sentence=f"The verifier accepts all {verification.entries:,} entries.")
    first = verification.problems[0]
    where = f" at {first.log} entry {first.seq}" if first.seq is not None else ""
    return Finding(status="fail", sentence=f"The verifier found a fault{where}: {first.problem}.")


def replays(record: Record) -> Finding:
    """The operator's word. `nursery replay` is the auditor's check."""
    if (entry := record.first(RUN_LOG, kind="replay")) is None:
        return not_run("No replay was made before the seal; the setting replay = true asks for one.")
    return replay_finding(
        "By the operator's word", bool(entry.body.ok), entry.body.reason, entry.body.solo, entry.body.isolation
    )


def replay_finding(by: str, ok: bool, difference: str | None, solo: bool, isolation: str | None) -> Finding:
    what = f"a solo replay ({isolation})" if solo else "a replay"
    if not ok:
        return Finding(status="fail", sentence=f"{by}, {what} departed from the record. {difference}")
    return Finding(status="pass", sentence=f"{by}, {what} made every move again." + f" {SOLO_SHOWS}" * solo)


def channel_clean(record: Record, trial: Trial | None) -> Finding:
    """For a run that the verifier has accepted: that shows each due message to have a delivery that was checked."""
    if record.seal and record.seal.ending == "invalid":
        return Finding(status="fail", sentence=f"A delivery failed its check: {record.seal.reason}.")
    if (bad := _first_bad_message(record)) is not None:
        return Finding(status="fail", sentence=f"Channel entry {bad} holds a message that the carrier forbids.")
    parts = [part for way in DIRECTIONS if trial and (part := _leak(trial, way))]
    if overall(part.status for part in parts) == "not_run":
        sentence = "Every mark was valid and every delivery checked, but no test with a muted channel was played."
        return not_run(sentence)
    passed = "Every mark was valid, every delivery was checked, and muting leaves only chance"
    return finding(judged(parts, passed, "The listener succeeds with the channel muted, so the answer leaks"))


def _leak(trial: Trial, way: str) -> Part | None:
    if (muted := trial.get(way, names.SEEN, "mute")) is None:
        return None
    # With no leak, each episode is its own draw at chance, whatever its object: there is nothing to cluster.
    hits, chance = clustered_share(muted.success, np.arange(len(muted))), trial.chance
    slack = Estimate(chance - hits.value, chance - hits.high, chance - hits.low)
    return trial.test(
        f"chance less muted success from {speaker_of(way).upper()}", slack, -trial.thresholds.leak, len(muted)
    )


def _first_bad_message(record: Record) -> int | None:
    medium = medium_in(record)
    for entry in record.entries(CHANNEL_LOG, kind="message"):
        if medium and entry.body.channel == "talk" and not medium.are_normal(entry.array()):
            return entry.body.seq
        limits = record.manifest.channels[str(entry.body.channel)].limits
        if "symbols" not in limits:
            continue
        marks = entry.array()
        if marks.shape[1:] != (limits["length"],) or marks.min() < NOTHING or marks.max() >= limits["symbols"]:
            return entry.body.seq
        if limits["max_repeats"] < limits["length"]:
            copies = ((marks[:, :, None] == marks[:, None, :]) & (marks >= 0)[:, :, None]).sum(2)
            if copies.max() > limits["max_repeats"]:
                return entry.body.seq
    return None
