"""What a wrong prediction costs."""

import numpy as np

from whyso.schema import Floats, Target


def class_costs(target: Target) -> Floats:
    """Per class, the cost of misclassifying a row: 1 on average, and such that the threshold is optimal."""
    if target.threshold is None:
        return np.ones(len(target.classes))
    costs = np.where(np.array(target.classes) == target.positive, 1 - target.threshold, target.threshold)
    return costs / float(costs @ target.priors)
