"""Nearest neighbours."""

from whyso.models.kind import Array, Kind, StorageStruct
from whyso.models.neighbors.description import describe
from whyso.models.neighbors.index import Method, Scale
from whyso.models.neighbors.model import Neighbors
from whyso.models.neighbors.voting import Weighting


class StoredNeighbors(StorageStruct, frozen=True):
    method: Method
    columns: tuple[int, ...]
    values: Array
    missing: Array
    labels: Array
    weights: Array
    penalties: Array
    fills: Array
    divisors: Array
    gaps: Array
    edges: Array
    shares: Array
    scale: Scale
    k: int
    weighting: Weighting
    reveal_examples: bool


KIND = Kind(Neighbors, StoredNeighbors, "Nearest neighbours", "stored row", describe, file_format=1)
