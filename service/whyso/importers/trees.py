"""A scikit-learn decision tree as a tree, or as a rule list if it tests for missing values."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from whyso.errors import shown
from whyso.importers.lineage import unsupported
from whyso.importers.original import Original
from whyso.importers.thresholds import raw_thresholds, single_precision, unrounded
from whyso.models.conditions import Condition, among, merged
from whyso.models.rules.model import RuleList
from whyso.models.rules.rule import DEFAULT_ID, Rule
from whyso.models.tree.model import LEAF, Tree
from whyso.schema import Floats, Mask, Schema

# Just enough to win a tie, and far below anything that is shown.
_TIE_MARGIN = 1e-11


@dataclass(frozen=True, eq=False)
class _Split:
    """A numeric split sends values up to `threshold` left; a categorical one, the categories in `left`."""

    feature: int
    threshold: float
    left: Mask | None
    null_left: bool | None  # None where the original refuses a null

    @property
    def known_side(self) -> int | None:
        """0 or 1, if all known values go left or right, so that the split only tests for null."""
        if self.left is None:
            return None if np.isfinite(self.threshold) else int(self.threshold < 0)
        return 0 if self.left.all() else None if self.left.any() else 1


class TreeImporter:
    def __init__(self, original: Original) -> None:
        self._original = original
        self._tree = tree = original.estimator.tree_
        self._splits = _splits_of(original)
        self._children: list[list[int]] = np.column_stack([tree.children_left, tree.children_right]).tolist()
        self._schema, self._values = self._closed_schema(), tree.value[:, 0, :].copy()
        if not self._schema.target.numeric:
            self._import_classes()

    def model(self) -> Tree | RuleList:
        null_tests = [split for split in self._splits.values() if split.known_side is not None]
        if not null_tests:
            return self._as_tree()
        if self._schema.target.numeric:
            name = self._schema.features[null_tests[0].feature].name
            what = f"a regression tree that asks whether {shown(name)} is missing"
            raise unsupported(what, "impute it first")
        return self._as_rules()

    def probes(self) -> Floats:
        """For every branch, a row at its boundary, and one that reaches its split with a null."""
        features, rows = self._schema.features, []
        pending = [(0, self._original.baseline_rows(1)[0], dict[int, np.ndarray]())]
        while pending:
            node, row, allowed = pending.pop()
            rows.append(row)
            if (split := self._splits.get(node)) is None:
                continue
            position = split.feature
            if not features[position].required:
                rows.append(_with(row, position, np.nan))
            for side, child in enumerate(self._children[node]):
                narrowed, value = allowed, np.nextafter(split.threshold, np.inf) if side else split.threshold
                if split.left is not None:
                    narrowed = allowed | {position: allowed.get(position, True) & (split.left != side)}
                    value = next(iter(np.flatnonzero(narrowed[position])), np.nan)
                if split.known_side is not None:
                    value = row[position] if side == split.known_side else np.nan
                usable = not (np.isnan(value) and features[position].required)
                pending.append((child, _with(row, position, value) if usable else row, narrowed))
        return np.array(rows)

    def _closed_schema(self) -> Schema:
        """A split lists its categories, so it accepts no others. An unused feature may be left out."""
        schema, used = self._original.schema, {split.feature for split in self._splits.values()}
        features = (
            replace(feature, open=False, required=feature.required and position in used)
            for position, feature in enumerate(schema.features)
        )
        return replace(schema, features=tuple(features))

    def _import_classes(self) -> None:
        """scikit-learn breaks ties by class order and whyso by frequency, so the first gets a margin."""
        order = self._original.class_order
        winners = np.argsort(order)[self._values.argmax(axis=1)]
        values = self._values[:, order] / self._values.sum(axis=1, keepdims=True)
        counts = (values[0] * self._tree.weighted_n_node_samples[0]).round(6)
        target = replace(self._schema.target, counts=tuple(counts.tolist()))
        lost = np.flatnonzero(target.choose(values)[0] != winners)
        values[lost, winners[lost]] += _TIE_MARGIN
        values[lost] /= 1 + _TIE_MARGIN
        self._schema, self._values = replace(self._schema, target=target), values

    def _as_tree(self) -> Tree:
        count, weights = self._tree.node_count, self._tree.weighted_n_node_samples
        feature, first_child = np.full(count, LEAF, dtype=np.int64), np.zeros(count, dtype=np.int64)
        threshold, share = np.zeros(count), np.ones(count)
        order, routes = [0], list[bool]()
        for index, node in enumerate(order):
            if (split := self._splits.get(node)) is None:
                continue
            feature[index], threshold[index], first_child[index] = split.feature, split.threshold, len(order)
            left_share = weights[self._children[node][0]] / weights[node]
            left = left_share if split.null_left is None else split.null_left
            share[len(order) : len(order) + 2] = left, 1 - left
            routes += [] if split.left is None else (~split.left).tolist()
            order += self._children[node]
        return Tree(
            self._schema,
            feature=feature,
            threshold=threshold,
            first_child=first_child,
            child_count=np.where(feature == LEAF, 0, 2),
            routes=np.array(routes, dtype=np.int64),
            share=share,
            rows=weights[order],
            values=self._values[order],
        )

    def _as_rules(self) -> RuleList:
        labels, _ = self._schema.target.choose(self._values)
        rules = (
            Rule(
                f"R{number}" if conditions else DEFAULT_ID,
                merged(conditions, self._schema),
                labels.item(node),
                decided=int(self._tree.n_node_samples[node]),
                probabilities=tuple(self._values[node].tolist()),
            )
            for number, (node, conditions) in enumerate(self._leaves_in_order(), start=1)
        )
        return RuleList(self._schema, tuple(rules))

    def _leaves_in_order(self) -> Iterator[tuple[int, tuple[Condition, ...]]]:
        """One branch's leaves come first, under its condition; the other's take the rest, nulls too."""
        pending: list[tuple[int, tuple[Condition, ...]]] = [(0, ())]
        while pending:
            node, conditions = pending.pop()
            if node in self._splits:
                side, condition = self._first_branch(self._splits[node])
                children = self._children[node]
                pending += [(children[1 - side], conditions), (children[side], (*conditions, condition))]
            else:
                yield node, conditions

    def _first_branch(self, split: _Split) -> tuple[int, Condition]:
        position = split.feature
        if split.known_side is not None:
            return 1 - split.known_side, Condition(position, "is missing")
        side = int(bool(split.null_left))
        if split.left is None:
            return side, Condition(position, ">" if side else "<=", (split.threshold,))
        codes = np.flatnonzero(split.left != side).tolist()
        return side, among(position, self._schema.features[position], codes)


def _with(row: Floats, position: int, value: float) -> Floats:
    changed = row.copy()
    changed[position] = value
    return changed


def _splits_of(original: Original) -> dict[int, _Split]:
    """Restates the splits on the raw columns, keyed by scikit-learn's node id."""
    tree = original.estimator.tree_
    nodes = np.flatnonzero(tree.children_left >= 0)
    inputs, limits = tree.feature[nodes], unrounded(tree.threshold[nodes], single_precision)
    positions = original.sources[inputs]
    numeric = np.array([feature.numeric for feature in original.schema.features])[positions]
    thresholds = np.zeros(len(nodes))
    thresholds[numeric] = raw_thresholds(original, inputs[numeric], limits[numeric])
    splits = {}
    for position in np.unique(positions).tolist():
        feature, own = original.schema.features[position], np.flatnonzero(positions == position)
        probes = np.array([*range(len(feature.values)), *([] if feature.required else [np.nan])])
        seen = original.inputs_of(position, probes, inputs[own])
        lefts = np.where(np.isnan(seen), tree.missing_go_to_left[nodes[own]] > 0, seen <= limits[own])
        for index, left in zip(own.tolist(), lefts.T, strict=True):
            categories = None if feature.numeric else left[: len(feature.values)]
            null_left = None if feature.required else bool(left[-1])
            splits[nodes.item(index)] = _Split(position, thresholds.item(index), categories, null_left)
    return splits
