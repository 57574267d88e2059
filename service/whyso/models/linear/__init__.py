"""Linear models."""

from whyso.models.kind import Array, Kind, StorageStruct
from whyso.models.linear.description import chart, describe
from whyso.models.linear.model import Linear


class StoredLinear(StorageStruct, frozen=True):
    features: tuple[int, ...]
    bias: Array
    center: Array
    weights: Array
    temperature: float = 1.0
    margins: tuple[float, ...] = ()


KIND = Kind(Linear, StoredLinear, "Linear model", "weight", describe, chart, file_format=1)
