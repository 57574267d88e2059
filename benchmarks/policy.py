"""The rate of a policy beside that of the model in it, one record a request: python -m benchmarks.policy

Needs wrk. The policy is the demo's, around each kind of model, and both get the same record. Every case runs
once a round, and figures are medians. On a busy machine, trust the ratios of CPU time.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path
from statistics import median

import pandas as pd

from benchmarks.load import HOST, Request, Server, free_port, running
from whyso.cli.demo.credit import applications
from whyso.cli.demo.lending import later_applications

TARGET = 0.7
OWN_COLUMNS = ["age", "amount", "address_state", "licence_state"]
DEMO = files("whyso.cli.demo")
SPEC = f"--spec={DEMO / 'credit.toml'}"
# The flags of each model. A small tree without reason codes is the hardest to keep up with.
MODELS = {
    "scorecard": ["-a", "scorecard", SPEC],
    "logistic": ["-a", "logistic", SPEC],
    "rules": ["-a", "auto", SPEC],
    "bare-tree": ["-a", "cart", "-o", "prune=none", "-o", "max_depth=4"],
}


def whyso(folder: Path, *arguments: object) -> None:
    command = [sys.executable, "-m", "whyso", "--models=models", *map(str, arguments)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def prepare(folder: Path) -> None:
    """The models pass the policy's own columns over, so that one record suits both."""
    table = applications()
    table.join(later_applications(len(table))[OWN_COLUMNS]).to_csv(folder / "loans.csv", index=False)
    shared = ["--target=outcome", "--positive=bad", "--folds=0", *(f"--ignore={own}" for own in OWN_COLUMNS)]
    for name, flags in MODELS.items():
        whyso(folder, "train", "loans.csv", "--name", name, *shared, *flags)
        rules = (DEMO / "lending.rules").read_text(encoding="utf-8").replace("made-up-credit", name)
        rules = rules if SPEC in flags else rules.replace("CODE FROM risk", "CODE K05")
        (folder / f"around-{name}.rules").write_text(rules, encoding="utf-8")
        whyso(folder, "compile", f"around-{name}.rules")


def request(name: str, route: str, records: list[dict[str, object]]) -> Request:
    return Request.of(f"/v1/models/{name}/{route}", {"records": records})


def record_decided_by(server: Server, policy: str, rule: str) -> dict[str, object]:
    records = later_applications(200).drop(columns="outcome").to_dict("records")
    results = json.loads(server.post(request(policy, "explain", records)))["results"]
    return next(
        own for own, result in zip(records, results, strict=True) if result["explanation"]["id"] == rule
    )


def compare(server: Server, own: Request, around: Request, arguments: argparse.Namespace) -> dict[str, float]:
    pairs = [
        [server.load(one, arguments.seconds, arguments.connections) for one in (own, around)]
        for _ in range(arguments.rounds)
    ]
    return {
        "model /s": median(model.rate for model, _ in pairs),
        "policy /s": median(policy.rate for _, policy in pairs),
        "times the rate": median(policy.rate / model.rate for model, policy in pairs),
        "by CPU time": median(model.cpu_ms / policy.cpu_ms for model, policy in pairs),
        "target": TARGET,
    }


def benchmark(arguments: argparse.Namespace, folder: Path) -> None:
    prepare(folder)
    port, figures = free_port(), {}
    command = [sys.executable, "-m", "whyso", "serve", "--models=models", f"--host={HOST}", f"--port={port}"]
    with running(command, port, request("scorecard", "predict", []), folder, WHYSO_WORKERS="1") as server:
        for model in MODELS:
            names = model, f"around-{model}"
            # A declined record also needs the model's reason codes.
            for route, rule in ("predict", "default"), ("predict", "risky"), ("explain", "risky"):
                record = record_decided_by(server, names[1], rule)
                own, around = (request(name, route, [record]) for name in names)
                figures[model, route, rule] = compare(server, own, around, arguments)
    print(pd.DataFrame(figures).T.round(2).to_string())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=2)
    parser.add_argument("--connections", type=int, default=8)
    with tempfile.TemporaryDirectory() as folder:
        benchmark(parser.parse_args(), Path(folder))


if __name__ == "__main__":
    main()
