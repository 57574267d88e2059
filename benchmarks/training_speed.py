"""CPU seconds to fit, beside the peers: python -m benchmarks.training_speed DATA --weka JARS --rscript PATH

Each figure is the least of several fits on one core. Ours start from a DataFrame, and scikit-learn's from a
matrix that is already one-hot.
"""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from unittest import mock

import arff
import joblib
import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from benchmarks.datasets import LABEL, catalogue, read_set
from whyso import Classifier

PEERS = Path(__file__).parent / "peers"
REPEATS = 5
SLOW_REPEATS = 2


def seconds(fit: Callable[[], Any]) -> float:
    started = time.process_time()
    with joblib.parallel_config(backend="sequential"):
        fit()
    return time.process_time() - started


def ours(algorithm: str, folder: Path, name: str, repeats: int = REPEATS, share: float = 1) -> float:
    """A `share` below 1 samples the rows, and one above 1 repeats them."""
    features, labels = read_set(folder, name)
    if share != 1:
        rows = np.random.default_rng(0).permutation(round(len(labels) * max(share, 1))) % len(labels)
        rows = rows[: round(len(labels) * share)]
        features, labels = features.iloc[rows], labels.iloc[rows]
    return min(seconds(lambda: Classifier(algorithm).fit(features, labels)) for _ in range(repeats))


def in_turn_with_scikit_learn(folder: Path) -> tuple[float, float]:
    """Seconds for c45 and for scikit-learn's tree. Taking turns gives both the same machine."""
    features, labels = read_set(folder, "adult")
    matrix, codes = pd.get_dummies(features).to_numpy(np.float32), labels.cat.codes
    fits = (
        lambda: Classifier("c45").fit(features, labels),
        lambda: DecisionTreeClassifier().fit(matrix, codes),
    )
    c45, peer = np.min([[seconds(fit) for fit in fits] for _ in range(2 * REPEATS)], axis=0)
    return c45, peer


def weka(jars: Path, folder: Path, classifier: str, repeats: int) -> float:
    table = pd.concat(read_set(folder, "adult"), axis=1)
    attributes = [
        (name, list(column.cat.categories) if column.dtype == "category" else "NUMERIC")
        for name, column in table.items()
    ]
    rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "adult.arff")
        file.write_text(arff.dumps({"relation": "adult", "attributes": attributes, "data": rows}), "utf-8")
        java = ["java", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", jars / "*"]
        program = [PEERS / "WekaFit.java", file, f"weka.classifiers.{classifier}", repeats]
        return least_printed([*java, *program], WEKA_HOME=scratch)


def c50(rscript: Path, folder: Path) -> float:
    nominal = [*catalogue(folder)["adult"]["nominal"], LABEL]
    return least_printed([rscript, PEERS / "c50_fit.R", folder / "adult.csv", REPEATS, *nominal])


def least_printed(command: list[Any], **environment: str) -> float:
    printed = subprocess.check_output(list(map(str, command)), env=os.environ | environment, text=True)
    return min(map(float, printed.split()))


def in_new_process(work: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def tenfold(algorithm: str, folder: Path) -> tuple[float, float, float]:
    """The growth in time from a tenth of adult to all of it, and on to ten copies; and the peak megabytes."""
    tenth, whole, ten = (ours(algorithm, folder, "adult", 3, share) for share in (0.1, 1, 10))
    return whole / tenth, ten / whole, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def report(what: str, figure: float, target: str = "") -> None:
    print(f"{what:<58}{figure:>9.2f}  {target}".rstrip(), flush=True)


def beside_peers(folder: Path, learners: list[str], jars: Path | None, rscript: Path | None) -> None:
    c45, scikit_learn = in_turn_with_scikit_learn(folder)
    trees = {"scikit-learn's tree": scikit_learn}
    if jars:
        trees["J48"] = weka(jars, folder, "trees.J48", REPEATS)
    if rscript:
        trees["C5.0"] = c50(rscript, folder)
    for peer, spent in trees.items():
        report(f"{peer} on adult, seconds", spent)
    for learner in learners:
        repeats = SLOW_REPEATS if learner == "auto" else REPEATS
        spent = c45 if learner == "c45" else ours(learner, folder, "adult", repeats)
        report(f"{learner} on adult, seconds", spent)
        if learner == "c45":
            report("  times as fast as the quickest peer", min(trees.values()) / spent, "at least 3")
        elif learner == "ripper" and jars:
            jrip = weka(jars, folder, "rules.JRip", SLOW_REPEATS)
            report(f"  times as fast as JRip ({jrip:.2f} seconds)", jrip / spent, "at least 5")
        elif learner == "auto":
            report("  times as slow as scikit-learn's tree", spent / scikit_learn, "at most 30")
            report("auto on credit-g, seconds", ours(learner, folder, "credit-g", SLOW_REPEATS), "at most 3")


def at_scale(folder: Path, learner: str) -> None:
    to_whole, to_ten, megabytes = in_new_process(tenfold, learner, folder)
    report(f"{learner}: growth in time from a tenth of adult to all of it", to_whole, "at most 13")
    report(f"{learner}: growth in time from adult to ten copies", to_ten, "at most 13")
    report(f"{learner}: peak memory on ten copies, MB", megabytes, "under 1024")


def first_run(folder: Path, learner: str) -> None:
    with tempfile.TemporaryDirectory() as empty, mock.patch.dict(os.environ, NUMBA_CACHE_DIR=empty):
        spent = in_new_process(ours, learner, folder, "credit-g", 1)
    report(f"{learner}: first fit of credit-g, compiling, seconds", spent, "about 15 at most")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--weka", type=Path, help="the folder of weka.jar and its libraries; needs a JDK")
    parser.add_argument("--rscript", type=Path, help="an Rscript that has the package C50")
    parser.add_argument("--learners", nargs="+", default=["c45", "cart", "ripper", "auto"])
    arguments = parser.parse_args()
    if not arguments.weka:
        print("Skipping J48 and JRip: give --weka.")
    if not arguments.rscript:
        print("Skipping C5.0: give --rscript.")
    beside_peers(arguments.data, arguments.learners, arguments.weka, arguments.rscript)
    if "c45" in arguments.learners:
        at_scale(arguments.data, "c45")
    for learner in arguments.learners:
        first_run(arguments.data, learner)


if __name__ == "__main__":
    main()
