"""Built-in games, with other names for their roles, their main channel and their observations."""

from msgspec.structs import replace

from nursery_lab import World
from nursery_lab.core.kinds import find

ROLES = {"sender": "speaker", "receiver": "listener"}
SEEN = {"target": "thing", "candidates": "row"}


def renamed(step):
    heard_by = tuple(ROLES[role] for role in step.heard_by)
    channel = "voice" if step.sends and step.channel == "talk" else step.channel
    return replace(step, role=ROLES.get(step.role, ""), heard_by=heard_by, channel=channel)


def twin_of(kind):
    usual = find("worlds", kind, World, "world.kind")

    class Twin(World):
        Options = usual.Options

        def __init__(self, options, rng):
            self.usual = world = usual(options, rng)
            self.script = tuple(map(renamed, world.script))
            self.shapes = {SEEN.get(name, name): shape for name, shape in world.shapes.items()}
            self.told = {ROLES[role]: fields for role, fields in world.told.items()}
            self.catalogue, self.chance, self.unaided = world.catalogue, world.chance, world.unaided
            self.channels, self.key, self.settle = world.channels, world.key, world.settle
            self.tuning, self.declare = world.tuning, world.declare

        def deal(self, *arguments):
            return self.usual.deal(*arguments)

        def _step(self, step):
            return self.usual.script[self.script.index(step)]

        def observe(self, scene, step):
            return {SEEN.get(name, name): part for name, part in self.usual.observe(scene, self._step(step)).items()}

        def choices(self, scene, step):
            return self.usual.choices(scene, self._step(step))

        def apply(self, scene, step, public):
            return self.usual.apply(scene, self._step(step), public)

    return Twin


Reference, Repair, Reconstruction = map(twin_of, ("reference", "repair", "reconstruction"))


class DeclaredVoice(Reference):
    """It gives settings for its only channel."""

    def __init__(self, options, rng):
        super().__init__(options, rng)
        self.channels = {"voice": {"length": 2}}
