"""whyso and its peers, each with one worker and the same tree on scikit-learn's breast-cancer table.

A peer lives in a virtual environment of its own, where the tree is fitted again with the same seed.
"""

import json
import shutil
import subprocess
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer

from benchmarks.load import HOST, Request, Server, free_port, running

_FIT = """
import joblib
from sklearn.datasets import load_breast_cancer
from sklearn.tree import DecisionTreeClassifier
tree = DecisionTreeClassifier(random_state=0).fit(*load_breast_cancer(return_X_y=True, as_frame={named}))
joblib.dump(tree, "tree.joblib")
"""
_BENTO = """
import bentoml, joblib, pandas

@bentoml.service(workers=1, logging={"access": {"enabled": False}}, metrics={"enabled": False})
class Tree:
    def __init__(self):
        self.tree = joblib.load("tree.joblib")

    @bentoml.api
    def predict(self, records: list[dict]) -> list[int]:
        return self.tree.predict(pandas.DataFrame(records)).tolist()
"""
_MLFLOW = """
import mlflow.sklearn
mlflow.sklearn.save_model(tree, "model", pip_requirements=[], serialization_format="cloudpickle")
"""

FEATURES, LABELS = load_breast_cancer(return_X_y=True, as_frame=True)


def rows(count: int) -> pd.DataFrame:
    return FEATURES.iloc[np.arange(count) % len(FEATURES)]


def named(path: str, count: int, key: str = "records") -> Request:
    return Request.of(path, {key: rows(count).to_dict("records")})


def columns(path: str, count: int) -> Request:
    return Request.of(path, {"columns": rows(count).to_dict("list")})


def matrix(count: int, output: str) -> Request:
    values = rows(count).to_numpy()
    return Request.of("/v2/models/tree/infer", _inference(values, output, data=values.ravel().tolist()))


def binary_matrix(count: int) -> Request:
    """As tritonclient sends it, with the labels asked for as binary too."""
    values = rows(count).to_numpy()
    request = _inference(values, "prediction", parameters={"binary_data_size": values.nbytes})
    head = json.dumps(request | {"parameters": {"binary_data_output": True}}).encode()
    length = {"Inference-Header-Content-Length": str(len(head))}
    return Request("/v2/models/tree/infer", head + values.astype("<f8").tobytes(), length)


def _inference(values: Any, output: str, **content: object) -> dict[str, object]:
    tensor = {"name": "input-0", "datatype": "FP64", "shape": values.shape, **content}
    return {"inputs": [tensor], "outputs": [{"name": output}]}


def import_tree(folder: Path) -> None:
    _fit(Path(sys.executable), folder, named=True)
    command = [sys.executable, "-m", "whyso", "import", "tree.joblib", "--trust", "--models=models"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def whyso(
    folder: Path, first: Request | None = None, *, c_parser: bool = False, **variables: str
) -> AbstractContextManager[Server]:
    """With its defaults: validation, reasons, metrics and the request log. `c_parser` is the extra `fast`."""
    port, program = free_port(), "import whyso.__main__"
    if not c_parser:
        program = f"import sys; sys.modules['gunicorn_h1c'] = None; {program}"
    command = [sys.executable, "-c", program, "serve", f"--host={HOST}", f"--port={port}"]
    first = first or named("/v1/models/tree/predict", 1)
    return running(command, port, first, folder, **{"WHYSO_WORKERS": "1"} | variables)


def mlserver(environment: Path, folder: Path) -> AbstractContextManager[Server]:
    _fit(environment / "bin/python", folder, named=False)
    return mlserver_of(
        environment, folder, "mlserver_sklearn.SKLearnModel", "tree.joblib", matrix(1, "predict")
    )


def mlserver_of(
    environment: Path, folder: Path, runtime: str, file: str, first: Request
) -> AbstractContextManager[Server]:
    """At its fastest: in one process, with no request log, metrics or compression."""
    port = free_port()
    settings = {"host": HOST, "http_port": port, "grpc_port": free_port(), "parallel_workers": 0}
    settings |= {"debug": False, "metrics_endpoint": None, "gzip_enabled": False}
    model = {"name": Path(file).stem, "implementation": runtime, "parameters": {"uri": file}}
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / "model-settings.json").write_text(json.dumps(model))
    return running([environment / "bin/mlserver", "start", "."], port, first, folder, OMP_NUM_THREADS="1")


def bentoml(environment: Path, folder: Path) -> AbstractContextManager[Server]:
    _fit(environment / "bin/python", folder, named=True)
    (folder / "service.py").write_text(_BENTO)
    port = free_port()
    command = [environment / "bin/bentoml", "serve", "service:Tree", f"--host={HOST}", f"--port={port}"]
    return running(
        command,
        port,
        named("/predict", 1),
        folder,
        BENTOML_DO_NOT_TRACK="True",
        BENTOML_HOME=str(folder / "home"),
    )


def mlflow(environment: Path, folder: Path) -> AbstractContextManager[Server]:
    quiet = {"MLFLOW_DISABLE_TELEMETRY": "true", "PATH": f"{environment / 'bin'}:/usr/bin:/bin"}
    shutil.rmtree(folder, ignore_errors=True)  # It saves no model over an earlier one.
    _fit(environment / "bin/python", folder, named=True, then=_MLFLOW, variables=quiet)
    port = free_port()
    command = [environment / "bin/mlflow", "models", "serve", "--model-uri=model", "--env-manager=local"]
    command += ["--workers=1", f"--host={HOST}", f"--port={port}"]
    return running(command, port, named("/invocations", 1, "dataframe_records"), folder, **quiet)


def _fit(
    python: Path, folder: Path, *, named: bool, then: str = "", variables: dict[str, str] | None = None
) -> None:
    folder.mkdir(exist_ok=True)
    subprocess.run([python, "-c", _FIT.format(named=named) + then], cwd=folder, env=variables, check=True)
