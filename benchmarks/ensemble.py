"""An imported XGBoost model beside XGBoost itself: python -m benchmarks.ensemble DATA [--mlserver VENV]

The model has 300 trees of depth 6, and is fitted to `adult` with native categories. The records are 1,000
that it was not fitted to. Each ratio is the peer's CPU time over whyso's, on one thread.

- contributions: whyso takes dicts and writes whole explanations; XGBoost gets a ready DMatrix.
- one record: a dict in. whyso gives a reason; XGBoost gives probabilities for a DataFrame that is ready.
- HTTP: one worker each, and another record in each request. whyso gives a reason; MLServer gets category
  codes in one tensor, and gives a label. It needs wrk, and a virtual environment:
      pip install mlserver==1.7.1 'uvloop<0.22' xgboost-cpu scikit-learn \\
          opentelemetry-instrumentation-{fastapi,grpc}==0.61b0
      pip install --no-deps mlserver-xgboost==1.7.1
"""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
import xgboost
from threadpoolctl import threadpool_limits

import whyso
from benchmarks import servers
from benchmarks.datasets import read_set
from benchmarks.load import Request
from benchmarks.scoring_speed import race, records_of

RECORDS = 1000
FILE = "adult.json"


def fit_and_import(data: Path, folder: Path) -> tuple[xgboost.XGBClassifier, pd.DataFrame]:
    features, labels = read_set(data, "adult")
    held = features.sample(RECORDS, random_state=0)
    booster = xgboost.XGBClassifier(n_estimators=300, max_depth=6, enable_categorical=True, n_jobs=1)
    booster.fit(features.drop(held.index), labels.drop(held.index).cat.codes).save_model(folder / FILE)
    command = [sys.executable, "-m", "whyso", "import", FILE, "--models=models"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return booster, held


def in_python(booster: xgboost.XGBClassifier, held: pd.DataFrame, folder: Path) -> dict[str, list[float]]:
    model, records = whyso.load(folder / "models/adult/1.whyso"), records_of(held)
    table = xgboost.DMatrix(held, enable_categorical=True)

    def contributions() -> np.ndarray:
        return booster.get_booster().predict(table, pred_contribs=True)

    ours = [
        {own["feature"]: own["scores"]["1"] for own in r["explanation"]["terms"]}
        for r in model.explain(records)
    ]
    gap = np.abs(
        pd.DataFrame(ours, columns=held.columns).fillna(0).to_numpy() - contributions()[:, :-1]
    ).max()
    print(f"{model.size:,} leaves. Contributions differ from XGBoost's by at most {gap:.1e}.")
    dicts, frames = cycle(records), cycle([held[row : row + 1] for row in range(100)])
    whole, whole_ratio = race(lambda: model.explain(records), contributions)
    one, one_ratio = race(lambda: model.predict([next(dicts)]), lambda: booster.predict_proba(next(frames)))
    return {
        "contributions, 1,000 records": [1e3 * whole, 1e3 * whole * whole_ratio, whole_ratio, 3],
        "one record": [1e3 * one, 1e3 * one * one_ratio, one_ratio, 5],
    }


def in_turn(path: str, values: list[object]) -> Request:
    requests = [Request.of(path, value) for value in values]
    return replace(requests[0], others=[request.body for request in requests])


def over_http(held: pd.DataFrame, folder: Path, arguments: argparse.Namespace) -> dict[str, list[float]]:
    codes = held.apply(lambda column: column.cat.codes if column.dtype == "category" else column)
    tensors = [
        {"inputs": [{"name": "input-0", "datatype": "FP32", "shape": [1, len(row)], "data": row}]}
        for row in map(list, map(dict.values, records_of(codes.where(held.notna()))))
    ]
    named = in_turn("/v1/models/adult/predict", [{"records": [record]} for record in records_of(held)])
    coded = in_turn("/v2/models/adult/infer", tensors)
    runtime = arguments.mlserver.absolute(), folder, "mlserver_xgboost.XGBoostModel", FILE, coded
    with servers.whyso(folder, named) as ours, servers.mlserver_of(*runtime) as theirs:
        for one, other in zip(named.others[:100], coded.others, strict=False):
            (result,) = json.loads(ours.post(replace(named, body=one)))["results"]
            (output,) = json.loads(theirs.post(replace(coded, body=other)))["outputs"]
            if [int(result["prediction"])] != output["data"]:
                raise SystemExit("The two servers answer differently.")
        rounds = [
            (ours.load(named, arguments.seconds, 8), theirs.load(coded, arguments.seconds, 8))
            for _ in range(arguments.rounds)
        ]
    ours_ms, theirs_ms = (median(run.cpu_ms for run in runs) for runs in zip(*rounds, strict=True))
    print(f"Over HTTP, whyso has {median(a.rate / b.rate for a, b in rounds):.2f} times MLServer's rate.")
    return {"one record over HTTP": [ours_ms, theirs_ms, median(b.cpu_ms / a.cpu_ms for a, b in rounds), 1]}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder of benchmark tables")
    parser.add_argument("--mlserver", type=Path, metavar="VENV")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        booster, held = fit_and_import(arguments.data, Path(name))
        lines = in_python(booster, held, Path(name))
        lines |= over_http(held, Path(name), arguments) if arguments.mlserver else {}
    print(pd.DataFrame(lines, ["whyso ms", "peer ms", "ratio", "target"]).T.round(2).to_string())


if __name__ == "__main__":
    main()
