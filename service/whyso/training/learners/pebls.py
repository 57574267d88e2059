"""PEBLS (Cost and Salzberg, 1993): the nearest row by value differences, with unreliable rows penalised."""

from dataclasses import replace
from typing import Annotated

import msgspec
import numpy as np

from whyso.models.neighbors.index import LARGEST_NUMBER, MAX_BINS, MAX_PENALTY, discretizer_of
from whyso.models.neighbors.model import Neighbors
from whyso.models.neighbors.search import TIE
from whyso.schema import Floats
from whyso.schema.numbers import short_threshold
from whyso.tables.datasets.dataset import Dataset
from whyso.training import neighbors
from whyso.training.columns import varies, weighted_values

_MAX_LEFT_OUT = 50_000


class Options(neighbors.StoringOptions, frozen=True, kw_only=True):
    """Numbers are cut into `bins` of equal frequency. Without `weighted`, every example has the weight 1."""

    bins: Annotated[int, msgspec.Meta(ge=2, le=MAX_BINS)] = 10
    weighted: bool = True


def learn(data: Dataset, options: Options, seed: int) -> Neighbors:
    informative = [position for position, column in enumerate(data.columns) if varies(column)]
    model = neighbors.rote_model(data, informative, options.reveal_examples)
    cuts = [
        _edges(column, model.weights, options.bins)
        for feature, column in zip(model.features, model.rows.T, strict=True)
        if feature.numeric
    ]
    edges = np.array(cuts).reshape(-1, options.bins - 1)
    shares = neighbors.class_shares(model, discretizer_of(model.features, edges))
    model = replace(model, method="pebls", edges=edges, shares=shares)
    return replace(model, penalties=_penalties(model, seed)) if options.weighted else model


def _edges(column: Floats, weights: Floats, bins: int) -> list[float]:
    """A column that needs fewer edges is padded with edges that no number exceeds."""
    numbers, shares = weighted_values(column, weights)
    below = np.arange(len(numbers) - 1)
    if len(numbers) > bins:
        quantiles = shares.cumsum().searchsorted(np.arange(1, bins) / bins - 1e-9)
        below = np.unique(np.minimum(quantiles, len(numbers) - 2))
    edges = [short_threshold(numbers[i], numbers[i + 1]) for i in below]
    return edges + [LARGEST_NUMBER] * (bins - 1 - len(edges))


def _penalties(model: Neighbors, seed: int) -> Floats:
    """Times used over times right, both counted from 1, when each row is classified by its nearest others.

    The paper counts while it adds rows one by one; counting afterwards makes their order irrelevant.
    """
    examples = model.examples
    used, right = np.ones((2, len(examples)))
    for own, (nearest, squared) in neighbors.leave_one_out(model, 2, _MAX_LEFT_OUT, seed):
        # Each of an example's rows is a query, and finds the example itself only if it has further rows.
        queries = examples.masses[own, np.newaxis] - (nearest == own[:, np.newaxis])
        squared = np.where(queries > TIE, squared, np.inf)
        voting = np.isfinite(squared) & (squared <= squared.min(axis=1, keepdims=True) * (1 + TIE))
        agreeing = voting & (examples.labels[nearest] == examples.labels[own, np.newaxis])
        np.add.at(used, nearest[voting], queries[voting])
        np.add.at(right, nearest[agreeing], queries[agreeing])
    return examples.per_row(np.clip(used / right, 1, MAX_PENALTY))
