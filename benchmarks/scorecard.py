"""`scorecard` beside optbinning and EBM, on the same folds in one run: python -m benchmarks.scorecard DATA

It needs `pip install optbinning interpret-core`. Times are CPU seconds on one core. EBM has its defaults but
no pairs, which is slow, so it fits only the first fold of each table unless --ebm-folds says otherwise.
"""

import argparse
import resource
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks.datasets import catalogue, read_folds, read_set
from whyso import Classifier

# Each fits a table, and returns a model with `predict_proba` and its size.
Fit = Callable[[pd.DataFrame, Any], tuple[Any, int]]


def ours(algorithm: str) -> Fit:
    def fit(features: pd.DataFrame, bad: Any) -> tuple[Any, int]:
        model = Classifier(algorithm).fit(features, bad)
        return model, model.model_.size

    return fit


def optbinning(features: pd.DataFrame, bad: Any) -> tuple[Any, int]:
    from optbinning import BinningProcess, Scorecard

    categorical = list(features.select_dtypes("category"))
    binning = BinningProcess(
        list(features), categorical_variables=categorical, selection_criteria={"iv": {"min": 0.02}}
    )
    model = Scorecard(binning, LogisticRegression(max_iter=1000)).fit(features, bad)
    return model, int((model.table("detailed")["Count"] > 0).sum())


def ebm(features: pd.DataFrame, bad: Any) -> tuple[Any, int]:
    from interpret.glassbox import ExplainableBoostingClassifier

    model = ExplainableBoostingClassifier(interactions=0, n_jobs=1).fit(features, bad)
    return model, sum(len(scores) - 2 for scores in model.term_scores_)


FITS = {"scorecard": ours("scorecard"), "logistic": ours("logistic"), "optbinning": optbinning, "ebm": ebm}


def measure(folder: Path, name: str, ebm_folds: int) -> list[dict[str, Any]]:
    """The learners take turns on each fold, which gives them the same machine."""
    features, labels = read_set(folder, name)
    bad, folds = (
        (labels.astype(str) == catalogue(folder)[name]["positive"]).to_numpy(int),
        read_folds(folder, name),
    )
    lines = []
    for fold in np.unique(folds):
        held = folds == fold
        for learner, fit in FITS.items():
            if learner == "ebm" and fold >= ebm_folds:
                continue
            started = time.process_time()
            model, size = fit(features[~held], bad[~held])
            seconds = time.process_time() - started
            risks = model.predict_proba(features[held])[:, 1]
            scores = {"auc": roc_auc_score(bad[held], risks), "log loss": log_loss(bad[held], risks)}
            lines.append(
                {"table": name, "fold": fold, "learner": learner, **scores, "size": size, "seconds": seconds}
            )
    return lines


def at_scale(rows: int = 500_000, columns: int = 50) -> tuple[float, float]:
    """The seconds to fit a made-up table with a rare class, and the whole process's peak megabytes."""
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    bad = rng.random(rows) < expit(-4 + features.iloc[:, :10] @ np.linspace(0.8, 0.1, 10))
    started = time.process_time()
    Classifier("scorecard").fit(features, bad)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.process_time() - started, peak / 1e6


def report(results: pd.DataFrame) -> None:
    by_table = results.drop(columns="fold").groupby(["learner", "table"]).mean()
    print(f"{by_table.round(4).to_string()}\n\n{by_table.groupby('learner').mean().round(4)}\n")
    wide = results.pivot(index=["table", "fold"], columns="learner")
    for peer in [name for name in ("optbinning", "ebm") if name in wide["seconds"]]:
        both = wide[wide["seconds", peer].notna()].groupby("table").mean()
        own, other = (both.xs(name, axis=1, level="learner") for name in ("scorecard", peer))
        ratios, gaps = other.seconds / own.seconds, (own - other).mean()
        print(
            f"On the folds that {peer} fitted: AUC {gaps.auc:+.4f}, log loss {gaps['log loss']:+.4f}, "
            f"{other.seconds.sum() / own.seconds.sum():.1f} times as fast "
            f"({ratios.min():.1f} to {ratios.max():.1f} by table)"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="a folder of tables whose datasets.json gives each `positive`"
    )
    parser.add_argument("--sets", nargs="+", help="default: all")
    parser.add_argument("--ebm-folds", type=int, default=1)
    arguments = parser.parse_args()
    # First, since a child process inherits its parent's peak.
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        seconds, megabytes = process.submit(at_scale).result()
    print(f"500,000 rows of 50 columns: {seconds:.1f} s, peak {megabytes:,.0f} MB\n", flush=True)
    warnings.simplefilter("ignore")
    warm_up = pd.DataFrame({"x": np.arange(200.0)}), (np.arange(200) % 7 < np.arange(200) / 60).astype(int)
    names = arguments.sets or list(catalogue(arguments.data))
    with threadpool_limits(1):
        for fit in FITS.values():
            fit(*warm_up)
        results = pd.DataFrame(
            line for name in names for line in measure(arguments.data, name, arguments.ebm_folds)
        )
    report(results)


if __name__ == "__main__":
    main()
