"""Any library's trees as one ensemble, whose tests are on the raw columns."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.errors import InvalidInput
from whyso.importers.ensembles.fitted import Fitted, FittedTree
from whyso.importers.ensembles.splits import Splits, restated
from whyso.importers.linear import per_class
from whyso.importers.original import Original
from whyso.models.ensemble.forest import LEAF
from whyso.models.ensemble.model import MAX_NODES, Ensemble
from whyso.models.ensemble.routing import BEYOND
from whyso.schema import Floats, Ints, Schema

_LEAST_SHARE = 1e-9
_MAX_PROBES = 5000
_BIAS_ROWS = 200
# Probes stay within what every library can take as a float32.
_LARGEST_PROBE = 1e30


class EnsembleImporter:
    def __init__(self, original: Original, fitted: Fitted) -> None:
        self._original, self._fitted = original, fitted
        nodes, order = _level_order(fitted.trees)
        is_split = nodes.left[order] >= 0
        splits, leaves = order[is_split], order[~is_split]
        covers = nodes.cover[nodes.left[splits]], nodes.cover[nodes.right[splits]]
        shares = (covers[0] / np.maximum(covers[0] + covers[1], 1e-300)).clip(_LEAST_SHARE, 1 - _LEAST_SHARE)
        self._tests, places = restated(original, fitted, _splits(nodes, splits, shares))
        tests = np.full(len(order), LEAF)
        tests[is_split] = places
        used = np.unique(original.sources[self._tests.columns]).tolist()
        columns, test_columns = np.unique(self._tests.columns, return_inverse=True)
        ranks, values = np.argsort(original.class_order), nodes.values[leaves]
        self._model = Ensemble(
            _schema(original.schema, used),
            tuple(used),
            link=fitted.link,
            temperature=fitted.temperature,
            precedence=tuple(ranks.tolist()),
            bias=np.zeros(len(ranks)),
            tree_classes=ranks[[tree.label for tree in fitted.trees]],
            tests=tests,
            left_shares=shares,
            values=np.ascontiguousarray(values[:, original.class_order])
            if fitted.link == "identity"
            else values,
            column_features=original.sources[columns],
            test_columns=test_columns,
            thresholds=self._tests.thresholds.clip(-BEYOND, BEYOND),
            null_right=self._tests.null_right,
            bands=self._tests.bands.clip(-BEYOND, BEYOND) if self._tests.bands.any() else np.zeros((0, 2)),
            routes=np.concatenate([np.zeros(0, dtype=bool), *self._tests.routes]),
        )

    def model(self) -> Ensemble:
        """Each library keeps its constant in another way, so it is measured: the margin less the trees."""
        if self._fitted.margins is None:
            return self._model
        rows = self.probes()[:_BIAS_ROWS]
        margins = np.asarray(self._fitted.margins(self._original.transformed(rows)), dtype=np.float64)
        theirs = per_class(margins.reshape(len(rows), -1), self._original.class_order)
        return replace(self._model, bias=np.median(theirs - self._model.answer(rows).scores.T, axis=0))  # type: ignore[attr-defined]

    def probes(self) -> Floats:
        """Rows that head for a sample of the leaves, at the very edge of each test on the way."""
        rng, forest = np.random.default_rng(0), self._model.forest
        nodes = np.resize(
            rng.permutation(forest.leaves), np.clip(len(forest.leaves), _BIAS_ROWS, _MAX_PROBES)
        )
        rows = self._original.baseline_rows(len(nodes))
        if not len(forest.splits):
            return rows
        witnesses, positions = self._witnesses(rng), self._original.sources[self._tests.columns]
        for position in np.unique(positions).tolist():
            rows[:, position] = rng.choice(witnesses[positions == position].ravel(), len(rows))
        # Upwards, so that a feature's lowest test, which is its narrowest, has the say.
        settled, owners = np.zeros(rows.shape, dtype=bool), np.arange(len(rows))
        while (below_root := nodes >= forest.tree_count).any():
            nodes, owners = nodes[below_root], owners[below_root]
            tests, sides = forest.tests[forest.parents[nodes]], (nodes - forest.tree_count) % 2
            cells = owners, positions[tests]
            rows[cells] = np.where(settled[cells], rows[cells], witnesses[tests, sides])
            settled[cells], nodes = True, forest.parents[nodes]
        return rows

    def _witnesses(self, rng: np.random.Generator) -> Floats:
        """[test, side]: a value that only just goes that way. Some of a band's tests get its edge instead."""
        tests, features = self._tests, self._original.schema.features
        in_band = tests.bands.any(axis=1) & (rng.random(len(tests.bands)) < 0.5)
        edges = np.where(in_band, rng.permuted(tests.bands, axis=1)[:, 0], tests.thresholds)
        witnesses = np.column_stack([edges, np.nextafter(edges, np.inf)])
        witnesses[np.abs(witnesses) > _LARGEST_PROBE] = np.nan
        for test, route in enumerate(tests.routes):
            if len(route):
                codes = rng.permutation(len(route))
                witnesses[test] = codes[route[codes].argmin()], codes[route[codes].argmax()]
        positions = self._original.sources[tests.columns]
        required = np.array([feature.required for feature in features])[positions, None]
        return np.where(
            np.isnan(witnesses) & required, self._original.baseline_rows(1).T[positions], witnesses
        )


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


def _splits(nodes: FittedTree, splits: Ints, left_shares: Floats) -> Splits:
    listed = [tuple(nodes.listed.get(node, ())) for node in splits.tolist()] if nodes.listed else None
    takes_blank = np.asarray(nodes.takes_blank)[splits]
    return Splits(
        nodes.column[splits],
        nodes.limit[splits],
        nodes.null_left[splits],
        takes_blank,
        left_shares >= 0.5,
        listed,
    )


def _schema(schema: Schema, used: list[int]) -> Schema:
    """A feature that no tree tests may be left out."""
    features = (replace(own, required=own.required and at in used) for at, own in enumerate(schema.features))
    return replace(schema, features=tuple(features))
