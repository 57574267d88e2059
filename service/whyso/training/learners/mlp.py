"""A multilayer perceptron, trained by backpropagation (Rumelhart, Hinton and Williams, 1986).

>>> from whyso import Classifier
>>> corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
>>> Classifier("mlp").fit(corners, [0, 1, 1, 0]).predict(corners).tolist()
[0, 1, 1, 0]
"""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated

import msgspec
import numpy as np

from whyso.errors import InvalidInput, TooLarge
from whyso.execution.progress import tracked
from whyso.models.linear.model import Linear
from whyso.models.network.model import LARGEST_WEIGHT, MAX_LAYERS, MAX_UNITS, Network, parameter_count
from whyso.schema import Ints
from whyso.tables.datasets.dataset import Dataset
from whyso.training import options as common
from whyso.training.additive.backpropagation import BATCH, Loss, Optimizer
from whyso.training.additive.calibration import Split, splits_of
from whyso.training.additive.design import DesignMatrix, Scale, sample_epoch
from whyso.training.additive.one_thread import on_one_thread

_MAX_WEIGHTS = 10_000_000
# Training stops once neither this many epochs nor this many batches have lowered the loss by `_MIN_GAIN`.
_PATIENCE_EPOCHS = 10
_PATIENCE_BATCHES = 200
_MIN_GAIN = 1e-4


class Options(common.Options, frozen=True, kw_only=True):
    """`layers` hidden layers of `units` each. With `early_stopping`, a trial on held-out rows finds how many
    of the `epochs` help, and the network is then trained for that many on all the rows."""

    units: Annotated[int, msgspec.Meta(ge=1, le=MAX_UNITS)] = 100
    layers: Annotated[int, msgspec.Meta(ge=1, le=MAX_LAYERS)] = 1
    loss: Loss = "cross-entropy"
    epochs: Annotated[int, msgspec.Meta(ge=1, le=100_000)] = 300
    early_stopping: bool = True
    learning_rate: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.003
    decay: common.Share = 0.01
    scale: Scale = "standard"


@on_one_thread
def learn(data: Dataset, options: Options, seed: int) -> Network | Linear:
    design = DesignMatrix.of(data, options.scale)
    if design.uninformative:
        return design.prior_model()
    epochs = options.epochs
    if options.early_stopping:
        epochs = _best_epoch(design, splits_of(design.data, seed)[0], options, seed)
    training = islice(_epochs(design, np.arange(len(design.data)), options, seed), epochs)
    with np.errstate(over="ignore", invalid="ignore"):
        *_, optimizer = tracked(training, "Training the network", epochs)
    if not (np.abs(optimizer.parameters) <= LARGEST_WEIGHT).all():
        raise InvalidInput(
            "The network's weights grew without bound; lower learning_rate, or scale the columns."
        )
    embedding, hidden = design.embedding, (options.units,) * options.layers
    parameters = optimizer.parameters.astype(np.float64)
    return Network(
        data.schema, design.features, embedding.center, embedding.gains, embedding.usual, hidden, parameters
    )


def _epochs(design: DesignMatrix, rows: Ints, options: Options, seed: int) -> Iterator[Optimizer]:
    """One network, after each epoch."""
    widths = len(design.embedding.axes), *[options.units] * options.layers, design.data.class_count
    if (count := parameter_count(widths)) > _MAX_WEIGHTS:
        raise TooLarge(
            f"The network would have {count:,} weights, and the limit is {_MAX_WEIGHTS:,}; "
            "use fewer units or layers, or leave out columns of many categories."
        )
    optimizer = Optimizer(design, widths, options.loss, options.learning_rate, options.decay, seed)
    rng = np.random.default_rng([seed, 1])
    for _ in range(options.epochs):
        optimizer.train(rows[sample_epoch(design.data.weights[rows], rng)])
        yield optimizer


@np.errstate(over="ignore", invalid="ignore")
def _best_epoch(design: DesignMatrix, split: Split, options: Options, seed: int) -> int:
    patience = max(_PATIENCE_EPOCHS, _PATIENCE_BATCHES * BATCH // len(split.fitted))
    best, best_loss = 1, np.inf
    training = tracked(_epochs(design, split.fitted, options, seed), "Finding when to stop")
    for epoch, optimizer in enumerate(training, 1):
        if (loss := optimizer.mean_loss(split.held)) < best_loss - _MIN_GAIN:
            best, best_loss = epoch, loss
        elif epoch - best >= patience:
            break
    return best
