"""Reads scikit-learn's forests and its two kinds of gradient boosting."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier

from whyso.importers.columns import NativeCategories
from whyso.importers.ensembles.fitted import Fitted, FittedTree, label_of
from whyso.importers.lineage import unsupported
from whyso.importers.thresholds import single_precision
from whyso.private_apis.scikit_learn import boosted_categories, boosting_rounds
from whyso.schema import Floats


def read_forest(estimator: Any) -> Fitted:
    trees = (member.tree_ for member in estimator.estimators_)
    return Fitted([_tree(own, own.value[:, 0] / own.value.sum(axis=2)) for own in trees], single_precision)


def read_boosting(estimator: Any) -> Fitted:
    if estimator.init_ != "zero" and type(estimator.init_) is not DummyClassifier:
        raise unsupported(f"a GradientBoostingClassifier that starts from a {type(estimator.init_).__name__}")
    trees = [
        _tree(
            member.tree_, member.tree_.value[:, 0] * estimator.learning_rate, label_of(output, len(members))
        )
        for members in estimator.estimators_
        for output, member in enumerate(members)
    ]
    temperature = 0.5 if estimator.loss == "exponential" else 1.0
    return Fitted(trees, single_precision, estimator.decision_function, temperature)


def _tree(tree: Any, values: Floats, label: int = 0) -> FittedTree:
    children, null_left = (tree.children_left, tree.children_right), tree.missing_go_to_left > 0
    cover = tree.weighted_n_node_samples
    return FittedTree(*children, tree.feature, tree.threshold, null_left, cover, values, label=label)


def read_histogram_boosting(estimator: Any) -> Fitted:
    flags = estimator.is_categorical_
    columns = np.arange(estimator.n_features_in_) if flags is None else np.argsort(~flags, kind="stable")
    categories = (own[~pd.isna(own)].tolist() for own in boosted_categories(estimator))
    trees = [
        FittedTree(
            np.where(nodes["is_leaf"], -1, nodes["left"].astype(np.int64)),
            nodes["right"].astype(np.int64),
            columns[nodes["feature_idx"]],
            nodes["num_threshold"],
            nodes["missing_go_to_left"] > 0,
            nodes["count"].astype(np.float64),
            nodes["value"][:, None],
            {
                node: np.flatnonzero(
                    bitsets[nodes["bitset_idx"][node], :, None] >> np.arange(32) & 1
                ).tolist()
                for node in np.flatnonzero(nodes["is_categorical"] > nodes["is_leaf"]).tolist()
            },
            label=label_of(output, len(members)),
        )
        for members in boosting_rounds(estimator)
        for output, (nodes, bitsets) in enumerate(members)
    ]
    native = NativeCategories(dict(zip(columns.tolist(), categories, strict=False)))
    return Fitted(trees, np.asarray, estimator.decision_function, native=native, unknown_is_null=True)
