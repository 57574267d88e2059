"""ID3: splits by information gain, with a branch for each value, and does not prune.

Quinlan, "Induction of Decision Trees", 1986.

>>> import pandas as pd
>>> from whyso import Classifier
>>> table = pd.DataFrame({"sky": ["sun", "sun", "rain", "rain"], "wind": ["weak", "strong"] * 2})
>>> classifier = Classifier("id3").fit(table, ["yes", "yes", "yes", "no"])
>>> classifier.predict(table).tolist(), classifier.model_.size
(['yes', 'yes', 'yes', 'no'], 3)
"""

import numpy as np

from whyso.errors import InvalidInput, shown
from whyso.models.tree.model import Tree
from whyso.tables.datasets.dataset import Dataset
from whyso.training.trees.builder import TreeOptions, build
from whyso.training.trees.criteria import GAIN

Options = TreeOptions


def learn(data: Dataset, options: Options, seed: int) -> Tree:
    for feature, column in zip(data.schema.features, data.columns, strict=True):
        if feature.numeric and not np.isnan(column).all():
            raise InvalidInput(
                f"id3 takes only categorical columns, and {shown(feature.name)} is numeric; "
                "use the algorithm c45, or name the column with --nominal."
            )
    return build(data, options, seed, criterion=GAIN, by_value=True, by_subset=False)
