"""k nearest neighbours (Cover and Hart, 1967), with Stanfill and Waltz's value difference metric."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Literal, TypeAlias

import msgspec
import numpy as np

from whyso.evaluation.folds import held_out
from whyso.models.neighbors.index import MAX_NEIGHBORS, MIN_DIVISOR, Scale, discretizer_of
from whyso.models.neighbors.model import Neighbors
from whyso.models.neighbors.search import TIE, Candidates
from whyso.models.neighbors.voting import DistinctExamples, Weighting
from whyso.schema import Floats, Ints, Mask
from whyso.tables.datasets.dataset import Dataset
from whyso.training import neighbors
from whyso.training.columns import varies, weighted_values

_CHOICES_OF_K = (1, 3, 5, 7, 9, 13, 17, 23, 31)
_MAX_LEFT_OUT = 2_000
_FOLDS = 5

# The rows that vote; and for some held-out rows, their neighbours, labels and weights.
_Trial: TypeAlias = tuple[DistinctExamples, Candidates, Ints, Floats]


class Options(neighbors.StoringOptions, frozen=True, kw_only=True):
    """`k` is chosen on held-out rows unless given."""

    k: Annotated[int, msgspec.Meta(ge=1, le=MAX_NEIGHBORS)] | None = None
    weights: Weighting = "inverse-square"
    nominal: Literal["mvdm", "overlap"] = "mvdm"
    scale: Scale = "range"


def learn(data: Dataset, options: Options, seed: int) -> Neighbors:
    model = neighbors.rote_model(data, _informative_columns(data, options), options.reveal_examples)
    scalings = [
        _scaling(column, model.weights, options.scale)
        for feature, column in zip(model.features, model.rows.T, strict=True)
        if feature.numeric
    ]
    fills, divisors, gaps = np.array(scalings).reshape(-1, 3).T
    shares = model.shares
    if options.nominal == "mvdm":
        shares = neighbors.class_shares(model, discretizer_of(model.features, model.edges))
    model = replace(
        model,
        method="knn",
        fills=fills,
        divisors=divisors,
        gaps=gaps,
        shares=shares,
        scale=options.scale,
        weighting=options.weights,
    )
    return replace(model, k=options.k or _best_k(model, data, options, seed))


def _informative_columns(data: Dataset, options: Options) -> list[int]:
    """A constant column has no range to scale by and no value differences; unscaled, it still counts."""
    raw_numbers, raw_categories = options.scale in ("unit", "none"), options.nominal == "overlap"
    return [
        position
        for position, (feature, column) in enumerate(zip(data.schema.features, data.columns, strict=True))
        if varies(column)
        or ((raw_numbers if feature.numeric else raw_categories) and not np.isnan(column[0]))
    ]


def _scaling(column: Floats, weights: Floats, scale: Scale) -> tuple[float, float, float]:
    """A column's fill, divisor and gap. The gap is the typical distance of a known number from the fill."""
    numbers, shares = weighted_values(column, weights)
    median = numbers[shares.cumsum().searchsorted(0.5 - 1e-9)]
    deviations = numbers - median
    divisor = 1.0
    if scale == "range":
        divisor = numbers[-1] - numbers[0]
    elif scale == "standard":
        divisor = np.sqrt(shares @ (deviations - shares @ deviations) ** 2)
    divisor = max(divisor or abs(median) or 1.0, MIN_DIVISOR)
    has_missing = scale != "unit" and np.isnan(column).any()
    return median, divisor, np.sqrt(shares @ deviations**2) / divisor if has_missing else 0.0


def _best_k(model: Neighbors, data: Dataset, options: Options, seed: int) -> int:
    """The k with the fewest held-out errors; ties go to the lowest Brier score."""
    errors = np.zeros((len(_CHOICES_OF_K), 2))
    trials = _rows_left_out(model, seed) if data.groups is None else _groups_left_out(data, options, seed)
    for voters, candidates, labels, weights in trials:
        truth = labels[:, np.newaxis] == np.arange(data.class_count)
        for choice, k in enumerate(_CHOICES_OF_K):
            errors[choice] += _errors(voters.vote(candidates, k, model.weighting).totals, truth) @ weights
    misses, squared = np.round(errors / model.examples.masses.sum(), 12).T
    return _CHOICES_OF_K[int(np.lexsort((squared, misses))[0])]


def _rows_left_out(model: Neighbors, seed: int) -> Iterator[_Trial]:
    examples = model.examples
    depth = examples.depth(_CHOICES_OF_K[-1]) + len(model.schema.target.classes)
    for own, candidates in neighbors.leave_one_out(model, depth, _MAX_LEFT_OUT, seed):
        yield examples, _without_duplicates(candidates), examples.labels[own], examples.masses[own]


def _groups_left_out(data: Dataset, options: Options, seed: int) -> Iterator[_Trial]:
    rng = np.random.default_rng(seed)
    for held in held_out(data, _FOLDS, seed):
        model = learn(data.subset(~held), msgspec.structs.replace(options, k=1), seed)
        depth = min(model.examples.depth(_CHOICES_OF_K[-1]), len(model.examples))
        asked = rng.permutation(np.flatnonzero(held))[: _MAX_LEFT_OUT // _FOLDS]
        for rows in (asked[block] for block in model.blocks(len(asked))):
            candidates = model.search.candidates(data.rows[rows][:, model.columns], depth)
            yield model.examples, candidates, data.labels[rows], data.weights[rows]


def _errors(totals: Floats, truth: Mask) -> Floats:
    """For each row, the error (fractional where classes tie) and the Brier score."""
    shares = totals / np.maximum(totals.sum(axis=1, keepdims=True), 1e-300)
    leading = shares >= shares.max(axis=1, keepdims=True) - TIE
    return np.array([1 - leading[truth] / leading.sum(axis=1), ((shares - truth) ** 2).sum(axis=1)])


def _without_duplicates(candidates: Candidates) -> Candidates:
    """A row is left out with its duplicates, or repeated and weighted rows would vote for themselves."""
    squared = np.where(candidates.squared > 0, candidates.squared, np.inf)
    order = squared.argsort(axis=1, kind="stable")
    examples = np.take_along_axis(candidates.examples, order, 1)
    return Candidates(examples, np.take_along_axis(squared, order, 1))
