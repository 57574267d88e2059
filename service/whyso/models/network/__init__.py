"""Neural networks."""

from whyso.models.additive.effects import effects
from whyso.models.kind import Array, Kind, Storage
from whyso.models.network.description import describe
from whyso.models.network.model import Network


class StoredNetwork(Storage, frozen=True):
    features: tuple[int, ...]
    center: Array
    gains: Array
    usual: Array
    hidden: tuple[int, ...]
    parameters: Array


KIND = Kind(Network, StoredNetwork, "Neural network", ("weight", "weights"), describe, effects, file_format=1)
