"""Naive Bayes: the columns are treated as independent within each class.

>>> import pandas as pd
>>> from whyso import Classifier
>>> table = pd.DataFrame({"age": range(10, 30), "hand": ["left", "right"] * 10})
>>> classifier = Classifier("naive-bayes").fit(table, ["minor"] * 8 + ["adult"] * 12)
>>> classifier.explain(table[:1])[0]["reason"]
'minor rather than adult because of age = 10, despite the base score'
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Annotated, Literal, NamedTuple

import msgspec
import numpy as np

from whyso.execution.progress import tracked
from whyso.models.additive.model import LARGEST_NUMBER
from whyso.models.bayes.model import MIN_DEVIATION, Bayes
from whyso.schema import Batch, Feature, Floats, Ints
from whyso.tables.datasets.dataset import Dataset
from whyso.training import options as common
from whyso.training.additive.calibration import calibrate_evidence
from whyso.training.additive.discretization import best_edge, mdl_edges
from whyso.training.columns import mean_and_deviation, require_moderate_numbers
from whyso.training.holdout import Holdout

_FOLDS = 5
_ENOUGH_HELD_OUT = 50_000


class Options(common.Options, frozen=True, kw_only=True):
    """`smoothing` is added to every count; 1 is Laplace's rule."""

    smoothing: Annotated[float, msgspec.Meta(ge=0, le=1e12)] = 1.0
    numeric: Literal["bins", "gaussian", "split"] = "bins"
    calibrate: bool = False


class _Factor(NamedTuple):
    """One column's likelihoods per category or bin, or else its mean and deviation per class."""

    likelihoods: Sequence[Floats] = ()
    edges: Sequence[float] = ()
    gaussians: Sequence[tuple[float, float]] = ()


def learn(data: Dataset, options: Options, seed: int) -> Bayes:
    require_moderate_numbers(data, range(len(data.columns)), LARGEST_NUMBER)
    model = _count(data, options)
    return _calibrated(model, data, options, seed) if options.calibrate else model


def _calibrated(model: Bayes, data: Dataset, options: Options, seed: int) -> Bayes:
    """Columns that say the same thing are each counted in full, which makes the textbook model too sure."""
    holdout, evidence, tables = Holdout(data, seed), [], []
    count = holdout.folds_needed(_FOLDS, _ENOUGH_HELD_OUT)
    for fitted, held in tracked(islice(holdout.folds(_FOLDS), count), "Calibrating", count):
        # With even priors, the scores are the evidence alone.
        trial = replace(_count(fitted, options), priors=np.full(data.class_count, 1 / data.class_count))
        evidence.append(trial.evaluate(Batch(data.schema, held.rows)).scores.T)
        tables.append((held.labels, held.weights))
    if not tables:
        return model
    labels, weights = map(np.concatenate, zip(*tables, strict=True))
    temperature, offsets = calibrate_evidence(np.concatenate(evidence), model.priors, labels, weights)
    return replace(model, temperature=temperature, offsets=offsets)


def _count(data: Dataset, options: Options) -> Bayes:
    factors = {
        position: factor
        for position, (feature, column) in enumerate(zip(data.schema.features, data.columns, strict=True))
        if (factor := _factor(feature, column, data, options))
    }
    max_edges = max((len(factor.edges) for factor in factors.values()), default=0)
    edges = np.full((len(factors), max_edges), LARGEST_NUMBER)
    for row, factor in zip(edges, factors.values(), strict=True):
        row[: len(factor.edges)] = factor.edges
    likelihoods = np.array([row for factor in factors.values() for row in factor.likelihoods])
    gaussians = np.reshape([f.gaussians for f in factors.values() if f.gaussians], (-1, data.class_count, 2))
    return Bayes(
        data.schema,
        tuple(factors),
        priors=data.schema.target.priors.copy(),
        likelihoods=likelihoods.reshape(-1, data.class_count),
        edges=edges,
        means=gaussians[:, :, 0].copy(),
        deviations=np.maximum(gaussians[:, :, 1], MIN_DEVIATION),
    )


def _factor(feature: Feature, column: Floats, data: Dataset, options: Options) -> _Factor | None:
    """None for a column that says nothing about the class."""
    known = ~np.isnan(column)
    values, labels, weights = column[known], data.labels[known], data.weights[known]
    distinct, inverse = np.unique(values, return_inverse=True)
    if len(distinct) < 2:
        return None

    def count(cells: Ints, cell_count: int) -> Floats:
        counts = np.bincount(cells * data.class_count + labels, weights, cell_count * data.class_count)
        return counts.reshape(cell_count, -1).astype(np.float64)

    if not feature.numeric:
        return _Factor(_likelihoods(count(values.astype(np.int64), feature.code_count) + options.smoothing))
    counts = count(inverse, len(distinct))
    if options.numeric == "gaussian":
        return _Factor(gaussians=[_gaussian(distinct, own, counts.sum(axis=1)) for own in counts.T])
    edges = mdl_edges(distinct, counts) if options.numeric == "bins" else [best_edge(distinct, counts)]
    counts = count(np.searchsorted(edges, values), len(edges) + 1)
    return _Factor(_likelihoods(counts + options.smoothing), edges) if edges else None


def _likelihoods(counts: Floats) -> list[Floats]:
    """A class with no known value in this column takes the distribution of all the rows."""
    counts = np.where(counts.any(axis=0), counts, counts.sum(axis=1, keepdims=True))
    return list(counts / counts.sum(axis=0))


def _gaussian(numbers: Floats, own: Floats, overall: Floats) -> tuple[float, float]:
    """A class's mean and sample deviation. With too few rows for either, it uses the whole column's."""
    if not own.any():
        return mean_and_deviation(numbers, overall)
    mean, deviation = mean_and_deviation(numbers[own > 0], own[own > 0])
    if deviation:
        return mean, deviation * math.sqrt(own.sum() / max(own.sum() - 1, own.sum() / 2))
    if own.sum() < 2:
        return mean, mean_and_deviation(numbers, overall)[1]
    # Equal numbers are taken as rounded ones, spread evenly over the column's usual step.
    return mean, float(np.median(np.diff(numbers))) / math.sqrt(12)
