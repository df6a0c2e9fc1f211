"""Where a world's objects come from: generated, a user's table, or a user's arrays."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from nursery_lab.core.arrays import Array
from nursery_lab.core.errors import BadInput
from nursery_lab.core.learner import Provenance
from nursery_lab.core.objects import Objects
from nursery_lab.core.options import InputFile, Options
from nursery_lab.worlds.generated import drawn_objects, generate_objects
from nursery_lab.worlds.object_arrays import read_arrays
from nursery_lab.worlds.object_table import read_objects
from nursery_lab.worlds.stock import Stock


class SourceOptions(Options):
    attributes: list[Annotated[int, Field(ge=2)]] = Field(
        [5, 5, 5], min_length=1, max_length=16, description="values of each generated attribute"
    )
    observe: Literal["features", "pixels"] = Field("features", description='or "pixels": coloured shapes in positions')
    objects: InputFile | None = Field(
        None, examples=["objects.csv"], description="or your own table, with a row for each object"
    )
    columns: list[str] | None = Field(
        None, min_length=1, examples=[["kind", "size"]], description="the table's columns to use"
    )
    bins: int = Field(4, ge=2, le=64, description="bins for each of the table's numeric columns")
    arrays: InputFile | None = Field(None, examples=["images.npz"], description="or your own images or embeddings")
    provenance: Literal["raw", "pretrained"] | None = Field(
        None, examples=["raw"], description='of those arrays: "pretrained" if a trained model made them'
    )
    held_out: float = Field(0.2, ge=0, lt=1, description="share of objects that training never shows")
    held_out_combinations: list[dict[str, str]] | None = Field(
        None,
        min_length=1,
        max_length=1000,
        examples=[[{"colour": "red", "shape": "circle"}]],
        description="or those objects, by their values",
    )
    skew: float = Field(0.0, ge=0, le=10, description="Zipf's exponent for how often objects come up in training")


def stock_from(options: SourceOptions, rng: np.random.Generator) -> Stock:
    if options.held_out_combinations:
        _refuse(options, ("held_out",), "world.held_out_combinations already says which objects are held out")
    objects, views = _objects(options)
    held_out = options.held_out_combinations or options.held_out
    return Stock(objects, rng, held_out, None if views is None else views[:, None], varies=options.arrays is None)


def provenance_of(options: SourceOptions) -> Provenance:
    if options.arrays is None or options.provenance == "raw":
        return "scratch"
    return options.provenance or "undeclared"


def _objects(options: SourceOptions) -> tuple[Objects, Array | None]:
    if options.objects is None:
        for key in _changed(options, ("columns", "bins")):
            raise BadInput(f"world.{key} applies to a table, but there is none. Set world.objects.")
    if options.arrays is not None:
        _refuse(options, ("attributes", "objects", "observe"), "world.arrays gives the objects")
        return read_arrays(options.arrays.name, options.arrays.content)
    _refuse(options, ("provenance",), "there are no world.arrays for it to describe")
    if options.objects is None:
        return (
            drawn_objects(options.attributes)
            if options.observe == "pixels"
            else (generate_objects(options.attributes), None)
        )
    if _changed(options, ("attributes",)):
        raise BadInput("world.attributes and world.objects are both set. Remove one of them.")
    _refuse(options, ("observe",), "a table cannot be drawn")
    file = options.objects
    return read_objects(file.name, file.content, columns=options.columns, bins=options.bins), None


def _changed(options: SourceOptions, keys: tuple[str, ...]) -> list[str]:
    return [key for key in keys if getattr(options, key) != type(options).model_fields[key].default]


def _refuse(options: SourceOptions, keys: tuple[str, ...], why: str) -> None:
    for key in _changed(options, keys):
        raise BadInput(f"world.{key} is set, but {why}. Remove it.")
