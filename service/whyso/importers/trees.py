"""A scikit-learn decision tree as a tree, or as a rule list where it asks whether a value is missing."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from whyso.errors import shown
from whyso.importers.lineage import unsupported
from whyso.importers.original import Original
from whyso.importers.splits import Split, splits_of
from whyso.models.conditions import Condition, among, merged
from whyso.models.rules.model import RuleList
from whyso.models.rules.rule import DEFAULT_ID, Rule
from whyso.models.tree.model import LEAF, Tree
from whyso.schema.features import Schema
from whyso.schema.types import Floats

# Just enough to win a tie, and far below anything that is shown.
_LEAD = 1e-11


class TreeImport:
    def __init__(self, original: Original) -> None:
        self._original = original
        self._tree = tree = original.estimator.tree_
        self._splits = splits_of(original)
        self._children: list[list[int]] = np.column_stack([tree.children_left, tree.children_right]).tolist()
        self._schema, self._values = self._closed_schema(), tree.value[:, 0, :].copy()
        if not self._schema.target.numeric:
            self._take_classes()

    def model(self) -> Tree | RuleList:
        of_nulls = [split for split in self._splits.values() if split.known_side is not None]
        if not of_nulls:
            return self._as_tree()
        if self._schema.target.numeric:
            name = self._schema.features[of_nulls[0].feature].name
            raise unsupported(
                f"a regression tree that asks whether {shown(name)} is missing", "impute it first"
            )
        return self._as_rules()

    def probes(self) -> Floats:
        """For every branch, a row that only just takes it, and one that meets its split with a null."""
        features, rows = self._schema.features, []
        pending = [(0, self._original.plain_rows(1)[0], dict[int, np.ndarray]())]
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
        """A split lists its categories, so it takes no others. An unused feature may be left out."""
        schema, used = self._original.schema, {split.feature for split in self._splits.values()}
        features = (
            replace(feature, open=False, required=feature.required and position in used)
            for position, feature in enumerate(schema.features)
        )
        return replace(schema, features=tuple(features))

    def _take_classes(self) -> None:
        """scikit-learn gives a tie to its first class and whyso to the commoner, so the first gets a lead."""
        order = self._original.class_order
        winners = np.argsort(order)[self._values.argmax(axis=1)]
        values = self._values[:, order] / self._values.sum(axis=1, keepdims=True)
        counts = (values[0] * self._tree.weighted_n_node_samples[0]).round(6)
        target = replace(self._schema.target, counts=tuple(counts.tolist()))
        lost = np.flatnonzero(target.choose(values)[0] != winners)
        values[lost, winners[lost]] += _LEAD
        values[lost] /= 1 + _LEAD
        self._schema, self._values = replace(self._schema, target=target), values

    def _as_tree(self) -> Tree:
        count, weights = self._tree.node_count, self._tree.weighted_n_node_samples
        feature, first_child = np.full(count, LEAF, dtype=np.int64), np.zeros(count, dtype=np.int64)
        threshold, share = np.zeros(count), np.ones(count)
        order, routes = [0], list[bool]()
        for place, node in enumerate(order):
            if (split := self._splits.get(node)) is None:
                continue
            feature[place], threshold[place], first_child[place] = split.feature, split.threshold, len(order)
            left = (
                weights[self._children[node][0]] / weights[node]
                if split.null_left is None
                else split.null_left
            )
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

    def _first_branch(self, split: Split) -> tuple[int, Condition]:
        position = split.feature
        if split.known_side is not None:
            return 1 - split.known_side, Condition(position, "is missing")
        side = int(bool(split.null_left))
        if split.left is None:
            return side, Condition(position, ">" if side else "<=", (split.threshold,))
        return side, among(
            position, self._schema.features[position], np.flatnonzero(split.left != side).tolist()
        )


def _with(row: Floats, position: int, value: float) -> Floats:
    changed = row.copy()
    changed[position] = value
    return changed
