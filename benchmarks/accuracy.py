"""Accuracy and size on fixed folds: python -m benchmarks.accuracy DATA c45 svm:kernel=linear ..."""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.datasets import read_folds, read_set, small_sets
from whyso import Classifier


def measure(folder: Path, name: str, learner: str, seed: int) -> dict[str, float]:
    """Accuracy pooled over the folds, and the means of size and of CPU seconds per fit."""
    algorithm, _, settings = learner.partition(":")
    options = dict(setting.split("=") for setting in settings.split(",") if setting)
    features, labels = read_set(folder, name)
    folds = read_folds(folder, name)
    right, sizes, seconds = 0, [], []
    for fold in np.unique(folds):
        held = folds == fold
        started = time.process_time()
        classifier = Classifier(algorithm, options, seed).fit(features[~held], labels[~held])
        seconds.append(time.process_time() - started)
        right += (classifier.predict(features[held]) == labels[held].to_numpy()).sum()
        sizes.append(classifier.model_.size)
    return {
        "accuracy": 100 * right / len(labels),
        "size": float(np.mean(sizes)),
        "seconds": float(np.mean(seconds)),
    }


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
        print(f"{learner}\n{table.round(3)}\n", flush=True)


if __name__ == "__main__":
    main()
