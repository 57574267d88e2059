"""Reads LightGBM's models, through `dump_model`, which stops at the best iteration."""

import logging
import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import lightgbm
import numpy as np

from whyso.errors import shown
from whyso.importers.columns import NativeCategories
from whyso.importers.ensembles.fitted import FileClassifier, Fitted, FittedTree, label_of
from whyso.importers.lineage import unsupported
from whyso.schema import Floats, Json

_OBJECTIVES = ("binary", "multiclass", "cross_entropy")
# LightGBM reads anything this near to zero as zero.
_ZERO = float(np.float32(1e-35))

# It would print to standard output, in the midst of --json.
lightgbm.register_logger(logging.getLogger("lightgbm"))


class BoosterFile(FileClassifier):
    def __init__(self, booster: Any) -> None:
        names = booster.feature_name()
        named = names != [f"Column_{position}" for position in range(len(names))]
        super().__init__(booster, names if named else None, len(names), booster.num_model_per_iteration())

    def outputs(self, table: Any) -> Floats:
        return np.asarray(self.booster.predict(table))


def from_file(content: bytes) -> BoosterFile:
    text = re.sub(r" *\r\n?| +\n", "\n", content.decode())
    if "\nend of trees" not in text or ("\nparameters:" in text) != ("\nend of parameters" in text):
        raise ValueError("it is cut short")
    # With the trees' sizes, LightGBM reads them in threads, where any fault aborts the process.
    return BoosterFile(lightgbm.Booster(model_str=re.sub(r"(?m)^tree_sizes=.*\n", "", text)))


def read(estimator: Any) -> Fitted:
    booster = estimator.booster if isinstance(estimator, BoosterFile) else estimator.booster_
    dump = booster.dump_model()
    objective, *settings = dump.get("objective", "custom").split()
    if objective not in _OBJECTIVES:
        raise unsupported(f"LightGBM's objective {shown(objective)}", f"it imports {', '.join(_OBJECTIVES)}")
    native, outputs = _native(booster, dump), dump["num_tree_per_iteration"]
    places = (
        {} if native.typed else {c: {v: p for p, v in enumerate(own)} for c, own in native.values.items()}
    )
    trees = [
        _tree(tree["tree_structure"], places, label_of(number % outputs, outputs))
        for number, tree in enumerate(dump["tree_info"])
    ]
    slope = float(dict(setting.split(":") for setting in settings).get("sigmoid", 1))
    temperature = (len(trees) // outputs if dump["average_output"] else 1) / slope
    return Fitted(trees, _rounded, partial(booster.predict, raw_score=True), temperature, native, blank=0.0)


def _rounded(inputs: Floats) -> Floats:
    return np.where(np.abs(inputs) <= _ZERO, 0, inputs)


def _tree(root: Json, places: Mapping[int, Mapping[int, int]], label: int) -> FittedTree:
    nodes, left, listed = [root], [], {}
    for number, node in enumerate(nodes):
        if "leaf_coeff" in node:
            raise unsupported("LightGBM's linear_tree", "its leaves are not constants")
        left.append(len(nodes) if "left_child" in node else -1)
        nodes += [node[child] for child in ("left_child", "right_child") if child in node]
        if node.get("decision_type") == "==":
            codes, own = map(int, node["threshold"].split("||")), places.get(node["split_feature"])
            listed[number] = [own[code] if own else code for code in codes]
    limits = np.array(
        [0 if at in listed else node.get("threshold", 0) for at, node in enumerate(nodes)], float
    )
    # A split that saw no nulls reads one as zero, and a categorical one sends it right.
    missing = np.array([node.get("missing_type", "") for node in nodes])
    null_left = np.where(missing == "None", limits >= 0, [node.get("default_left", False) for node in nodes])
    null_left[list(listed)] = False
    return FittedTree(
        np.array(left),
        np.array(left) + 1,
        np.array([node.get("split_feature", 0) for node in nodes]),
        limits,
        null_left,
        np.array([node.get("internal_count", node.get("leaf_count", 0)) for node in nodes], float),
        np.array([[node.get("leaf_value", 0)] for node in nodes], float),
        listed,
        missing == "Zero",
        label,
    )


def _native(booster: Any, dump: Json) -> NativeCategories:
    """A model lists the categories of a data frame's columns, but not which columns those were."""
    infos = [dump["feature_infos"].get(name, {}).get("values", []) for name in dump["feature_names"]]
    codes = {column: sorted(code for code in own if code >= 0) for column, own in enumerate(infos) if own}
    if not (categories := dump["pandas_categorical"]):
        return NativeCategories(codes)
    declared = re.search(r"^\[categorical_feature: ([\d,]*)\]", booster.model_to_string(), re.MULTILINE)
    columns = sorted({*codes, *map(int, re.findall(r"\d+", declared[1] if declared else ""))})
    if len(columns) != len(categories):
        raise unsupported(
            "a LightGBM model whose categorical features are not just its columns of dtype category",
            "give them all that dtype, unordered, and give it to no other column",
        )
    return NativeCategories(dict(zip(columns, categories, strict=True)), typed=True)
