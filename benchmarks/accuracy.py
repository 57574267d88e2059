"""Scores and size on fixed folds: python -m benchmarks.accuracy DATA c45 svm:kernel=linear ..."""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score

from benchmarks.datasets import read_folds, read_set, small_sets
from whyso import Classifier
from whyso.models.base import Model
from whyso.models.rules.model import RuleList
from whyso.models.tree.model import Tree


def measure(folder: Path, name: str, learner: str, seed: int) -> dict[str, float]:
    """Accuracy pooled over the folds, and the means of the other figures. Seconds are a fit's CPU time."""
    algorithm, _, settings = learner.partition(":")
    options = dict(setting.split("=") for setting in settings.split(",") if setting)
    features, labels = read_set(folder, name)
    folds = read_folds(folder, name)
    right, lines = 0, []
    for fold in np.unique(folds):
        held = folds == fold
        started = time.process_time()
        classifier = Classifier(algorithm, options, seed).fit(features[~held], labels[~held])
        seconds = time.process_time() - started
        right += (classifier.predict(features[held]) == labels[held].to_numpy()).sum()
        model = classifier.model_.fitted
        lines.append(
            ranking(classifier, features[held], labels[held])
            | {"size": model.size, "conditions": conditions(model), "seconds": seconds}
        )
    return {"accuracy": 100 * right / len(labels), **pd.DataFrame(lines).mean()}


def ranking(classifier: Classifier, features: pd.DataFrame, labels: pd.Series) -> dict[str, float]:
    if len(classifier.classes_) != 2:
        return {}
    second, risks = labels == classifier.classes_[1], classifier.predict_proba(features)[:, 1]
    return {"auc": roc_auc_score(second, risks), "log loss": log_loss(second, risks)}


def conditions(model: Model) -> float:
    """An interval counts as two. A tree's are its splits."""
    if isinstance(model, RuleList):
        return sum(len(rule.conditions) for rule in model.rules)
    return len(model.feature) - model.size if isinstance(model, Tree) else np.nan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("learners", nargs="+", metavar="ALGORITHM[:KEY=VALUE,...]")
    parser.add_argument("--sets", nargs="+", help="default: all the small sets")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "Categories not seen in training")
    names = arguments.sets or small_sets(arguments.data)
    for learner in arguments.learners:
        table = pd.DataFrame(
            [measure(arguments.data, name, learner, arguments.seed) for name in names], names
        )
        table.loc["mean"] = table.mean()
        print(f"{learner}\n{table.round(4)}\n", flush=True)


if __name__ == "__main__":
    main()
