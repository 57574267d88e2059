"""A feed-forward network of rectified linear units, with one output per class."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.models.additive.model import CACHED_CELLS
from whyso.models.additive.nonlinear import IntegratedGradients, NonlinearModel
from whyso.models.audit import require, require_field
from whyso.models.base import MULTIPLY_ADD
from whyso.schema import Batch, Floats

MAX_LAYERS = 8
MAX_UNITS = 2_048
LARGEST_WEIGHT = 1e9
# One hidden layer is integrated exactly in one segment; deeper networks take this many.
_SEGMENTS = 8


class Layer(NamedTuple):
    weights: NDArray[Any]  # [unit, input]
    bias: NDArray[Any]  # [unit, 1]


def parameter_count(widths: Sequence[int]) -> int:
    return sum((inputs + 1) * units for inputs, units in pairwise(widths))


def layers_of(parameters: NDArray[Any], widths: Sequence[int]) -> list[Layer]:
    """Views of the parameters, which hold each layer's weights and then its biases."""
    layers = []
    for inputs, units in pairwise(widths):
        weights, bias, parameters = np.split(parameters, [inputs * units, (inputs + 1) * units])
        layers.append(Layer(weights.reshape(units, inputs), bias[:, None]))
    return layers


def preactivations(layers: Sequence[Layer], points: NDArray[Any]) -> list[NDArray[Any]]:
    """What each layer's units receive, as [unit, row]. The last are the scores."""
    received: list[NDArray[Any]] = []
    for weights, bias in layers:
        received.append(weights @ (np.maximum(received[-1], 0) if received else points))
        received[-1] += bias
    return received


@dataclass(frozen=True, eq=False)
class Network(NonlinearModel):
    hidden: tuple[int, ...]  # the units of each hidden layer
    parameters: Floats  # as `layers_of` reads them

    name = "network"

    def __post_init__(self) -> None:
        super().__post_init__()
        require(1 <= len(self.hidden) <= MAX_LAYERS, "the number of layers is out of range")
        require(all(1 <= units <= MAX_UNITS for units in self.hidden), "a layer's width is out of range")
        require_field(self, "parameters", -LARGEST_WEIGHT, LARGEST_WEIGHT, parameter_count(self.widths))

    @property
    def size(self) -> int:
        return len(self.parameters)

    @property
    def widths(self) -> tuple[int, ...]:
        return len(self.embedding.axes), *self.hidden, len(self.schema.target.classes)

    @cached_property
    def layers(self) -> list[Layer]:
        return layers_of(self.parameters, self.widths)

    @cached_property
    def at_origin(self) -> list[Floats]:
        return preactivations(self.layers, np.zeros((len(self.embedding.axes), 1)))

    @property
    def base(self) -> Floats:
        return self.at_origin[-1][:, 0]

    @cached_property
    def block_rows(self) -> int:
        return 8 + CACHED_CELLS // sum(self.widths)

    def at(self, points: Floats) -> "_Pass":
        return _Pass(self, points)

    def work(self, batch: Batch) -> float:
        passes = 3 if len(self.hidden) == 1 else 2 * _SEGMENTS
        return len(batch) * passes * (sum(self.widths) + MULTIPLY_ADD * self.size)


class _Pass(IntegratedGradients):
    """Over a segment of the way, a unit's mean slope is taken as that of its chord, so no gain is lost."""

    def __init__(self, model: Network, points: Floats) -> None:
        super().__init__(model.embedding, points)
        self._model = model
        self._received = preactivations(model.layers, points)
        self.scores = self._received[-1]

    def mean_gradient(self, class_weights: Floats) -> Floats:
        model = self._model
        count = 1 if len(model.hidden) == 1 else _SEGMENTS
        between = (preactivations(model.layers, self._points * (stop / count)) for stop in range(1, count))
        segments = pairwise([model.at_origin, *between, self._received])
        first, *others = (self._at_first_layer(class_weights, start, stop) for start, stop in segments)
        gradient: Floats = model.layers[0].weights.T @ sum(others, first) / count
        return gradient

    def _at_first_layer(self, gradient: Floats, start: list[Floats], stop: list[Floats]) -> Floats:
        for place in reversed(range(len(self._model.hidden))):
            gradient = self._model.layers[place + 1].weights.T @ gradient
            gradient *= _active_share(start[place], stop[place])
        return gradient


def _active_share(start: Floats, stop: Floats) -> Floats:
    """The share of a straight line from start to stop that lies above 0."""
    above = np.maximum(stop, 0)
    above += np.maximum(start, 0)
    whole = np.abs(stop)
    whole += np.abs(start) + 1e-300
    above /= whole
    return above
