"""Backpropagation in mini-batches, with Adam (Kingma and Ba, 2015) and decoupled weight decay."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from whyso.models.additive.model import softmax
from whyso.models.network.model import layers_of, parameter_count, preactivations
from whyso.schema import Ints
from whyso.training.additive.design import DesignMatrix

Loss: TypeAlias = Literal["cross-entropy", "squared"]

BATCH = 64
_CHUNK_CELLS = 2**20
_BETAS = (0.9, 0.999)


class Optimizer:
    """A network in training. Single precision is ample for that, and twice as fast."""

    def __init__(
        self, design: DesignMatrix, widths: Sequence[int], loss: Loss, rate: float, decay: float, seed: int
    ) -> None:
        self._design, self._loss, self._rate, self._decay = design, loss, rate, decay
        size = parameter_count(widths)
        self.parameters, self._gradient, self._mean, self._square = np.zeros((4, size), dtype=np.float32)
        self._layers, self._gradients = layers_of(self.parameters, widths), layers_of(self._gradient, widths)
        self._steps = 0
        rng = np.random.default_rng(seed)
        for weights, bias in self._layers:
            limit = (6 / sum(weights.shape)) ** 0.5
            weights[:], bias[:] = (rng.uniform(-limit, limit, part.shape) for part in (weights, bias))

    def train(self, rows: Ints) -> None:
        for points, targets in self._chunks(rows):
            for start in range(0, targets.shape[1], BATCH):
                self.backpropagate(points[:, start : start + BATCH], targets[:, start : start + BATCH])
                self._step()

    def mean_loss(self, rows: Ints) -> float:
        losses = []
        for points, targets in self._chunks(rows):
            probs = softmax(preactivations(self._layers, points)[-1])
            parts = (probs - targets) ** 2 / 2 if self._loss == "squared" else -np.log(probs + 1e-7) * targets
            losses.append(parts.sum(axis=0))
        return float(np.average(np.concatenate(losses), weights=self._design.data.weights[rows]))

    def _chunks(self, rows: Ints) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
        """Points as [axis, row] and one-hot targets as [class, row], a few batches at a time."""
        design = self._design
        length = BATCH * (1 + _CHUNK_CELLS // (BATCH * len(design.embedding.axes)))
        for start in range(0, len(rows), length):
            chunk = rows[start : start + length]
            points = design.embedding.points(design.values.take(chunk, axis=1)).astype(np.float32)
            yield points, design.data.labels[chunk] == np.arange(design.data.class_count)[:, None]

    def backpropagate(self, points: NDArray[Any], targets: NDArray[Any]) -> NDArray[Any]:
        """The gradient of the batch's mean loss."""
        *hidden, scores = preactivations(self._layers, points)
        # The floor keeps products out of the subnormal range, where arithmetic is slow.
        probs = np.maximum(softmax(scores), 1e-9)
        delta = probs - targets
        if self._loss == "squared":
            delta = probs * (delta - (delta * probs).sum(axis=0))
        delta /= targets.shape[1]
        for i in reversed(range(len(self._layers))):
            inputs = np.maximum(hidden[i - 1], 0) if i else points
            np.matmul(delta, inputs.T, out=self._gradients[i].weights)
            delta.sum(axis=1, keepdims=True, out=self._gradients[i].bias)
            if i:
                delta = (self._layers[i].weights.T @ delta) * (inputs > 0)
        return self._gradient

    def _step(self) -> None:
        self._steps += 1
        beta1, beta2 = _BETAS
        self._gradient += 1e-15  # Likewise: the moments of a dead unit would decay into that range.
        self._mean += (1 - beta1) * (self._gradient - self._mean)
        self._square += (1 - beta2) * (self._gradient * self._gradient - self._square)
        rate = self._rate * (1 - beta2**self._steps) ** 0.5 / (1 - beta1**self._steps)
        self.parameters *= 1 - self._rate * self._decay
        self.parameters -= rate * self._mean / (np.sqrt(self._square) + 1e-8)
