"""How long small commands take, beside an earlier release: python -m benchmarks.startup DATA CHECKOUT

CHECKOUT is a checkout of that release, which runs on this environment's libraries. The two take turns.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.bulk_predict import WHYSO

ROUNDS = 7


def seconds(checkout: Path, scratch: Path, *arguments: object) -> float:
    """Compiled learners are kept in `scratch`, so a new one is a new machine."""
    scratch.mkdir(exist_ok=True)
    variables = os.environ | {"PYTHONPATH": str(checkout / "service"), "NUMBA_CACHE_DIR": str(scratch)}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    started = time.perf_counter()
    subprocess.run(
        [*WHYSO, *map(str, arguments)], cwd=scratch, env=variables, check=True, capture_output=True
    )
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("checkout", type=Path)
    arguments = parser.parse_args()
    iris, credit = (arguments.folder.absolute() / f"{name}.csv" for name in ("iris", "credit-g"))
    checkouts = {"ours": Path(__file__).parents[1], "earlier": arguments.checkout.absolute()}
    with tempfile.TemporaryDirectory() as name:
        scratch, row = Path(name), Path(name, "row.csv")
        row.write_text("".join(iris.read_text().splitlines(keepends=True)[:2]))

        def turn(*command: object) -> list[float]:
            return [seconds(checkout, scratch / own, *command) for own, checkout in checkouts.items()]

        def report(work: str, rounds: list[list[float]]) -> None:
            ours, earlier = map(median, zip(*rounds, strict=True))
            print(f"{work:32} {ours:5.2f} s, against {earlier:5.2f} s: {ours / earlier:.2f}", flush=True)

        turn("train", iris, "--target=class", "--algorithm=knn")  # Writes the bytecode, as an install does.
        report("the first train, on credit-g", [turn("train", credit, "--target=class")])
        training = "train", iris, "--target=class", "--algorithm=c45", "--name=tree"
        turn(*training)
        report("train c45 on iris", [turn(*training) for _ in range(ROUNDS)])
        report("predict one row", [turn("predict", "tree", row) for _ in range(ROUNDS)])


if __name__ == "__main__":
    main()
