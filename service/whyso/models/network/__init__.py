"""Neural networks."""

from whyso.models.additive.effects import effects, effects_text
from whyso.models.kind import Array, Kind, StorageStruct
from whyso.models.network.model import Network
from whyso.text import counted


class StoredNetwork(StorageStruct, frozen=True):
    features: tuple[int, ...]
    center: Array
    gains: Array
    usual: Array
    hidden: tuple[int, ...]
    parameters: Array


def describe(model: Network) -> str:
    inputs, *hidden, outputs = model.widths
    return (
        f"A network of {counted(inputs, 'input')}, {' + '.join(map(str, hidden))} hidden units and "
        f"{outputs} outputs, with {model.size:,} weights.\n{effects_text(model)}"
    )


KIND = Kind(Network, StoredNetwork, "Neural network", "weight", describe, effects, file_format=1)
