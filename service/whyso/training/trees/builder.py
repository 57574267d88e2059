"""The steps of every tree learner: deal with missing values, grow, prune, and finish."""

import numpy as np

from whyso.models.tree.model import Tree
from whyso.tables.datasets.dataset import Dataset
from whyso.training.trees.binned_data import Table, table_of
from whyso.training.trees.criteria import TIE
from whyso.training.trees.finishing import finished
from whyso.training.trees.growing import grow
from whyso.training.trees.held_out import by_cost_complexity, by_reduced_error
from whyso.training.trees.missing import complete_rows, filled, typical_values
from whyso.training.trees.options import TreeOptions
from whyso.training.trees.pessimistic import prune_pessimistically
from whyso.training.trees.search import Settings
from whyso.training.trees.sketch import Sketch


def build(
    data: Dataset, options: TreeOptions, seed: int, *, criterion: int, by_value: bool, by_subset: bool
) -> Tree:
    typical = None
    if options.missing == "drop":
        data = complete_rows(data)
    elif options.missing == "mode":
        typical = typical_values(data)
        data = filled(data, typical)
    settings = Settings(
        criterion,
        by_value,
        by_subset,
        # Heavy rows with gaps would otherwise be cut into ever more branches of less than a row.
        min_leaf=float(max(options.min_leaf, data.weights.min())) * (1 - TIE),
        max_depth=len(data) if options.max_depth is None else options.max_depth,
        min_gain=float(options.min_gain),
        error_tolerance=float(options.error_tolerance),
    )
    table = table_of(data)
    return finished(data, table, _pruned(data, table, settings, options, seed), typical)


def _pruned(data: Dataset, table: Table, settings: Settings, options: TreeOptions, seed: int) -> Sketch:
    if options.prune == "reduced-error":
        return by_reduced_error(data, table, settings, seed)
    if options.prune == "cost-complexity":
        return by_cost_complexity(data, table, settings, options, seed)
    rows = np.arange(len(data), dtype=np.uint32)
    sketch = grow(table, settings, rows, data.weights)
    if options.prune == "pessimistic":
        prune_pessimistically(table, sketch, rows, data.weights, data.schema.target, options.confidence)
    return sketch
