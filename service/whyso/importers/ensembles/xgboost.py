"""Reads XGBoost's models, through the JSON form that its documentation specifies."""

import json
import re
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import xgboost
from scipy.special import softmax

from whyso.errors import shown
from whyso.importers.columns import NativeCategories
from whyso.importers.ensembles.fitted import FileClassifier, Fitted, FittedTree, label_of
from whyso.importers.lineage import unsupported
from whyso.importers.thresholds import single_precision
from whyso.schema import Floats, Json

_OBJECTIVES = ("binary:logistic", "reg:logistic", "multi:softprob", "multi:softmax")


class BoosterFile(FileClassifier):
    missing = np.nan

    def __init__(self, booster: Any) -> None:
        self._learner = json.loads(booster.save_config())["learner"]
        outputs = int(self._learner["learner_model_param"]["num_class"])
        super().__init__(booster, booster.feature_names, booster.num_features(), outputs)

    def outputs(self, table: Any) -> Floats:
        # This objective's own output is the class.
        if self._learner["objective"]["name"] == "multi:softmax":
            return np.asarray(softmax(self.predict_margin(table), axis=1))
        return np.asarray(self.booster.inplace_predict(table, (0, _rounds(self.booster))))

    def predict_margin(self, table: Any) -> Floats:
        return np.asarray(self.booster.inplace_predict(table, (0, _rounds(self.booster)), "margin"))


def from_file(content: bytes) -> BoosterFile:
    # Since 3.1 the base score is a list, which earlier releases silently read as another number.
    before_lists = tuple(map(int, xgboost.__version__.split(".")[:2])) < (3, 1)
    if before_lists and re.search(rb"base_score.{2,12}?\[", content, re.DOTALL):
        raise ValueError(f"it needs XGBoost 3.1 or later, and this is {xgboost.__version__}")
    # Other programs write escapes in JSON that XGBoost would leave undecoded.
    if re.match(rb'\{\s*"', content) and b"\\u" in content:
        content = json.dumps(json.loads(content), ensure_ascii=False).encode()
    return BoosterFile(xgboost.Booster(model_file=bytearray(content)))


def _rounds(booster: Any) -> int:
    """After early stopping, a booster still holds the rounds that followed its best."""
    best = booster.attr("best_iteration")
    return int(booster.num_boosted_rounds() if best is None else int(best) + 1)


def read(estimator: Any) -> Fitted:
    if isinstance(estimator, BoosterFile):
        booster, margins = estimator.booster, estimator.predict_margin
    else:
        booster, margins = (
            estimator.get_booster(),
            partial(estimator.predict, output_margin=True),
        )
    learner = json.loads(booster.save_raw("json"))["learner"]
    _check(learner)
    boosted, outputs = learner["gradient_booster"], int(learner["learner_model_param"]["num_class"])
    model = boosted.get("gbtree", boosted)["model"]
    weights = boosted.get("weight_drop") or [1.0] * len(model["trees"])  # DART weighs its trees.
    trees = [
        _tree(tree, weight, label_of(output, outputs))
        for tree, weight, output in zip(model["trees"], weights, model["tree_info"], strict=True)
    ][: model["iteration_indptr"][_rounds(booster)]]
    return Fitted(
        trees,
        single_precision,
        margins,
        native=_native(learner, model, trees),
        listed_go_left=False,
        blank=float(np.float32(estimator.missing)),
        sparse_is_null=True,
    )


def _check(learner: Json) -> None:
    if (objective := learner["objective"]["name"]) not in _OBJECTIVES:
        raise unsupported(f"XGBoost's objective {shown(objective)}", f"it imports {', '.join(_OBJECTIVES)}")
    if learner["gradient_booster"]["name"] == "gblinear":
        raise unsupported("XGBoost's booster gblinear", "it imports gbtree and dart")
    if int(learner["learner_model_param"].get("num_target", 1)) > 1:
        raise unsupported("an XGBoost model with several targets")


def _tree(tree: Json, weight: float, label: int) -> FittedTree:
    if int(tree["tree_param"].get("size_leaf_vector", 1)) > 1:
        raise unsupported("XGBoost's multi_output_tree", "use multi_strategy='one_output_per_tree'")
    conditions = np.array(tree["split_conditions"], dtype=np.float32)  # At a leaf, this is its value.
    spans = zip(tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"], strict=True)
    return FittedTree(
        np.array(tree["left_children"]),
        np.array(tree["right_children"]),
        np.array(tree["split_indices"]),
        np.nextafter(conditions, np.float32(-np.inf)).astype(np.float64),  # Left is strictly below.
        np.array(tree["default_left"], dtype=bool),
        np.array(tree["sum_hessian"], dtype=np.float64),
        conditions.astype(np.float64)[:, None] * weight,
        {node: tree["categories"][start : start + size] for node, start, size in spans},
        label=label,
    )


def _native(learner: Json, model: Json, trees: list[FittedTree]) -> NativeCategories:
    """Since 3.1, a model that was fitted to a data frame holds its categories. Others know only codes."""
    columns = [column for column, kind in enumerate(learner["feature_types"]) if kind == "c"]
    if stored := model.get("cats", {}).get("enc"):
        names = learner["feature_names"]
        return NativeCategories({own: _categories(stored[own], names[own]) for own in columns}, typed=True)
    counts = dict.fromkeys(columns, 1)
    for tree in trees:
        for node, codes in tree.listed.items():
            counts[tree.column.item(node)] = max(
                counts.get(tree.column.item(node), 1), max(codes, default=0) + 1
            )
    return NativeCategories({column: list(range(count)) for column, count in counts.items()})


def _categories(stored: Json, name: str) -> list[Any]:
    if "offsets" not in stored:
        return list(stored["values"])
    if not all(0 <= byte < 128 for byte in stored["values"]):
        remedy = (
            "XGBoost stores such text cut short, so encode the column with OrdinalEncoder or OneHotEncoder"
        )
        raise unsupported(f"the categories of {shown(name)}, which are not all ASCII", remedy)
    text = bytes(stored["values"]).decode()
    return [text[start:stop] for start, stop in pairwise(stored["offsets"])]
