"""C4.5: splits by gain ratio, and prunes wherever that does not raise the pessimistic error.

Quinlan, "C4.5: Programs for Machine Learning", 1993; "Improved Use of Continuous Attributes in C4.5", 1996.

>>> import pandas as pd
>>> from whyso import Classifier
>>> table = pd.DataFrame({"age": range(10, 70)})
>>> classifier = Classifier("c45").fit(table, table.age.between(20, 39).map({True: "yes", False: "no"}))
>>> classifier.predict(pd.DataFrame({"age": [12, 30, 60]})).tolist(), classifier.model_.size
(['no', 'yes', 'no'], 3)
"""

from typing import Literal

from whyso.models.tree.model import Tree
from whyso.tables.datasets.dataset import Dataset
from whyso.training.options import Positive
from whyso.training.trees.builder import Pruning, TreeOptions, build
from whyso.training.trees.criteria import GAIN, GAIN_RATIO


class Options(TreeOptions, frozen=True, kw_only=True):
    prune: Pruning = "pessimistic"
    min_leaf: Positive = 2.0
    criterion: Literal["gain-ratio", "gain"] = "gain-ratio"
    subsets: bool = True


def learn(data: Dataset, options: Options, seed: int) -> Tree:
    criterion = GAIN if options.criterion == "gain" else GAIN_RATIO
    return build(data, options, seed, criterion=criterion, by_value=True, by_subset=options.subsets)
