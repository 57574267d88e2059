"""A sum or an average of many trees, as another library fitted it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from whyso.models.additive.model import (
    AdditiveAnswers,
    AdditiveModel,
    Contributions,
    ExactContributions,
    softmax,
)
from whyso.models.audit import require, require_array, require_field
from whyso.models.ensemble.forest import LEAF, NUMPY_CALL, Forest, row_blocks, sums_by_row
from whyso.models.ensemble.routing import BEYOND, Router, Routing
from whyso.models.ensemble.shapley import TreeShap
from whyso.schema import Batch, Floats, Ints, Json, Mask, warning
from whyso.schema.target import TIE_TOLERANCE

Link: TypeAlias = Literal["softmax", "identity"]

MAX_NODES = 4_000_000
LARGEST_VALUE = 1e9
# For one record: the steps through the trees, the work of its contributions, and their largest array.
_MAX_STEPS = 1_000_000
_MAX_WORK = 1e9
_MAX_ARRAY = 2**23
# Below this many, it is quicker to make every test once than to make them level by level.
_FEW_TESTS = 20_000


@dataclass(frozen=True, eq=False)
class Ensemble(AdditiveModel):
    """Under the softmax link, each tree adds its leaf's value to the bias of one class. Under the identity
    link, leaves hold each class's share, and the probabilities are their average.

    A column is an input of the original's trees, such as one category of a one-hot encoding. Shapley values
    are those of the columns, as in the original's library, and are added up by feature.
    """

    link: Link
    precedence: tuple[int, ...]  # the classes in the original's order, in which they win ties
    bias: Floats  # [class]
    tree_classes: Ints  # [tree]
    tests: Ints  # [node], laid out as `Forest` says
    left_shares: Floats  # [split]
    values: Floats  # [leaf, 1], or [leaf, class] under the identity link
    column_features: Ints  # [column]
    test_columns: Ints  # [test]
    thresholds: Floats  # [test]: numbers over it go right
    null_right: Mask  # [test]
    bands: Floats  # [test, 2] or empty: numbers over the first and up to the second go the other way
    routes: Mask  # for each categorical test in turn, whether each category goes right
    temperature: float = 1.0

    name = "ensemble"
    exact = True

    def __post_init__(self) -> None:
        super().__post_init__()
        require(sorted(self.precedence) == list(range(self._class_count)), "its precedence is incomplete")
        self._audit_tests()
        self._audit_trees()
        steps = self.forest.tree_count * (len(self.forest.levels) + self.values.shape[1])
        affordable = self.tree_shap.work(1) <= _MAX_WORK and self.tree_shap.largest_array <= _MAX_ARRAY
        require(steps <= _MAX_STEPS and affordable, "its trees are too large to explain a record in time")

    def _audit_tests(self) -> None:
        require_array("column_features", self.column_features, np.int64, None)
        require(np.isin(self.column_features, self.features).all(), "a column has no feature")
        require_field(self, "test_columns", 0, len(self.column_features) - 1, None, dtype=np.int64)
        count = len(self.test_columns)
        require_field(self, "thresholds", -BEYOND, BEYOND, count)
        require_array("null_right", self.null_right, np.bool_, count)
        require_field(self, "bands", -BEYOND, BEYOND, count if self.bands.size else 0, 2)
        require(count <= self.tests.size <= MAX_NODES, "it has too many nodes or tests")
        self.router  # noqa: B018 - refuses routes of the wrong length

    def _audit_trees(self) -> None:
        classes, averaged = self._class_count, self.link == "identity"
        require_field(self, "tests", LEAF, len(self.test_columns) - 1, None, dtype=np.int64)
        splits = int(np.count_nonzero(self.tests != LEAF))
        require_field(self, "left_shares", 1e-12, 1 - 1e-12, splits)
        require_field(self, "tree_classes", 0, classes - 1, None, dtype=np.int64)
        require(len(self.tree_classes), "it has no trees")
        require_field(self, "bias", -LARGEST_VALUE, LARGEST_VALUE, classes)
        low, high, width = (0, 1, classes) if averaged else (-LARGEST_VALUE, LARGEST_VALUE, 1)
        require_field(self, "values", low, high, len(self.tests) - splits, width)
        if averaged:
            require(np.abs(self.values.sum(axis=1) - 1).max(initial=0) < 1e-12, "shares do not add up to 1")
            require(self.temperature == 1 and not self.bias.any(), "an average has a bias or a temperature")

    @property
    def _class_count(self) -> int:
        return len(self.schema.target.classes)

    @property
    def size(self) -> int:
        return len(self.values)

    @cached_property
    def column_places(self) -> Ints:
        """[column]: its feature's place in `features`."""
        return self.one_hot.positions.searchsorted(self.column_features)

    @cached_property
    def router(self) -> Router:
        places = self.column_places[self.test_columns]
        return Router(self.one_hot, places, self.thresholds, self.null_right, self.bands, self.routes)

    @cached_property
    def forest(self) -> Forest:
        trees = len(self.tree_classes)
        if self.link == "identity":
            return self._forest_of(
                self.values, np.broadcast_to(range(self._class_count), (trees, self._class_count))
            )
        return self._forest_of(self.values, self.tree_classes[:, None])

    def _forest_of(self, values: Floats, classes: Ints) -> Forest:
        columns = self.test_columns[self.tests[self.tests != LEAF]]
        return Forest(self.tests, columns, self.left_shares, values, classes)

    @cached_property
    def tree_shap(self) -> TreeShap:
        forest = self.forest
        if self.link == "identity":  # The first class gains what the others lose.
            forest = self._forest_of(self.values[:, 1:], forest.classes[:, 1:])
        return TreeShap(forest, self.column_places, self._class_count, len(self.features))

    @property
    def divisor(self) -> int:
        return len(self.tree_classes) if self.link == "identity" else 1

    def scores_of(self, by_tree: Floats) -> Floats:
        """[row, class], from [row, tree, output]."""
        return self.bias + sums_by_row(self.forest.classes, by_tree, self._class_count) / self.divisor

    @cached_property
    def base(self) -> Floats:
        forest = self.forest
        means = forest.upward(np.add, forest.node_values * forest.downward(np.multiply, forest.shares.copy()))
        base: Floats = self.scores_of(means[:, : forest.tree_count].T[None])[0]
        return base

    def probabilities(self, scores: Floats) -> Floats:
        return scores if self.link == "identity" else softmax(scores, self.temperature)

    def contributions(self, values: Floats) -> "_Walk":
        return _Walk(self, values.clip(-self.largest_number, self.largest_number))

    def evaluate(self, batch: Batch) -> "EnsembleAnswers":
        plain = super().evaluate(batch)
        predictions, shares = plain.predictions, plain.probabilities
        assert shares is not None
        if plain.tied.any():
            likeliest = shares[:, self.precedence] >= shares.max(axis=1, keepdims=True) - TIE_TOLERANCE
            predictions = np.array(self.precedence)[likeliest.argmax(axis=1)]
        return EnsembleAnswers(batch, predictions, shares, plain.tied, self, plain.scores, plain.last)

    @property
    def table_bytes(self) -> int:
        return 8 * self.tree_shap.table_cells

    def bare_work(self, batch: Batch) -> float:
        steps = self.forest.tree_count * (6 * len(self.forest.levels) + 2 * self.values.shape[1])
        each = steps + 10 * len(self.features) + 5 * self._class_count
        return float(len(batch) * each + 4 * len(self.forest.levels) * NUMPY_CALL)

    def work(self, batch: Batch) -> float:
        terms = 5 * self._class_count * len(self.features)
        return (
            self.bare_work(batch)
            + self.tree_shap.work(len(batch))
            + len(batch) * (3 * self.router.count + terms)
        )


