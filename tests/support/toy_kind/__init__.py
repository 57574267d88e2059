"""A kind of model that whyso knows nothing of, made by the recipe in docs/architecture.md."""

from tests.support.toy_kind.model import Cutoff
from whyso.models.kind import Array, Kind, StorageStruct


class StoredCutoff(StorageStruct, frozen=True):
    feature: int
    cut: float
    values: Array


KIND = Kind(Cutoff, StoredCutoff, "Cut-off", "side")
