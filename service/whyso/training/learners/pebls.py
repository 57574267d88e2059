"""PEBLS (Cost and Salzberg, 1993): the nearest row by value differences, unreliable rows set further off."""

from dataclasses import replace
from typing import Annotated

import msgspec
import numpy as np

from whyso.models.neighbors.index import LARGEST_NUMBER, MAX_BINS, MAX_PENALTY, discretizer_of
from whyso.models.neighbors.model import Neighbors
from whyso.models.neighbors.search import TIE
from whyso.schema.numbers import short_threshold
from whyso.schema.types import Floats
from whyso.tables.datasets.dataset import Dataset
from whyso.training.neighbors import (
    StoringOptions,
    class_shares,
    memorized,
    own_candidates,
    varies,
    weighted_values,
)

_MAX_LEFT_OUT = 50_000


class Options(StoringOptions, frozen=True, kw_only=True):
    """Numbers are cut into `bins` of equal frequency. Without `weighted`, every example has the weight 1."""

    bins: Annotated[int, msgspec.Meta(ge=2, le=MAX_BINS)] = 10
    weighted: bool = True


def learn(data: Dataset, options: Options, seed: int) -> Neighbors:
    telling = [position for position, column in enumerate(data.columns) if varies(column)]
    model = memorized(data, telling, options.reveal_examples)
    cuts = [
        _edges(column, model.weights, options.bins)
        for feature, column in zip(model.features, model.rows.T, strict=True)
        if feature.numeric
    ]
    edges = np.array(cuts).reshape(-1, options.bins - 1)
    shares = class_shares(model, discretizer_of(model.features, edges))
    model = replace(model, method="pebls", edges=edges, shares=shares)
    return replace(model, penalties=_penalties(model, seed)) if options.weighted else model


def _edges(column: Floats, weights: Floats, bins: int) -> list[float]:
    """A column that needs fewer edges is filled up with edges that no number exceeds."""
    numbers, shares = weighted_values(column, weights)
    below = np.arange(len(numbers) - 1)
    if len(numbers) > bins:
        quantiles = shares.cumsum().searchsorted(np.arange(1, bins) / bins - 1e-9)
        below = np.unique(np.minimum(quantiles, len(numbers) - 2))
    edges = [short_threshold(numbers[place], numbers[place + 1]) for place in below]
    return edges + [LARGEST_NUMBER] * (bins - 1 - len(edges))


def _penalties(model: Neighbors, seed: int) -> Floats:
    """Times used over times right, from one of each, when every row is answered by the nearest other rows.

    The paper counts while it adds rows one by one; counting afterwards makes their order irrelevant.
    """
    examples = model.examples
    used, right = np.ones((2, len(examples)))
    for own, (nearest, squared) in own_candidates(model, 2, _MAX_LEFT_OUT, seed):
        # Each of an example's rows asks, and finds the example itself only if it has further rows.
        askers = examples.masses[own, np.newaxis] - (nearest == own[:, np.newaxis])
        squared = np.where(askers > TIE, squared, np.inf)
        answering = np.isfinite(squared) & (squared <= squared.min(axis=1, keepdims=True) * (1 + TIE))
        agreeing = answering & (examples.labels[nearest] == examples.labels[own, np.newaxis])
        np.add.at(used, nearest[answering], askers[answering])
        np.add.at(right, nearest[agreeing], askers[agreeing])
    return examples.per_row(np.clip(used / right, 1, MAX_PENALTY))