class _Walk(ExactContributions):
    """The scores come from the leaves that the rows reach. The terms cost far more, so they wait."""

    def __init__(self, model: Ensemble, values: Floats) -> None:
        self._model, self._values = model, values
        forest, count = model.forest, values.shape[1]
        self._only = Routing(model.router, values) if count == 1 else None
        self.scores = np.empty((len(model.bias), count))
        for block in row_blocks(count, forest.classes.size):
            routing = self._routing(block)
            few = routing is self._only and model.router.count < _FEW_TESTS
            reached = forest.reached_values(routing.everywhere.take if few else routing.at, routing.rows)
            self.scores[:, block] = model.scores_of(reached).T

    def _routing(self, block: slice) -> Routing:
        return self._only or Routing(self._model.router, self._values[:, block])

    @cached_property
    def _terms(self) -> Floats:  # type: ignore[override]
        model, count = self._model, self._values.shape[1]
        terms = np.empty((len(model.bias), len(model.features), count))
        for block in row_blocks(count, model.router.count):
            terms[:, :, block] = model.tree_shap.terms(self._routing(block).everywhere).transpose(1, 2, 0)
        if model.link == "identity":
            terms /= model.divisor
            terms[0] = -terms.sum(axis=0)
        return terms

    def part(self, rows: slice) -> Contributions:
        return ExactContributions(self._model.base, self._terms[:, :, rows])


@dataclass(eq=False)
class EnsembleAnswers(AdditiveAnswers):
    model: Ensemble

    def __post_init__(self) -> None:
        self._kept = max(len(self.batch) - 1, 0) // self.model.block_rows, self.last

    def contributions(self, block: slice) -> Contributions:
        """For one of the model's blocks, or a row. The latest block is kept, since the next row is in it."""
        step = self.model.block_rows
        number, first = divmod(block.start, step)
        kept, walk = self._kept
        if kept != number:
            rows = self.batch.rows[number * step : (number + 1) * step]
            walk = self.model.contributions(self.model.one_hot.values(rows))
            self._kept = number, walk
        assert isinstance(walk, _Walk)
        return walk if block.stop - block.start == step else walk.part(slice(first, first + 1))

    def explanation(self, row: int) -> Json:
        link = {"link": "identity"} if self.model.link == "identity" else {}
        return super().explanation(row) | {"method": "tree_shap"} | link

    def warnings(self) -> Iterator[tuple[int, Json]]:
        for row in self.tied.nonzero()[0].tolist():
            yield row, warning("tie", None, "Classes tie; the first in the original model's order wins.")
