"""CART for a numeric target: splits in two by squared error, and each leaf predicts its mean.

Breiman, Friedman, Olshen and Stone, "Classification and Regression Trees", 1984, chapter 8.
"""

from whyso.errors import InvalidInput
from whyso.models.tree.model import Tree
from whyso.tables.datasets.dataset import Dataset
from whyso.training.trees.builder import Pruning, TreeOptions, build
from whyso.training.trees.criteria import SQUARED_ERROR


class Options(TreeOptions, frozen=True, kw_only=True):
    prune: Pruning = "cost-complexity"

    def __post_init__(self) -> None:
        if self.prune == "pessimistic":
            raise InvalidInput("prune=pessimistic needs classes; use cost-complexity or reduced-error.")
        if self.error_tolerance:
            raise InvalidInput("error_tolerance needs classes; use min_gain or complexity.")


def learn(data: Dataset, options: Options, seed: int) -> Tree:
    return build(data, options, seed, criterion=SQUARED_ERROR, by_value=False, by_subset=True)
