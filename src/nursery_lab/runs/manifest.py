"""Gathers what a run states about itself before it starts."""

import platform
import re
import subprocess
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from importlib import metadata
from pathlib import Path
from typing import Any

import msgspec

from nursery_lab.core.arrays import pack
from nursery_lab.core.learner import Provenance
from nursery_lab.records.entries import ChannelFacts, Manifest, SeatFacts, Track
from nursery_lab.runs.experiment import Experiment

_PACKAGES = ("nursery-lab", "numpy", "jax", "jaxlib", "optax")
_INHERITED: dict[Track, Provenance] = {
    "ungrounded": "scratch", "control": "control", "mixed": "pretrained", "pretrained": "pretrained",
}  # fmt: skip


def compose(
    experiment: Experiment,
    resolved: dict[str, Any],
    seats: Mapping[str, SeatFacts],
    isolation: str,
    operator: str,
) -> tuple[Manifest, list[bytes]]:
    """The manifest, and the blobs that it names."""
    world, tested, carriers = experiment.world, experiment.world.tested, experiment.carriers
    catalogue = pack(tested.catalogue) if tested.catalogue else None
    files = {key: sha256(file.content).hexdigest() for key, file in experiment.files.items()}
    manifest = Manifest(
        experiment=resolved,
        experiment_hash=sha256(msgspec.json.encode([resolved, files], order="sorted")).hexdigest(),
        files=files,
        originals={key: file.original for key, file in experiment.files.items() if file.original},
        catalogue=sha256(catalogue).hexdigest() if catalogue else None,
        script=world.script,
        told=dict(world.told),
        chance=None if tested.chance is None else float(tested.chance),
        channels={name: ChannelFacts(c.limits, c.capacity_bits, c.natural) for name, c in carriers.items()},
        seats=dict(seats),
        track="control" if experiment.schedule.control else _track(seats, experiment),
        isolation=isolation,
        operator=experiment.options.operator or operator,
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        software=software(),
        prompts={
            f"{seat}.{name}": hashed
            for seat, one in experiment.model_seats.items()
            for name, hashed in one.prompt_hashes(experiment.setup(seat)).items()
        },
        game=world.game,
        test_script=tested.script if tested is not world else (),
        unaided=None if tested.unaided is None else float(tested.unaided),
        contrasts=tested.contrasts,
        readings=experiment.readings,
        biases=world.biases,
        tested=experiment.schedule.roster.tested,
        parents={seat: heir.parent for seat, heir in experiment.heirs.items()},
        coupling=experiment.coupling,
        channel=world.talk.channel,
        probes=tuple(probe.name for probe in experiment.probes),
        examined=experiment.examined,
        narrows=True,
    )
    return manifest, [file.content for file in experiment.files.values()] + ([catalogue] if catalogue else [])


def _track(seats: Mapping[str, SeatFacts], experiment: Experiment) -> Track:
    """Learners from scratch are no longer so if what they see, or their parent, has met a trained model."""
    of_parents = (_INHERITED[heir.parent.track] for heir in experiment.heirs.values())
    others = {experiment.world.provenance, *of_parents} - {"scratch"}
    return track([*(facts.provenance for facts in seats.values()), *others])


def track(provenances: Iterable[Provenance]) -> Track:
    """A learner that does not say where it comes from is taken to be pretrained."""
    origins = set(provenances)
    if "control" in origins:
        return "control"
    if "scratch" in origins:
        return "ungrounded" if len(origins) == 1 else "mixed"
    return "pretrained"


@cache
def software() -> dict[str, str | None]:
    versions: dict[str, str | None] = {name: metadata.version(name) for name in _PACKAGES}
    machine = f"{platform.system()} {platform.machine()}"
    return versions | {"python": platform.python_version(), "platform": machine, "cpu": _cpu(), "commit": _commit()}


def _cpu() -> str:
    """Its name and a digest of its instruction sets, which decide how compiled code rounds."""
    try:
        facts = dict(re.findall(r"(?m)^(model name|flags|Features)\s*: (.*)$", Path("/proc/cpuinfo").read_text()))
    except OSError:
        return platform.processor()
    vector = sorted(
        re.findall(r"\b(?:avx|fma|sse|amx|f16c|sve|asimd)\w*", facts.get("flags", facts.get("Features", "")))
    )
    return f"{facts.get('model name', platform.machine())} {sha256(' '.join(vector).encode()).hexdigest()[:8]}"


def _commit() -> str | None:
    """Of the checkout or git URL that this package came from; `-dirty` marks uncommitted changes."""
    checkout = Path(__file__).parents[3]
    if not (checkout / "src" / "nursery_lab").is_dir():
        origin = msgspec.json.decode(metadata.distribution("nursery-lab").read_text("direct_url.json") or "{}")
        commit: str | None = origin.get("vcs_info", {}).get("commit_id")
        return commit
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.run(command, cwd=checkout, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
