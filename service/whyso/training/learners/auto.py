"""The best small model for this table: rule lists of several lengths and trees compete on held-out rows.

>>> import pandas as pd
>>> from whyso import Classifier
>>> table = pd.DataFrame({"age": range(10, 70)})
>>> classifier = Classifier().fit(table, table.age.between(20, 39).map({True: "yes", False: "no"}))
>>> classifier.explain(pd.DataFrame({"age": [30]}))[0]["reason"]
'R1: IF 19.5 < age <= 39.5 THEN yes'
"""

import math
from functools import partial
from itertools import islice

import numpy as np

from whyso.evaluation.folds import held_out
from whyso.execution.parallel import run_all
from whyso.models.base import Model
from whyso.schema import Ints, Mask
from whyso.tables.datasets.dataset import Dataset
from whyso.training import options as common
from whyso.training.learners import c45, cart
from whyso.training.rule_search.lists import MAX_ROWS, search_rule_lists
from whyso.training.rules.training_rows import cost_weighted

# The lists' penalties, as multiples of the default one. Lists come first among the candidates.
_PENALTIES = (12, 3.5, 1, 0.4)
_DEFAULT = _PENALTIES.index(1)
_TREES = (
    partial(c45.learn, options=c45.Options()),
    partial(c45.learn, options=c45.Options(confidence=0.02)),
    partial(cart.learn, options=cart.Options()),
)

_FOLDS = 5
_ENOUGH_HELD_OUT = 5000
# Cross-validation is noisy: a lead over the default list counts only past this many standard errors.
_STANDARD_ERRORS = 1.5
# The accuracy that one more rule or leaf must add.
_SIZE_PENALTY = 0.0003
_READABLE_SIZE = 50


class Options(common.Options, frozen=True, kw_only=True):
    max_size: common.Count | None = None


def learn(data: Dataset, options: Options, seed: int) -> Model:
    max_size = options.max_size or max(_READABLE_SIZE, 2 * data.class_count)
    ranking = _ranking(data, max_size, seed).tolist() if len(data) >= _FOLDS else [_DEFAULT]
    fitted = (_fit(data, candidate, max_size, seed) for candidate in ranking)
    return next(model for model in fitted if model.size <= max_size)


def _ranking(data: Dataset, max_size: int, seed: int) -> Ints:
    folds = list(islice(held_out(data, _FOLDS, seed), math.ceil(_FOLDS * _ENOUGH_HELD_OUT / len(data))))
    trials = run_all(_try_all, [(data, held, max_size, seed) for held in folds], "Choosing a model")
    costs = cost_weighted(data).weights
    weights = np.concatenate([costs[held] for held in folds])
    right = np.hstack([right for right, _ in trials]) * (weights / weights.mean())
    sizes = np.mean([sizes for _, sizes in trials], axis=0)
    leads = right - right[_DEFAULT]
    lower_bounds = leads.mean(axis=1) - _STANDARD_ERRORS * leads.std(axis=1) / math.sqrt(len(weights))
    return np.argsort(_SIZE_PENALTY * sizes - lower_bounds, kind="stable")


def _try_all(data: Dataset, held: Mask, max_size: int, seed: int) -> tuple[Mask, Ints]:
    """Which held-out rows each candidate gets right, and its size."""
    training, testing = data.subset(~held), data.subset(held)
    models: list[Model] = [*search_rule_lists(training, _penalties(data), max_size, seed)]
    models += [learn_tree(training, seed=seed) for learn_tree in _TREES]
    right = [model.predict(testing.rows) == testing.labels for model in models]
    return np.array(right), np.array([model.size for model in models])


def _fit(data: Dataset, candidate: int, max_size: int, seed: int) -> Model:
    if candidate >= len(_PENALTIES):
        return _TREES[candidate - len(_PENALTIES)](data, seed=seed)
    return next(islice(search_rule_lists(data, _penalties(data), max_size, seed), candidate, None))


def _penalties(data: Dataset) -> list[float]:
    """The constant part guards against noise, and the rest against length, which grows with the table."""
    return [multiple * (0.08 + min(len(data), MAX_ROWS) / 30_000) for multiple in _PENALTIES]
