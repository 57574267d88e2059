"""What a shadow or a canary costs callers: python -m benchmarks.shadow

Needs wrk. The server and its shadow share one CPU, which is the worst case, and the decision log is on.
At half load each caller pauses between requests, so that without traffic the server is idle half the time.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import pandas as pd
import psutil
from prometheus_client.parser import text_string_to_metric_families

from benchmarks import servers
from benchmarks.load import HOST, Request, Server
from whyso import Classifier
from whyso.store.repository.location import open_directory
from whyso.store.repository.traffic import Canary, Traffic

CONNECTIONS = 8
# The tree is live under each of these names. Version 2 is another tree, and version 3 a large kNN.
TRAFFIC = {
    "none": Traffic(),
    "shadow": Traffic(shadow=2),
    "slow-shadow": Traffic(shadow=3),
    "canary": Traffic(canary=Canary(2, 10)),
}


def stock(folder: Path) -> None:
    servers.import_tree(folder)
    directory = open_directory(folder / "models")
    many = servers.rows(20_000)
    noisy = many * np.random.default_rng(0).normal(1, 0.05, many.shape)
    Classifier("c45").fit(servers.FEATURES, servers.LABELS).model_.save(folder / "2")
    Classifier("knn", {"k": 15}).fit(noisy, servers.LABELS[many.index]).model_.save(folder / "3")
    for name, traffic in TRAFFIC.items():
        for content in directory.read("tree", 1), (folder / "2").read_bytes(), (folder / "3").read_bytes():
            directory.add(name, content)
        directory.split(name, traffic, expected=1)


def shadow_counts(server: Server, name: str) -> tuple[float, float]:
    """The records that were served, and those that the shadow answered, once it has none waiting."""
    while True:
        with urlopen(f"http://{HOST}:{server.port}/metrics") as reply:
            families = {
                own.name: own.samples for own in text_string_to_metric_families(reply.read().decode())
            }
        served, answered, dropped = (
            sum(own.value for own in families.get(f"whyso_{metric}", []) if own.labels["model"] == name)
            for metric in ("predictions", "shadow_predictions", "shadow_dropped")
        )
        if not TRAFFIC[name].shadow or answered + dropped >= served:
            return served, answered
        time.sleep(0.5)


def request(name: str, records: int) -> Request:
    return servers.named(f"/v1/models/{name}/predict", records)


def one_round(server: Server, log: Path, records: int, seconds: int) -> Iterator[dict[str, object]]:
    service_ms = 1000 / server.load(request("none", records), seconds, CONNECTIONS).rate
    for load, pause_ms in ("half", round((2 * CONNECTIONS - 1) * service_ms)), ("full", 0):
        plain = None
        for name in TRAFFIC:
            server.post(request(name, 1))  # Loads the models, and starts the shadow's process.
            before = shadow_counts(server, name)
            run = server.load(request(name, records), seconds, CONNECTIONS, pause_ms)
            served, answered = np.subtract(shadow_counts(server, name), before)
            plain = plain or run
            yield {"records": records, "load": load, "traffic": name} | {
                "requests/s": run.rate,
                "share of the rate": run.rate / plain.rate,
                "p99 ms": run.p99_ms,
                "CPU ms": run.cpu_ms,
                "share shadowed": answered / served,
            }
            for file in log.iterdir():
                file.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder, log = Path(temporary), Path(temporary, "log")
        stock(folder)
        with servers.whyso(folder, WHYSO_DECISION_LOG=str(log)) as server:
            own, *others = psutil.Process().cpu_affinity()
            for process in server.processes():
                process.cpu_affinity([own])
            psutil.Process().cpu_affinity(others or [own])
            runs = [
                run
                for _ in range(arguments.rounds)
                for records in (1, 1000)
                for run in one_round(server, log, records, arguments.seconds)
            ]
    print(
        pd.DataFrame(runs).groupby(["records", "load", "traffic"], sort=False).median().round(2).to_string()
    )


if __name__ == "__main__":
    main()
