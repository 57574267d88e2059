"""Decision trees as flat arrays, and the ways a record travels down one."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from whyso.models.audit import require, require_array, require_probabilities, require_within
from whyso.models.base import PYTHON_STEP, SMALL_BATCH, Answers, Model
from whyso.models.conditions import Condition, among, merged, rule_text
from whyso.schema import OTHER, Batch, Floats, Ints, Json, Mask, Schema, number_text, plain_number
from whyso.text import quoted

LEAF = -1
MAX_PATHS = 16

# The leaves that one record reaches, each with its weight, the heaviest first.
Paths: TypeAlias = list[tuple[int, float]]


class Leaf(NamedTuple):
    id: str
    conditions: tuple[Condition, ...]
    reason: str


@dataclass(frozen=True, eq=False)
class Tree(Model):
    """Node 0 is the root. A node's children are adjacent, and come after it.

    A numeric split sends values up to its threshold to the first child, and the rest to the second. A
    categorical split looks its child up in `routes`, which holds the routes of all such splits in node order.
    """

    schema: Schema
    feature: Ints  # LEAF, or the feature that the node tests
    threshold: Floats
    first_child: Ints
    child_count: Ints
    routes: Ints  # per category, which of the node's children it goes to
    share: Floats  # how much of a record comes here when the parent's feature is missing
    rows: Floats  # the training weight that reached the node
    values: Floats  # per node, the class probabilities, or the mean alone

    name = "tree"

    def __post_init__(self) -> None:
        target, count = self.schema.target, self.feature.size
        require(count > 0, "the tree has no nodes")
        for name in ("feature", "first_child", "child_count"):
            require_array(name, getattr(self, name), np.int64, count)
        for name in ("threshold", "share", "rows"):
            require_array(name, getattr(self, name), np.float64, count)
        require_array("values", self.values, np.float64, count, len(target.classes) or 1)
        require_within("feature", self.feature, LEAF, len(self.schema.features) - 1)
        require_within("rows", self.rows, 0, 1e300)
        if target.numeric:
            require_within("values", self.values, -1e300, 1e300)
        else:
            require_probabilities("values", self.values)
        self._audit_shape()
        self._audit_routes()

    def _audit_shape(self) -> None:
        count, splits = len(self.feature), self.feature != LEAF
        require_within("first_child", self.first_child[splits], 1, count - 1)
        require_within("child_count", self.child_count[splits], 2, count - 1)
        require(not self.child_count[~splits].any(), "a leaf has children")
        ends = np.cumsum(self.child_count[self._splits]) + 1
        tiled = np.array_equal(np.append(self.first_child[self._splits], count), np.append(1, ends))
        require(tiled, "it is not a tree, since a node has no parent or several")
        require((self.parent < np.arange(count)).all(), "it is not a tree, since it has a cycle")
        require_within("share", self.share, 0, 1)
        shared = np.bincount(self.parent[1:], self.share[1:], minlength=count)[splits]
        require(np.allclose(shared, 1, rtol=0, atol=1e-9), "a node's branch shares do not add up to 1")

    def _audit_routes(self) -> None:
        widths = self._route_widths
        require(not any(self.schema.features[used].open for used in self.used), "a split has no vocabulary")
        require_array("routes", self.routes, np.int64, int(widths.sum()))
        require((self.child_count[self._numeric_split] == 2).all(), "a numeric split needs two children")
        owners = np.repeat(np.arange(len(widths)), widths)
        in_range = (self.routes >= 0) & (self.routes < self.child_count[owners])
        require(in_range.all(), "a route is out of range")
        reached = len(np.unique(self.first_child[owners] + self.routes))
        require(reached == self.child_count[~self._numeric_split].sum(), "no category leads to a branch")

    @cached_property
    def _splits(self) -> Ints:
        """The inner nodes, in the order of their children."""
        splits = np.flatnonzero(self.feature != LEAF)
        return splits[np.argsort(self.first_child[splits], kind="stable")]

    @cached_property
    def parent(self) -> Ints:
        return np.append(-1, np.repeat(self._splits, self.child_count[self._splits]))

    @cached_property
    def _numeric_split(self) -> Mask:
        return np.array([*(feature.numeric for feature in self.schema.features), False])[self.feature]

    @cached_property
    def _route_widths(self) -> Ints:
        return np.array([*(len(feature.values) for feature in self.schema.features), 0])[self.feature]

    @cached_property
    def _route_start(self) -> Ints:
        return np.cumsum(self._route_widths) - self._route_widths

    @cached_property
    def used(self) -> tuple[int, ...]:
        return tuple(np.unique(self.feature[self.feature != LEAF]).tolist())

    @property
    def size(self) -> int:
        return len(self.feature) - len(self._splits)

    def children(self, node: int) -> range:
        first = self.first_child.item(node)
        return range(first, first + self.child_count.item(node))

    def walk(self) -> Iterator[tuple[int, int]]:
        """Every node with its depth, in reading order."""
        pending = [(0, 0)]
        while pending:
            node, depth = pending.pop()
            yield node, depth
            pending += [(child, depth + 1) for child in reversed(self.children(node))]

    @cached_property
    def leaf_ids(self) -> dict[int, str]:
        leaves = (node for node, _ in self.walk() if not self.children(node))
        return {node: f"L{number}" for number, node in enumerate(leaves, start=1)}

    @cached_property
    def leaf_counts(self) -> list[int]:
        """How many leaves lie under each node."""
        counts: list[int] = (self.feature == LEAF).astype(int).tolist()
        for node in range(len(counts) - 1, 0, -1):
            counts[self.parent[node]] += counts[node]
        return counts

    def routes_of(self, node: int) -> Ints:
        return self.routes[self._route_start[node] :][: self._route_widths[node]]

    def branch(self, node: int) -> Condition:
        """The condition on the way from a node's parent to it."""
        parent = self.parent.item(node)
        position, place = self.feature.item(parent), node - self.first_child.item(parent)
        feature = self.schema.features[position]
        if feature.numeric:
            return Condition(position, ">" if place else "<=", (self.threshold.item(parent),))
        return among(position, feature, np.flatnonzero(self.routes_of(parent) == place).tolist())

    def conditions(self, node: int) -> tuple[Condition, ...]:
        """All that is tested between the root and a node, merged."""
        upward = []
        while node:
            upward.append(self.branch(node))
            node = self.parent.item(node)
        return merged(reversed(upward), self.schema)

    @cached_property
    def outcomes(self) -> tuple[NDArray[Any], Mask]:
        """Each node's prediction, and whether its classes tie."""
        return self._predictions_of(self.values)

    def _predictions_of(self, values: Floats) -> tuple[NDArray[Any], Mask]:
        if self.schema.target.numeric:
            return values[:, 0], np.zeros(len(values), dtype=bool)
        return self.schema.target.choose(values)

    def outcome_text(self, prediction: float) -> str:
        classes = self.schema.target.classes
        return quoted(classes[int(prediction)]) if classes else number_text(prediction)

    @cached_property
    def _leaves(self) -> dict[int, Leaf]:
        return {}

    def leaf(self, node: int) -> Leaf:
        """A leaf's fixed description, written once."""
        if node not in self._leaves:
            identifier, conditions = self.leaf_ids[node], self.conditions(node)
            outcome = self.outcome_text(self.outcomes[0][node])
            always = f"{identifier}: always {outcome}"
            reason = rule_text(identifier, conditions, outcome, self.schema) if conditions else always
            self._leaves[node] = Leaf(identifier, conditions, reason)
        return self._leaves[node]

    def work(self, batch: Batch) -> float:
        # Each missing value opens about one feature's part of the tree.
        whole_trees = min(batch.unknown_count() / max(len(self.used), 1), len(batch))
        return PYTHON_STEP * (3 * len(batch) + whole_trees * len(self.feature))

    def evaluate(self, batch: Batch) -> Answers:
        nodes, blends = self._reach(batch.rows)
        predictions, tied = self.outcomes
        values, predictions, tied = self.values.take(nodes, axis=0), predictions[nodes], tied[nodes]
        if blends:
            for row, paths in blends.items():
                leaves, weights = zip(*paths, strict=True)
                values[row] = np.dot(weights, self.values.take(leaves, axis=0))
            blended = list(blends)
            predictions[blended], tied[blended] = self._predictions_of(values[blended])
        probabilities = None if self.schema.target.numeric else values
        return PathAnswers(batch, predictions, probabilities, tied, self, nodes, blends)

    def _reach(self, rows: Floats) -> tuple[Ints, dict[int, Paths]]:
        """Each row's heaviest leaf, and all the paths of the rows that reach several."""
        if len(rows) < SMALL_BATCH:
            nodes, unfinished = np.zeros(len(rows), dtype=np.int64), list(range(len(rows)))
        else:
            nodes = self._descend(rows)
            unfinished = np.flatnonzero(self.feature.take(nodes) != LEAF).tolist()
        blends = {}
        for row in unfinished:
            paths = self._paths(rows[row].tolist(), nodes.item(row))
            nodes[row] = paths[0][0]
            if len(paths) > 1:
                blends[row] = paths
        return nodes, blends

    def _descend(self, rows: Floats) -> Ints:
        """Moves all rows down together, each until its leaf or its first missing value."""
        reached = np.zeros(len(rows), dtype=np.int64)
        moving = np.arange(len(rows) if self.size > 1 else 0)
        nodes = reached[moving]
        while len(moving):
            values = rows[moving, self.feature.take(nodes)]
            if np.count_nonzero(known := np.isfinite(values)) < len(values):
                moving, nodes, values = moving[known], nodes[known], values[known]
            places = (values > self.threshold.take(nodes)).astype(np.int64)
            if len(self.routes):
                categorical = np.flatnonzero(~self._numeric_split[nodes])
                codes = values[categorical].astype(np.int64)
                places[categorical] = self.routes[self._route_start[nodes[categorical]] + codes]
            reached[moving] = nodes = self.first_child.take(nodes) + places
            inner = self.child_count.take(nodes).nonzero()[0]
            moving, nodes = moving.take(inner), nodes.take(inner)
        return reached

    @cached_property
    def _steps(self) -> list[tuple[int, float, int, list[int] | None]]:
        """Per node: its feature, threshold, first child and routes, as plain values for `_paths`."""
        routes = self.routes.tolist()
        runs = zip(self._route_start.tolist(), self._route_widths.tolist(), strict=True)
        tables = [routes[start : start + width] if width else None for start, width in runs]
        columns = self.feature.tolist(), self.threshold.tolist(), self.first_child.tolist()
        return list(zip(*columns, tables, strict=True))

    def _paths(self, values: Sequence[float], start: int) -> Paths:
        steps, paths, pending = self._steps, [], [(start, 1.0)]
        while pending:
            node, weight = pending.pop()
            feature, threshold, first, routes = steps[node]
            while feature != LEAF and (value := values[feature]) < OTHER:  # and so not NaN
                node = first + (routes[int(value)] if routes else value > threshold)
                feature, threshold, first, routes = steps[node]
            if feature == LEAF:
                paths.append((node, weight))
            else:
                shares = ((child, self.share.item(child)) for child in self.children(node))
                pending += [(child, weight * share) for child, share in shares if share]
        return paths if len(paths) == 1 else sorted(paths, key=lambda path: (-path[1], path[0]))


