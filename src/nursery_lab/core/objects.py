"""The things that learners talk about, in the user's words. None of this reaches a learner."""

import msgspec
import numpy as np

from nursery_lab.core.arrays import Array, Arrays


class Attribute(msgspec.Struct, frozen=True):
    name: str
    values: tuple[str, ...]


class Objects(msgspec.Struct, frozen=True):
    """Distinct objects.

    codes: (objects, attributes) integers, each an index into its attribute's `values`.
    notes: what was done to the user's table, in sentences for the user.
    """

    attributes: tuple[Attribute, ...]
    codes: Array
    notes: tuple[str, ...] = ()


class Catalogue(msgspec.Struct, frozen=True):
    """The key that turns a run's opaque features back into words.

    features: (features, 2), the attribute and the value that each feature stands for.
    held_out: (objects,) booleans.
    views: (objects, size), each object as a learner sees it, flattened; where that is not as its features.
    """

    objects: Objects
    features: Array
    held_out: Array
    views: Array | None = None

    def label(self, feature: int) -> tuple[str, str]:
        index, value = self.features[feature]
        attribute = self.objects.attributes[index]
        return attribute.name, attribute.values[value]

    def feature_table(self) -> Array:
        """(objects, features) booleans: each object as a learner sees it."""
        return self.features_of(self.objects.codes)

    def features_of(self, codes: Array) -> Array:
        """(..., attributes) codes to (..., features) booleans."""
        features: Array = codes[..., self.features[:, 0]] == self.features[:, 1]
        return features

    def candidate_codes(self, scene: Arrays) -> Array:
        """(episodes, candidates, attributes) for a scene."""
        codes: Array = self.objects.codes[scene["candidates"]]
        if "vary" in scene:
            codes[np.arange(len(codes)), :, scene["vary"]] = scene["values"]
        return codes
