"""Scoring speed beside scikit-learn, and kNN's memory: python -m benchmarks.scoring_speed DATA

Each ratio is scikit-learn's CPU time over whyso's, on one thread, so above 1 whyso is the faster.

- one record: a dict in, and a label, probabilities and a reason out; scikit-learn gets a ready DataFrame.
- table: 10,000 rows of a DataFrame in, and labels out, on both sides.
- records: 10,000 dicts in, on both sides; whyso also writes every reason, and scikit-learn gives labels only.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from benchmarks.datasets import read_set
from whyso import Classifier

BATCH = 10_000
ROUNDS = 5
MIN_SECONDS = 0.03

# The learner, its options, and the peer for a model of that size. Rules meet a tree of as many leaves.
KINDS: dict[str, tuple[str, dict[str, Any], Callable[[int], Any]]] = {
    "tree": ("c45", {}, lambda size: DecisionTreeClassifier(max_leaf_nodes=max(size, 2), random_state=0)),
    "rules": ("ripper", {}, lambda size: DecisionTreeClassifier(max_leaf_nodes=max(size, 2), random_state=0)),
    "bayes": ("naive-bayes", {}, lambda _: GaussianNB()),
    "neighbors": ("knn", {"k": 5}, lambda _: KNeighborsClassifier(5, weights="distance")),
    "linear": ("svm", {"kernel": "linear"}, lambda _: LinearSVC()),
    "kernel": ("svm", {}, lambda _: SVC()),
    "network": ("mlp", {}, lambda _: MLPClassifier(random_state=0)),
}

# Run apart, so that the peak is that of a process which only loads the model and answers.
MEMORY_PROBE = """
import json, re, sys, whyso
whyso.load(sys.argv[1]).predict(json.load(open(sys.argv[2])))
print(int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]) * 1024 / 1e6)
"""


def peer_pipeline(features: pd.DataFrame, estimator: Any) -> Pipeline:
    """Has only the steps that this table needs, so that the peer does no needless work."""
    numeric = features.select_dtypes("number").columns.tolist()
    nominal = features.columns.difference(numeric).tolist()
    steps = [SimpleImputer(strategy="median")] if features[numeric].isna().any(axis=None) else []
    if not isinstance(estimator, DecisionTreeClassifier):
        steps.append(StandardScaler())
    numbers = make_pipeline(*steps) if steps else "passthrough"
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = ColumnTransformer([("numbers", numbers, numeric), ("categories", categories, nominal)])
    return make_pipeline(columns, estimator)


def records_of(features: pd.DataFrame) -> list[dict[Any, Any]]:
    return features.astype(object).where(features.notna(), None).to_dict("records")


def cpu_seconds(work: Callable[[], object]) -> float:
    started, calls = time.process_time(), 0
    while (spent := time.process_time() - started) < MIN_SECONDS:
        work()
        calls += 1
    return spent / calls


def race(ours: Callable[[], object], theirs: Callable[[], object]) -> tuple[float, float]:
    """Our best time and the ratio of the best times, taking turns so that both meet the same noise."""
    rounds = [(cpu_seconds(ours), cpu_seconds(theirs)) for _ in range(ROUNDS)]
    mine, peer = map(min, zip(*rounds, strict=True))
    return mine, peer / mine


def measure(features: pd.DataFrame, labels: "pd.Series[Any]", kind: str) -> dict[str, float]:
    algorithm, options, peer_of = KINDS[kind]
    # Every tenth row is held out to be scored, since a stored row would be an unduly easy query.
    held = features.index % 10 == 0
    classifier = Classifier(algorithm, options).fit(features[~held], labels[~held])
    model = classifier.model_
    peer = peer_pipeline(features, peer_of(model.size)).fit(features[~held], labels[~held])
    table = features[held].sample(BATCH, replace=True, random_state=0)
    records, first_row = records_of(table), table[:1]
    one, one_ratio = race(lambda: model.predict(records[:1]), lambda: peer.predict(first_row))
    whole, table_ratio = race(lambda: classifier.predict(table), lambda: peer.predict(table))
    listed, records_ratio = race(lambda: model.predict(records), lambda: peer.predict(pd.DataFrame(records)))
    return {
        "one record µs": 1e6 * one,
        "one record ratio": one_ratio,
        "table ms": 1e3 * whole,
        "table ratio": table_ratio,
        "records ms": 1e3 * listed,
        "records ratio": records_ratio,
    }


def report_memory(folder: Path, name: str) -> None:
    features, labels = read_set(folder, name)
    started = time.process_time()
    model = Classifier("knn").fit(features, labels).model_
    print(
        f"kNN over {name}: {model.size:,} stored rows, trained in {time.process_time() - started:.1f} CPU s"
    )
    with tempfile.TemporaryDirectory() as scratch:
        model_file, records_file = Path(scratch, "knn.whyso"), Path(scratch, "records.json")
        model.save(model_file)
        for count in (1, BATCH, len(features)):
            records_file.write_text(json.dumps(records_of(features[:count])), encoding="utf-8")
            peak = subprocess.check_output([sys.executable, "-c", MEMORY_PROBE, model_file, records_file])
            print(f"  batch of {count:,}: {float(peak):.0f} MB at the peak, records and results included")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="*", default=["credit-g", "segment"])
    parser.add_argument("--kinds", "--families", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--memory-set", default="adult", help="an empty name skips the memory figure")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="sklearn")
    with threadpool_limits(1):
        for name in arguments.sets:
            features, labels = read_set(arguments.data, name)
            figures = [measure(features, labels, kind) for kind in arguments.kinds]
            print(f"{name}\n{pd.DataFrame(figures, arguments.kinds).round(2).to_string()}\n", flush=True)
        if arguments.memory_set:
            report_memory(arguments.data, arguments.memory_set)


if __name__ == "__main__":
    main()