@dataclass(eq=False)
class PathAnswers(Answers):
    tree: Tree
    heaviest: Ints
    blends: dict[int, Paths]

    def reasons(self) -> list[str]:
        leaves = self.heaviest.tolist()
        by_leaf = {leaf: self.tree.leaf(leaf).reason for leaf in set(leaves)}
        reasons = [by_leaf[leaf] for leaf in leaves]
        for row, paths in self.blends.items():
            tested = dict.fromkeys(c.feature for c in self.tree.leaf(paths[0][0]).conditions)
            outcome = self.tree.outcome_text(self.predictions[row])
            reasons[row] = (
                f"With {self._gaps(row, tested)}, {len(paths)} paths blend into {outcome}; "
                f"the heaviest ({paths[0][1]:.0%}) is {reasons[row]}"
            )
        return reasons

    def _gaps(self, row: int, tested: Iterable[int]) -> str:
        names: dict[str, list[str]] = {}
        for position in tested:
            if not math.isfinite(self.batch.rows.item(row, position)):
                state = "unknown" if self.batch.is_unseen(row, position) else "missing"
                names.setdefault(state, []).append(quoted(self.tree.schema.features[position].title))
        return " and ".join(f"{', '.join(own)} {state}" for state, own in names.items())

    def deciders(self) -> list[str]:
        identifiers = self.tree.leaf_ids
        return list(map(identifiers.__getitem__, self.heaviest.tolist()))

    def endpoints(self) -> Ints:
        return self.heaviest

    def explanation(self, row: int) -> Json:
        paths = self.blends.get(row) or [(self.heaviest.item(row), 1.0)]
        kept = len(paths) if len(paths) <= MAX_PATHS else MAX_PATHS - 1
        evidence = [self._path(row, leaf, weight) for leaf, weight in paths[:kept]]
        if paths[kept:]:
            evidence.append(self._remaining_paths(paths[kept:]))
        return {"kind": "path", "paths": evidence}

    def _path(self, row: int, node: int, weight: float) -> Json:
        leaf = self.tree.leaf(node)
        conditions = [condition.evidence(self.batch, row) for condition in leaf.conditions]
        return self._entry(leaf.id, weight, conditions, self.tree.values[node], self.tree.rows.item(node))

    def _remaining_paths(self, paths: Paths) -> Json:
        leaves, weights = [leaf for leaf, _ in paths], [weight for _, weight in paths]
        total = sum(weights)
        values = np.average(self.tree.values[leaves], axis=0, weights=weights if total else None)
        return self._entry("other", total, [], values, float(self.tree.rows[leaves].sum()))

    def _entry(
        self, identifier: str, weight: float, conditions: list[Json], values: Floats, rows: float
    ) -> Json:
        classes = self.tree.schema.target.classes
        entry: Json = {"weight": weight, "conditions": conditions, "id": identifier}
        if classes:
            entry["probabilities"] = dict(zip(classes, values.tolist(), strict=True))
        else:
            entry["value"] = values.item(0)
        entry["rows"] = plain_number(rows)
        return entry
