"""Serving speed beside other model servers: python -m benchmarks.serving --mlserver VENV

Needs wrk. Each peer is given as a virtual environment:
    --mlserver  pip install mlserver==1.7.1 mlserver-sklearn==1.7.1 'uvloop<0.22' \\
                    opentelemetry-instrumentation-{fastapi,grpc}==0.61b0
    --bentoml   pip install bentoml scikit-learn pandas
    --mlflow    pip install mlflow
Every case runs once a round, and figures are medians. On a busy machine, trust the ratios of CPU time.
"""

import argparse
import json
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from statistics import median

import pandas as pd

from benchmarks import servers
from benchmarks.load import Request, Run, Server
from benchmarks.servers import binary_matrix, columns, matrix, named
from whyso import Classifier
from whyso.store.repository.location import open_directory

BATCH = 1000
PREDICT, EXPLAIN = "/v1/models/tree/predict", "/v1/models/tree/explain"
CARD = "/v1/models/scorecard/predict"
KINDS = {"ripper": {}, "naive-bayes": {}, "knn": {}, "perceptron": {}, "svm": {"kernel": "rbf"}, "mlp": {}}
PEERS = {"mlserver": servers.mlserver, "bentoml": servers.bentoml, "mlflow": servers.mlflow}

# A server and its work.
Case = tuple[str, str]

CASES: dict[Case, Request] = {
    ("whyso", "1 predict"): named(PREDICT, 1),
    ("whyso+log", "1 predict"): named(PREDICT, 1),
    ("mlserver", "1 tensor"): matrix(1, "predict"),
    ("whyso+fast", "1 predict"): named(PREDICT, 1),
    ("whyso", "1 scorecard"): named(CARD, 1),
    ("whyso+fast", "1 scorecard"): named(CARD, 1),
    ("whyso", "1 explain"): named(EXPLAIN, 1),
    ("whyso+log", "1 explain"): named(EXPLAIN, 1),
    ("whyso", "1 tensor"): matrix(1, "prediction"),
    ("whyso", "1000 tensor"): matrix(BATCH, "prediction"),
    ("mlserver", "1000 tensor"): matrix(BATCH, "predict"),
    ("whyso", "1000 binary"): binary_matrix(BATCH),
    ("whyso", "1000 columns"): columns(PREDICT, BATCH),
    ("whyso+log", "1000 predict"): named(PREDICT, BATCH),
    ("whyso", "1000 predict"): named(PREDICT, BATCH),
    ("bentoml", "1000 predict"): named("/predict", BATCH),
    ("mlflow", "1000 predict"): named("/invocations", BATCH, "dataframe_records"),
}
TARGETS: list[tuple[Case, Case, float]] = [
    (("whyso", "1 predict"), ("mlserver", "1 tensor"), 3),
    (("whyso+fast", "1 predict"), ("mlserver", "1 tensor"), 3),
    *(((name, "1 scorecard"), ("mlserver", "1 tensor"), 2.5) for name in ("whyso", "whyso+fast")),
    (("whyso", "1 explain"), ("mlserver", "1 tensor"), 1.7),
    (("whyso", "1000 tensor"), ("mlserver", "1000 tensor"), 2),
    (("whyso", "1000 binary"), ("mlserver", "1000 tensor"), 3),
    (("whyso", "1000 predict"), ("bentoml", "1000 predict"), 4),
    (("whyso", "1000 predict"), ("mlflow", "1000 predict"), 4),
    *((("whyso+log", work), ("whyso", work), 0.8) for work in ("1 predict", "1 explain")),
    (("whyso+log", "1000 predict"), ("whyso", "1000 predict"), 0.6),
]


def train(folder: Path, algorithm: str, options: dict[str, str]) -> None:
    Classifier(algorithm, options).fit(servers.FEATURES, servers.LABELS).model_.save(folder / "fitted")
    open_directory(folder / "models").add(algorithm, (folder / "fitted").read_bytes())


def train_kinds(folder: Path) -> dict[Case, Request]:
    cases = {}
    for algorithm, options in KINDS.items():
        train(folder, algorithm, options)
        for count, route in [(1, "predict"), (1, "explain"), (BATCH, "predict")]:
            cases["whyso", f"{count} {route}, {algorithm}"] = named(f"/v1/models/{algorithm}/{route}", count)
    return cases


