"""CART: splits in two, and prunes by cost-complexity to the size that cross-validates best.

Breiman, Friedman, Olshen and Stone, "Classification and Regression Trees", 1984.

>>> import pandas as pd
>>> from whyso import Classifier
>>> table = pd.DataFrame({"day": ["Mon", "Tue", "Sat", "Sun"] * 10})
>>> classifier = Classifier("cart").fit(table, ["work", "work", "rest", "rest"] * 10)
>>> classifier.predict(table[:4]).tolist(), classifier.model_.size
(['work', 'work', 'rest', 'rest'], 2)
"""

from typing import Literal

from whyso.models.tree.model import Tree
from whyso.tables.datasets.dataset import Dataset
from whyso.training.options import Positive
from whyso.training.trees.builder import Pruning, TreeOptions, build
from whyso.training.trees.criteria import GINI, TWOING


class Options(TreeOptions, frozen=True, kw_only=True):
    prune: Pruning = "cost-complexity"
    min_leaf: Positive = 2.0
    criterion: Literal["gini", "twoing"] = "gini"


def learn(data: Dataset, options: Options, seed: int) -> Tree:
    criterion = TWOING if options.criterion == "twoing" else GINI
    return build(data, options, seed, criterion=criterion, by_value=False, by_subset=True)
