"""The options and steps of every tree learner: handle missing values, grow, prune, shrink, and finish."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Literal, TypeAlias

import msgspec
import numpy as np

from whyso.errors import InvalidInput
from whyso.models.tree.model import Tree
from whyso.schema import Floats
from whyso.tables.datasets.dataset import Dataset
from whyso.training import options as common
from whyso.training.shrinkage import Shrinkage, ShrinkageOptions, Trial, choose_shrinkage
from whyso.training.trees.binned_data import BinnedData, bin_data
from whyso.training.trees.criteria import TIE
from whyso.training.trees.finishing import compact, finish
from whyso.training.trees.growing import grow
from whyso.training.trees.histograms import Settings
from whyso.training.trees.nodes import TreeArrays, all_totals, parents_of
from whyso.training.trees.pruning import by_cost_complexity, by_reduced_error, prune_pessimistically

Pruning: TypeAlias = Literal["none", "pessimistic", "reduced-error", "cost-complexity"]
Missing: TypeAlias = Literal["fractional", "drop", "mode"]


class TreeOptions(ShrinkageOptions, frozen=True, kw_only=True):
    prune: Pruning = "none"
    missing: Missing = "fractional"
    min_leaf: common.Positive = 1.0
    max_depth: Annotated[int, msgspec.Meta(ge=0, le=10**9)] | None = None
    min_gain: common.NonNegative = 0.0
    error_tolerance: common.Share = 0.0
    confidence: Annotated[float, msgspec.Meta(gt=0, le=0.5)] = 0.25
    complexity: common.Share | None = None
    standard_errors: common.NonNegative = 0.2


def build(
    data: Dataset, options: TreeOptions, seed: int, *, criterion: int, by_value: bool, by_subset: bool
) -> Tree:
    fills = None
    if options.missing == "drop":
        data = _complete_rows(data)
    elif options.missing == "mode":
        fills = _fill_values(data)
        imputed = np.where(np.isnan(data.rows), fills, data.rows)
        data = replace(data, rows=np.asfortranarray(imputed))
    settings = Settings(
        criterion,
        by_value,
        by_subset,
        # Heavy rows with missing values would otherwise be split into ever smaller fractions.
        min_leaf=float(max(options.min_leaf, data.weights.min())) * (1 - TIE),
        max_depth=len(data) if options.max_depth is None else options.max_depth,
        min_gain=float(options.min_gain),
        error_tolerance=float(options.error_tolerance),
    )
    binned = bin_data(data)
    tree, options = _grow_and_prune(data, binned, settings, options, seed)
    shrinkage = Shrinkage()
    if options.shrink and tree.nodes["child_count"][0] and not data.schema.target.numeric:
        shrinkage = choose_shrinkage(partial(_run_trial, settings, options, seed), data, seed)
    return finish(data, binned, tree, fills, shrinkage)


def _grow_and_prune(
    data: Dataset, binned: BinnedData, settings: Settings, options: TreeOptions, seed: int
) -> tuple[TreeArrays, TreeOptions]:
    """Also returns the options with the complexity that was chosen, so that trials need not choose again."""
    if options.prune == "reduced-error":
        return by_reduced_error(data, binned, settings, seed), options
    if options.prune == "cost-complexity":
        tree, complexity = by_cost_complexity(
            data, binned, settings, options.complexity, options.standard_errors, seed
        )
        return tree, msgspec.structs.replace(options, complexity=complexity)
    rows = np.arange(len(data), dtype=np.uint32)
    tree = grow(binned, settings, rows, data.weights)
    if options.prune == "pessimistic":
        prune_pessimistically(binned, tree, rows, data.weights, data.schema.target, options.confidence)
    return tree, options


def _run_trial(settings: Settings, options: TreeOptions, seed: int, fitted: Dataset, held: Dataset) -> Trial:
    binned = bin_data(fitted)
    tree = compact(binned, _grow_and_prune(fitted, binned, settings, options, seed)[0])
    leaves = tree.nodes["child_count"] == 0
    held_counts = all_totals(held, binned, tree)[:, :-1] * leaves[:, np.newaxis]
    return Trial(
        fitted.schema.target, parents_of(tree), all_totals(fitted, binned, tree)[:, :-1], held_counts
    )


def _complete_rows(data: Dataset) -> Dataset:
    missing = np.isnan(data.rows)
    # Screening leaves a column out by emptying it.
    left_out = missing.all(axis=0) & np.array(
        [bool(feature.values) for feature in data.schema.features], bool
    )
    complete = ~(missing & ~left_out).any(axis=1)
    if not complete.any():
        raise InvalidInput(
            "Every row has a missing value, so missing=drop leaves none; use missing=fractional."
        )
    return data.subset(complete)


def _fill_values(data: Dataset) -> Floats:
    """Per feature, the mode or the median. An empty column has none, and stays missing."""
    fills = np.full(len(data.schema.features), np.nan)
    for position, column in enumerate(data.columns):
        known = ~np.isnan(column)
        if known.any():
            find = _median if data.schema.features[position].numeric else _mode
            fills[position] = find(column[known], data.weights[known])
    return fills


def _mode(codes: Floats, weights: Floats) -> float:
    return float(np.bincount(codes.astype(np.int64), weights).argmax())


def _median(numbers: Floats, weights: Floats) -> float:
    lower = np.quantile(numbers, 0.5, weights=weights, method="inverted_cdf")
    upper = -np.quantile(-numbers, 0.5, weights=weights, method="inverted_cdf")
    return float(lower / 2 + upper / 2)
