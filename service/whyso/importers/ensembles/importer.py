"""Any library's trees as one ensemble, whose tests are on the raw columns."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.errors import InvalidInput
from whyso.importers.ensembles.fitted import Fitted, FittedTree
from whyso.importers.ensembles.probes import MIN_PROBES, probes
from whyso.importers.ensembles.splits import Splits, restated
from whyso.importers.linear import per_class
from whyso.importers.original import Original
from whyso.models.ensemble.forest import LEAF
from whyso.models.ensemble.model import MAX_NODES, Ensemble
from whyso.models.ensemble.routing import BEYOND
from whyso.schema import Batch, Floats, Ints, Schema

_LEAST_SHARE = 1e-9


class EnsembleImporter:
    def __init__(self, original: Original, fitted: Fitted) -> None:
        self._original, self._fitted = original, fitted
        nodes, order = _level_order(fitted.trees)
        is_split = nodes.left[order] >= 0
        left_shares = _left_shares(nodes, order[is_split])
        tests, places = restated(original, fitted, Splits.of(nodes, order[is_split], left_shares))
        node_tests = np.full(len(order), LEAF)
        node_tests[is_split] = places
        columns, test_columns = np.unique(tests.columns, return_inverse=True)
        used = np.unique(original.sources[columns]).tolist()
        ranks, values = np.argsort(original.class_order), nodes.values[order[~is_split]]
        self._unbiased = Ensemble(
            _schema(original.schema, used),
            tuple(used),
            link=fitted.link,
            temperature=fitted.temperature,
            precedence=tuple(ranks.tolist()),
            bias=np.zeros(len(ranks)),
            tree_classes=ranks[[tree.label for tree in fitted.trees]],
            tests=node_tests,
            left_shares=left_shares,
            values=values.take(original.class_order, axis=1) if fitted.link == "identity" else values,
            column_features=original.sources[columns],
            test_columns=test_columns,
            thresholds=tests.thresholds.clip(-BEYOND, BEYOND),
            null_right=tests.null_right,
            bands=tests.bands.clip(-BEYOND, BEYOND) if tests.bands.any() else np.zeros((0, 2)),
            routes=np.concatenate([np.zeros(0, dtype=bool), *tests.routes]),
        )
        self._probes = probes(original, self._unbiased.forest, tests)

    def model(self) -> Ensemble:
        """Each library keeps its constant in another way, so it is measured: the margin less the trees."""
        model, original, rows = self._unbiased, self._original, self._probes[:MIN_PROBES]
        if self._fitted.margins is None:
            return model
        margins = np.asarray(self._fitted.margins(original.transformed(rows)), dtype=np.float64)
        theirs = per_class(margins.reshape(len(rows), -1), original.class_order)
        ours = model.evaluate(Batch(model.schema, rows)).scores.T
        return replace(model, bias=np.median(theirs - ours, axis=0))

    def probes(self) -> Floats:
        return self._probes


def _level_order(trees: list[FittedTree]) -> tuple[FittedTree, Ints]:
    """All the nodes as one table, and the order in which an ensemble stores those that a root leads to."""
    if not trees:
        raise InvalidInput("This model has no trees.")
    sizes = np.array([len(tree.left) for tree in trees])
    if sizes.sum() > MAX_NODES:
        raise InvalidInput(f"This model has {sizes.sum():,} nodes, and the limit is {MAX_NODES:,}.")
    roots = sizes.cumsum() - sizes

    def joined(field: str) -> NDArray[Any]:
        return np.concatenate([getattr(tree, field) for tree in trees])

    left, offsets = joined("left"), roots.repeat(sizes)
    nodes = FittedTree(
        np.where(left < 0, LEAF, left + offsets),
        joined("right") + offsets,
        joined("column"),
        joined("limit"),
        joined("null_left"),
        joined("cover"),
        joined("values"),
        {
            root + node: own
            for root, tree in zip(roots.tolist(), trees, strict=True)
            for node, own in tree.listed.items()
        },
        np.concatenate([np.broadcast_to(tree.takes_blank, tree.left.shape) for tree in trees]),
    )
    levels, count = [roots], len(roots)
    while len(parents := levels[-1][nodes.left[levels[-1]] >= 0]):
        levels.append(np.column_stack([nodes.left[parents], nodes.right[parents]]).ravel())
        if (count := count + len(levels[-1])) > len(left):
            raise InvalidInput("This model's nodes do not form trees.")
    return nodes, np.concatenate(levels)


def _left_shares(nodes: FittedTree, splits: Ints) -> Floats:
    left, right = nodes.cover[nodes.left[splits]], nodes.cover[nodes.right[splits]]
    return (left / np.maximum(left + right, 1e-300)).clip(_LEAST_SHARE, 1 - _LEAST_SHARE)


def _schema(schema: Schema, used: list[int]) -> Schema:
    """A feature that no tree tests may be left out."""
    features = (replace(own, required=own.required and at in used) for at, own in enumerate(schema.features))
    return replace(schema, features=tuple(features))
