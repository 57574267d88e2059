"""How long a small request waits behind a long one, on one worker: python -m benchmarks.stalls"""

import secrets
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import servers
from benchmarks.load import Request, Server
from benchmarks.servers import matrix, named, rows
from whyso import Classifier

TARGET_MILLISECONDS = 100
STORED_ROWS = 200_000


def neighbors_file(folder: Path) -> bytes:
    table = rows(STORED_ROWS)
    blurred = table * np.random.default_rng(0).normal(1, 0.05, table.shape)
    Classifier("knn", {"k": 5}).fit(blurred, servers.LABELS[table.index]).model_.save(folder / "near")
    return (folder / "near").read_bytes()


def waits_behind(server: Server, long: Request) -> dict[str, float]:
    small, waits = named("/v1/models/tree/predict", 1), []
    with ThreadPoolExecutor(1) as pool:
        started, answer = time.perf_counter(), pool.submit(server.post, long)
        while not answer.done():
            asked = time.perf_counter()
            server.post(small)
            waits.append(1000 * (time.perf_counter() - asked))
            time.sleep(0.005)
        answer.result()
    return {
        "body MB": len(long.body) / 1e6,
        "its seconds": time.perf_counter() - started,
        "median wait ms": float(np.median(waits)),
        "longest wait ms": max(waits),
        "longest / target": max(waits) / TARGET_MILLISECONDS,
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, token = Path(name), secrets.token_hex()
        servers.import_tree(folder)
        admin = {"Authorization": f"Bearer {token}"}
        why_not = {"records": rows(2000).to_dict("records"), "minimal": True, "counterfactual": {}}
        cases = {
            "upload of a kNN model": Request("/v1/models/near/versions", neighbors_file(folder), admin),
            "its first use": named("/v1/models/near/predict", 1),
            "kNN, 2,000 records": named("/v1/models/near/explain", 2000),
            "tree, 10,000 records": named("/v1/models/tree/explain", 10_000),
            "tree, 10,000 rows of a matrix": matrix(10_000, "reason"),
            "tree, 2,000 counterfactuals": Request.of("/v1/models/tree/explain", why_not),
        }
        with servers.whyso(folder, WHYSO_ADMIN_TOKEN=token, WHYSO_MAX_WORK_SECONDS="120") as server:
            figures = {case: waits_behind(server, request) for case, request in cases.items()}
    print(pd.DataFrame(figures).T.round(2).to_string())


if __name__ == "__main__":
    main()
