"""Whether a server's memory stays flat: python -m benchmarks.soak [--requests 1000000]

Two workers answer every kind of request, with a new version promoted after each pass. Needs wrk.
"""

import argparse
import tempfile
from pathlib import Path

from msgspec import structs

from benchmarks import servers
from benchmarks.load import Request, Server
from benchmarks.servers import binary_matrix, columns, matrix, named, rows
from whyso.store.format.model_file import from_bytes, to_bytes
from whyso.store.repository.directory import ModelDirectory
from whyso.store.repository.location import open_directory

PREDICT, EXPLAIN = "/v1/models/tree/predict", "/v1/models/tree/explain"
CACHED_MODELS = 2
MAX_GROWTH = 1.05

_WHY_NOT = {"records": rows(1).to_dict("records"), "minimal": True, "counterfactual": {}}
# Each with its seconds in a pass.
_MIX = [
    (named(PREDICT, 1), 8),
    (named(EXPLAIN, 1), 4),
    (matrix(1, "prediction"), 2),
    (Request.of(EXPLAIN, _WHY_NOT), 1),
    (columns(PREDICT, 100), 1),
    (binary_matrix(100), 1),
]


def promote_new_version(directory: ModelDirectory) -> None:
    live = directory.aliases("tree")["live"]
    model, card = from_bytes(directory.read("tree", live))
    version, _ = directory.add("tree", to_bytes(model, structs.replace(card, seed=live)))
    directory.point("tree", "live", version, expected=live)


def soak(server: Server, directory: ModelDirectory, requests: int) -> list[float]:
    """Megabytes after each pass, from when the model cache is full."""
    done, sizes = 0, []
    while done < requests or len(sizes) < CACHED_MODELS + 2:
        done += sum(server.load(request, seconds, connections=16).requests for request, seconds in _MIX)
        sizes.append(server.megabytes())
        print(f"{done:>10,} requests {sizes[-1]:8.1f} MB", flush=True)
        promote_new_version(directory)
    return sizes[CACHED_MODELS:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=1_000_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        servers.import_tree(folder)
        with servers.whyso(folder, WHYSO_WORKERS="2", WHYSO_CACHE_MODELS=str(CACHED_MODELS)) as server:
            first, *_, last = soak(server, open_directory(folder / "models"), arguments.requests)
    print(f"Memory at the end is {last / first:.3f} times that after warming up; flat is under {MAX_GROWTH}.")
    raise SystemExit(last / first > MAX_GROWTH)


if __name__ == "__main__":
    main()
