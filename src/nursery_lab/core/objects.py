"""The things that learners talk about, in the user's words. None of this reaches a learner."""

import msgspec
import numpy as np

from nursery_lab.core.arrays import Array, Arrays


class Attribute(msgspec.Struct, frozen=True):
    name: str
    values: tuple[str, ...]


class Objects(msgspec.Struct, frozen=True):
    """Distinct objects; though two of a user's images may have the same labels.

    codes: (objects, attributes) integers, each an index into its attribute's `values`.
    notes: what was done to the user's table, in sentences for the user.
    """

    attributes: tuple[Attribute, ...]
    codes: Array
    notes: tuple[str, ...] = ()


class Index:
    """Finds objects by their values. Of several with the same, it finds the last."""

    def __init__(self, codes: Array) -> None:
        keys = _keys(codes)
        self._numbers = np.argsort(keys, kind="stable")
        self._keys = keys[self._numbers]

    def numbers(self, codes: Array) -> Array:
        """(..., attributes) codes to (...) object numbers, or -1 where there is no such object."""
        keys = _keys(codes)
        places = self._keys.searchsorted(keys, "right") - 1
        return np.where(self._keys[places] == keys, self._numbers[places], -1)


def _keys(codes: Array) -> Array:
    """Each row as one string, which can be sorted however many attributes there are."""
    return np.ascontiguousarray(codes, ">i4").view(f"S{4 * codes.shape[-1]}")[..., 0]


def offered_objects(scene: Arrays, objects: int) -> Array:
    """(episodes, candidates) object numbers. A scene that names none offers them all."""
    if "candidates" in scene:
        return scene["candidates"]
    return np.broadcast_to(np.arange(objects), (len(scene["target"]), objects))


class Catalogue(msgspec.Struct, frozen=True):
    """The key that turns a run's opaque features back into words.

    features: (features, 2), the attribute and the value that each feature stands for.
    held_out: (objects,) booleans.
    lens: where learners see something other than the features, (size + 1, features): the linear map, with its
        offset last, that best turns a flattened view into them.
    varies: whether an object can be shown with one attribute changed.
    """

    objects: Objects
    features: Array
    held_out: Array
    lens: Array | None = None
    varies: bool = True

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

    def feature_numbers(self, codes: Array) -> Array:
        """(..., attributes) codes to the (..., attributes) features that they are."""
        table = np.zeros(self.features.max(0) + 1, np.int32)
        table[tuple(self.features.T)] = np.arange(len(self.features))
        numbers: Array = table[np.arange(len(table)), codes]
        return numbers

    @property
    def view_size(self) -> int:
        return len(self.features) if self.lens is None else len(self.lens) - 1

    def through_lens(self, weights: Array) -> Array:
        """A claim's mean view, as how likely each feature is. The map is linear, so it carries means over."""
        if self.lens is None or weights.shape != (self.view_size,):
            return weights
        likely: Array = (weights @ self.lens[:-1] + self.lens[-1]).clip(0, 1)
        return likely

    def candidate_codes(self, scene: Arrays) -> Array:
        """(episodes, candidates, attributes) for a scene."""
        codes: Array = self.objects.codes[scene["candidates"]]
        if "vary" in scene:
            codes[np.arange(len(codes)), :, scene["vary"]] = scene["values"]
        return codes