def check_same_labels(started: dict[str, Server]) -> None:
    """The tree is grown in full, so every server must give back the training labels."""
    expected = [str(label) for label in servers.LABELS[servers.rows(BATCH).index]]
    readers = {
        ("whyso", "1000 predict"): lambda reply: [result["prediction"] for result in reply["results"]],
        ("whyso", "1000 tensor"): lambda reply: reply["outputs"][0]["data"],
        ("mlserver", "1000 tensor"): lambda reply: reply["outputs"][0]["data"],
        ("bentoml", "1000 predict"): lambda reply: reply,
        ("mlflow", "1000 predict"): lambda reply: reply["predictions"],
    }
    for (name, work), read in readers.items():
        if (
            name in started
            and list(map(str, read(json.loads(started[name].post(CASES[name, work]))))) != expected
        ):
            raise SystemExit(f"{name} answers {work} differently.")


def start_seconds(start: Callable[[], AbstractContextManager[Server]]) -> float:
    with start() as server:
        return server.seconds_to_ready


def print_speeds(runs: dict[Case, list[Run]]) -> None:
    table = pd.DataFrame({case: pd.DataFrame(rounds).median() for case, rounds in runs.items()}).T
    table = table[["rate", "p99_ms", "cpu_ms"]].set_axis(["requests/s", "p99 ms", "CPU ms"], axis=1)
    print(table.sort_index().round(3).to_string(), end="\n\n")
    ratios = {}
    for ours, theirs, target in TARGETS:
        if ours in runs and theirs in runs:
            pairs = list(zip(runs[ours], runs[theirs], strict=True))
            ratios[" ".join(ours), " ".join(theirs)] = {
                "target": target,
                "times the rate": median(a.rate / b.rate for a, b in pairs),
                "by CPU time": median(b.cpu_ms / a.cpu_ms for a, b in pairs),
                "p99 ratio": median(a.p99_ms / b.p99_ms for a, b in pairs),
            }
    print(pd.DataFrame(ratios).T.round(2).to_string(), end="\n\n")


def print_footprints(footprints: dict[str, dict[str, float]]) -> None:
    table = pd.DataFrame(footprints).T
    if "mlserver" in footprints:
        table.loc["whyso / mlserver"] = table.loc["whyso"] / table.loc["mlserver"]
        table.loc["target"] = [1 / 2, 1 / 2, 1 / 3]
    print(table.round(2).to_string())


def benchmark(arguments: argparse.Namespace, folder: Path, stack: ExitStack) -> None:
    home, decisions = folder / "whyso", folder / "decisions"
    servers.import_tree(home)
    train(home, "scorecard", {})
    starts = {
        "whyso+fast": partial(servers.whyso, home, c_parser=True),
        "whyso": partial(servers.whyso, home),
        "whyso+log": partial(servers.whyso, home, WHYSO_DECISION_LOG=str(decisions)),
    }
    for name, start in PEERS.items():
        if environment := getattr(arguments, name):
            starts[name] = partial(start, environment.absolute(), folder / name)
    ready = {
        name: median(start_seconds(start) for _ in range(arguments.starts)) for name, start in starts.items()
    }
    started = {name: stack.enter_context(start()) for name, start in starts.items()}
    check_same_labels(started)

    def measure(cases: dict[Case, Request]) -> dict[Case, list[Run]]:
        runs: dict[Case, list[Run]] = {case: [] for case in cases if case[0] in started}
        for _ in range(arguments.rounds):
            for case, done in runs.items():
                done.append(started[case[0]].load(cases[case], arguments.seconds, arguments.connections))
                for file in decisions.iterdir():
                    file.unlink()
        return runs

    runs = measure(CASES)
    footprints = {
        name: {"RSS MB": server.megabytes(), "PSS MB": server.megabytes("pss"), "ready s": ready[name]}
        for name, server in started.items()
    }
    print_speeds(runs | (measure(train_kinds(home)) if arguments.kinds else {}))
    print_footprints(footprints)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in PEERS:
        parser.add_argument(f"--{name}", type=Path, metavar="VENV")
    parser.add_argument(
        "--kinds", "--families", action="store_true", help="also measure the other kinds of model"
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=3)
    parser.add_argument("--connections", type=int, default=8)
    parser.add_argument("--starts", type=int, default=3, help="how often each start is timed")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        benchmark(arguments, Path(folder), stack)


if __name__ == "__main__":
    main()
