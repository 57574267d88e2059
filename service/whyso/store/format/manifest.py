"""The manifest's keys, but for each kind's own, which its folder declares. Any other key is refused."""

from typing import Literal

from whyso.models.kind import SinceFormat2, StorageStruct
from whyso.schema import Json
from whyso.store.card import Card


class StoredProfile(StorageStruct, frozen=True):
    counts: tuple[int, ...]
    missing: int
    edges: tuple[float, ...] = ()
    low: float = 0.0
    median: float = 0.0
    high: float = 0.0
    decimals: int = 0
    baseline: SinceFormat2[float | None] = None


class StoredFeature(StorageStruct, frozen=True):
    name: str
    kind: Literal["numeric", "nominal", "date"]
    values: tuple[str, ...] = ()
    open: bool = False
    required: bool = False
    fixed: bool = False
    profile: StoredProfile | None = None
    derived: SinceFormat2[bool] = False
    label: SinceFormat2[str | None] = None
    missing: SinceFormat2[tuple[float | str, ...]] = ()
    min: SinceFormat2[float | None] = None
    max: SinceFormat2[float | None] = None
    monotone: SinceFormat2[Literal["increasing", "decreasing"] | None] = None
    bins: SinceFormat2[tuple[float, ...]] = ()
    change: SinceFormat2[Literal["up", "down"] | None] = None
    code: SinceFormat2[str | None] = None
    reason: SinceFormat2[str | None] = None
    expression: SinceFormat2[str | None] = None
    unit: SinceFormat2[str | None] = None
    ignored: SinceFormat2[bool] = False
    unseen: SinceFormat2[Literal["error", "missing", "other"] | None] = None


class StoredTarget(StorageStruct, frozen=True):
    name: str | None
    classes: tuple[str, ...] = ()
    counts: tuple[float, ...] = ()
    positive: str | None = None
    threshold: float | None = None


class StoredSchema(StorageStruct, frozen=True):
    features: tuple[StoredFeature, ...]
    target: StoredTarget
    other_columns: tuple[str, ...] = ()


class Check(StorageStruct, frozen=True):
    """A made-up record with the answer that the model gave when it was saved."""

    record: dict[str, str | float | None]
    prediction: str | float
    probabilities: list[float] | None


class ModelEntry(StorageStruct, frozen=True):
    """`model` has the fields of the kind's storage that are not arrays."""

    family: str
    schema: StoredSchema
    model: Json


class Manifest(ModelEntry, frozen=True):
    card: Card
    checks: list[Check]
    submodels: SinceFormat2[tuple[ModelEntry, ...]] = ()
