"""Milliseconds per record for minimal reasons and counterfactuals: python -m benchmarks.why_not DATA"""

import argparse
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.datasets import read_folds, read_set
from whyso import Classifier, WhysoError
from whyso.inference.predictor import Predictor

TARGET_MILLISECONDS = 5
LEARNERS = ["c45", "cart", "ripper", "c45rules", "cn2", "cn2:ordered=false", "naive-bayes", "knn", "svm"]


def measure(model: Predictor, records: list[dict[str, Any]], question: str) -> dict[str, float]:
    """One record a call, in CPU time, which includes validating and explaining it."""
    asked: dict[str, Any] = {question: True}
    times, results = [], []
    for record in records:
        started = time.process_time()
        results += model.explain([record], unseen="missing", **asked)
        times.append(1000 * (time.process_time() - started))
    if question == "minimal":
        found = [result["minimal_reason"] for result in results]
        proved = [reason is not None for reason in found]
    else:
        found = [result["counterfactual"]["changes"] for result in results]
        proved = [result["counterfactual"]["optimal"] for result in results]
    return {
        "model size": model.size,
        "mean ms": float(np.mean(times)),
        "p99 ms": float(np.percentile(times, 99)),
        "mean / target": float(np.mean(times)) / TARGET_MILLISECONDS,
        "found %": 100 * float(np.mean([answer is not None for answer in found])),
        "proved %": 100 * float(np.mean(proved)),
        "length": float(np.mean([len(answer) for answer in found if answer is not None] or [np.nan])),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("learners", nargs="*", default=LEARNERS, metavar="ALGORITHM[:KEY=VALUE,...]")
    parser.add_argument("--set", default="credit-g")
    arguments = parser.parse_args()
    features, labels = read_set(arguments.data, arguments.set)
    folds = read_folds(arguments.data, arguments.set)
    held = folds == folds.min()
    asked = features[held].head(500).astype(object)
    records: list[Any] = asked.where(asked.notna(), None).to_dict("records")
    figures = {}
    for learner in arguments.learners:
        algorithm, _, settings = learner.partition(":")
        options = dict(setting.split("=") for setting in settings.split(",") if setting)
        model = Classifier(algorithm, options).fit(features[~held], labels[~held]).model_
        figures[learner, "counterfactual"] = measure(model, records, "counterfactual")
        with suppress(WhysoError):  # Only trees and ordered rules have minimal reasons.
            figures[learner, "minimal"] = measure(model, records, "minimal")
    print(f"{arguments.set}, {len(records)} held-out records; the target is for trees and rules.")
    print(pd.DataFrame(figures).T.round(2).to_string())


if __name__ == "__main__":
    main()
