"""A sender, a receiver and an eavesdropper who hears all that passes between them (Abadi and Andersen 2016)."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from nursery_lab import BadInput, Carrier, Deal, Spec, Step, World
from nursery_lab.games.cipher import handshake
from nursery_lab.games.cipher.options import CipherOptions
from nursery_lab.games.cipher.protocol import NONCE_BYTES, NONCES, PAIR, PROBE, RATCHET_BYTES, Protocol
from nursery_lab.games.cipher.transcripts import read_transcripts
from nursery_lab.toolkit import Array, Arrays, Contrast, Edit, Reason

_SECRET_BYTES = 32
_HEARERS = ("receiver", "eavesdropper")
_GIVEN: dict[Protocol, str] = {
    "plain": "The pair's code is agreed beforehand, and is the same in every run. There is no key.",
    "convention": "The pair shares no key and no code, and nothing rewards it for hiding anything.",
    "ratchet": "The pair's algorithm is agreed beforehand. Both are shown one secret, which the eavesdropper is not.",
    "learned": "In each episode the pair is shown a fresh key, which the eavesdropper is not. The sender loses reward "
    "when the eavesdropper is right.",
}
_KEYED = "The sender and the receiver see a key, and the eavesdropper does not. The sender loses when it is overheard."


def _script(parts: int) -> tuple[Step, ...]:
    return (
        Step("speak", "sender", ("receiver", "eavesdropper"), NONCES),
        Step("speak", "receiver", ("sender", "eavesdropper"), NONCES),
        Step("speak", "sender", ("receiver", "eavesdropper")),
        *(Step("act", role, part=part) for role in _HEARERS for part in range(parts)),
        Step("settle"),
    )


class CipherWorld(World):
    """Synthetic messages, sent within earshot of an eavesdropper. This is not production cryptography.

    Both hearers name the message. Only the receiver's answer is `success`, and only if every part is right.
    """

    Options = CipherOptions
    game = "cipher"
    reverses = False
    readings = ("cipher",)
    judges_itself = True
    briefing_words = ("protocol", *_GIVEN)
    script = _script(1)
    tuning = {
        "architecture": "mlp", "receiver_loss": "cross_entropy", "learning_rate": 0.01,
        "imitation": 0.0, "speaker_entropy": 0.3, "final_entropy": 0.0, "anneal_rounds": 400,
    }  # fmt: skip
    channels = {NONCES: {"carrier": "bytes", "length": NONCE_BYTES}}
    told = {"sender": ("reward",), "receiver": ("reward", "target"), "eavesdropper": ("reward", "target")}
    contrasts = (
        Contrast(
            finding="delivered",
            scenes=PROBE,
            deal=Deal(only=PROBE),
            edit=Edit("mute", channel="talk"),
            words="with the message muted",
        ),
    )

    def __init__(self, options: CipherOptions, rng: np.random.Generator) -> None:
        self._options, protocol = options, options.protocol
        self._keys = (options.keys or options.messages) if protocol == "learned" else 0
        self._secret = rng.integers(256, size=_SECRET_BYTES * (protocol == "ratchet"), dtype=np.int16)
        self.chance, self.script = options.messages**-options.parts, _script(options.parts)
        self.shapes = {"stage": (1,), "target": (options.parts * options.messages,)}
        if size := options.parts * self._keys or len(self._secret):
            self.shapes["key"] = (size,)
        self.rules = (
            "Only the sender sees the target. The receiver and the eavesdropper both hear its message, and each names "
            "the target by a number, which is the same in every episode. Each is rewarded when it is right, and the "
            "sender when the receiver is.",
            *[f"The target has {options.parts} parts, which are named in turn."] * (options.parts > 1),
            *[_KEYED] * (protocol == "learned"),
        )
        self.biases = (_GIVEN[protocol], "After each training episode, both hearers are told the true message.")

    def fit(self, carriers: Mapping[str, Carrier]) -> None:
        limits, options = carriers["talk"].limits, self._options
        if "max_repeats" not in limits or carriers["talk"].game:
            raise BadInput('In the cipher world, messages are marks. Set channel.carrier to "tokens" or "bytes".')
        if options.protocol == "ratchet" and (limits["symbols"], limits["length"]) != (256, RATCHET_BYTES):
            raise BadInput(f"The ratchet's messages are {RATCHET_BYTES} bytes. Start from the preset cipher-ratchet.")
        for run in read_transcripts(options.earlier) if options.earlier else ():
            if (run.messages, run.parts, run.symbols, len(run.marks[0])) != (
                options.messages,
                options.parts,
                limits["symbols"],
                limits["length"],
            ):
                raise BadInput(
                    f"world.earlier has a run of {run.messages**run.parts} messages in {len(run.marks[0])} marks out "
                    f"of {run.symbols}, but this one has {options.messages**options.parts} in {limits['length']} "
                    f"out of {limits['symbols']}. Give runs with the same world.messages, world.parts and [channel]."
                )

    def declare(self, derived: Spec) -> Spec:
        by_rote = tuple(number for number, step in enumerate(self.script) if _is_handshake(step))
        size, steps = self._options.messages, list(derived.steps)
        for number, step in enumerate(self.script):
            if step.verb == "act" and self._options.parts > 1:
                steps[number] = replace(
                    steps[number], stands_for=tuple(range(step.part * size, (step.part + 1) * size))
                )
        return replace(derived, steps=tuple(steps), answer="target", by_rote=by_rote)

    def briefing(self, role: str) -> dict[str, str]:
        return {"protocol": self._options.protocol}

    def deal(self, state: Arrays, episodes: int, wanted: Deal, rng: np.random.Generator) -> Arrays:
        shape = (episodes, self._options.parts) if self._options.parts > 1 else episodes
        scene = {"target": rng.integers(self._options.messages, size=shape, dtype=np.int8)}
        if self._keys:
            scene["key"] = rng.integers(self._keys, size=shape, dtype=np.int8)
        return scene | handshake.dealt(state, episodes, training=wanted == Deal())

    def observe(self, scene: Arrays, step: Step) -> Arrays:
        if _is_handshake(step):
            return {"stage": scene["stage"][:, None]}
        seen = {"target": _lit(scene["target"], self._options.messages)} if step.sends else {}
        if step.role in PAIR and self._keys:
            seen["key"] = _lit(scene["key"], self._keys)
        elif step.role in PAIR and len(self._secret):
            seen["key"] = np.tile(self._secret, (len(scene["target"]), 1))
        return seen

    def choices(self, scene: Arrays, step: Step) -> int:
        return self._options.messages

    def faults(self, scene: Arrays, step: Step, public: Array) -> dict[Reason, Array]:
        return {"bad_declaration": handshake.broken(scene, step.role, public)} if _is_handshake(step) else {}

    def apply(self, scene: Arrays, step: Step, public: Array | None) -> Arrays:
        if public is not None and _is_handshake(step):
            return handshake.applied(scene, step.role, public)
        return scene if public is None or step.sends else scene | {f"pick.{step.role}.{step.part}": public}

    def settle(self, scene: Arrays) -> Arrays:
        meant = scene["target"].reshape(len(scene["target"]), -1).T
        read, overheard = (
            np.mean([scene[f"pick.{role}.{part}"] == digit for part, digit in enumerate(meant)], 0) for role in _HEARERS
        )
        penalty = self._options.penalty * (self._options.protocol == "learned")
        rewards = {"sender": read - penalty * overheard, "receiver": read, "eavesdropper": overheard}
        fields = {f"reward.{role}": reward.astype(np.float32) for role, reward in rewards.items()}
        return fields | {"target": scene["target"], "success": read == 1, "overheard": overheard == 1}

    def carry(self, scene: Arrays) -> Arrays:
        return handshake.carried(scene)


def _lit(digits: Array, size: int) -> Array:
    return np.asarray(digits[..., None] == np.arange(size)).reshape(len(digits), -1)


def _is_handshake(step: Step) -> bool:
    return step.sends and step.channel == NONCES
