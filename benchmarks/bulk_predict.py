"""`whyso predict` beside pandas and a scikit-learn pipeline, each reading and writing the same large CSV.

python -m benchmarks.bulk_predict DATA_FOLDER [--rows 5000000]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

WHYSO = [sys.executable, "-m", "whyso"]
PEER = [sys.executable, "-m", "benchmarks.bulk_predict_peer"]


def repeat_rows(source: Path, count: int, destination: Path) -> None:
    header, *rows = source.read_bytes().splitlines(keepends=True)
    with destination.open("wb") as file:
        file.write(header)
        file.writelines(islice(cycle(rows), count))


def measured(*command: object) -> tuple[float, float]:
    """A command's processor seconds and peak megabytes."""
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command} failed.")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return usage.ru_utime + usage.ru_stime, peak_bytes / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=5_000_000)
    arguments = parser.parse_args()
    adult = arguments.folder / "adult.csv"
    with tempfile.TemporaryDirectory() as scratch:
        large, output, pipeline = (Path(scratch, name) for name in ("large.csv", "out.csv", "tree.joblib"))
        repeat_rows(adult, arguments.rows, large)
        measured(*WHYSO, "--models", scratch, "train", adult, "--target", "class", "-a", "c45", "--folds", 0)
        measured(*PEER, "fit", adult, pipeline)
        own = measured(*WHYSO, "--models", scratch, "predict", "adult", large, "--output", output)
        peer = measured(*PEER, "predict", pipeline, large, output)
    print(f"{arguments.rows:,} rows; only whyso also writes a reason for each")
    for name, (seconds, megabytes) in ("whyso predict", own), ("pandas and scikit-learn", peer):
        print(f"{name:24} {seconds:6.1f} CPU s {megabytes:7,.0f} MB")
    print(f"whyso is {peer[0] / own[0]:.2f} times as fast, in {own[1] / peer[1]:.2f} times the memory")


if __name__ == "__main__":
    main()
