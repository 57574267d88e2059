"""Small models built without a learner, for tests of what is done with a model."""

import numpy as np

from tests.support.tables import dataset, textbook
from whyso.models.conditions import Condition
from whyso.models.tree.model import LEAF, Tree
from whyso.training.rules.statistics import ordered_list


def tax_tree():
    """refund = Yes: No. Otherwise Married: No. Otherwise income <= 80: No, else Yes."""
    schema = dataset(textbook("tax")).schema
    counts = np.array([[7, 3], [4, 3], [3, 0], [1, 3], [3, 0], [1, 0], [0, 3]], dtype=float)
    return Tree(
        schema,
        feature=np.array([0, 1, LEAF, 2, LEAF, LEAF, LEAF]),
        threshold=np.array([0, 0, 0, 80.0, 0, 0, 0]),
        first_child=np.array([1, 3, 0, 5, 0, 0, 0]),
        child_count=np.array([2, 2, 0, 2, 0, 0, 0]),
        routes=np.array([0, 1, 0, 1, 0]),
        share=np.array([1, 0.7, 0.3, 4 / 7, 3 / 7, 0.25, 0.75]),
        rows=counts.sum(axis=1),
        values=schema.target.smooth(counts),
    )


def tax_rules():
    """Married: No. Then refund = No AND income > 80: Yes. Else No."""
    bodies = [[Condition(1, "=", (1,))], [Condition(0, "=", (0,)), Condition(2, ">", (80,))]]
    return ordered_list(bodies, dataset(textbook("tax")))
