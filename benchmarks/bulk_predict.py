"""`whyso predict` from CSV to CSV, beside Arrow merely reading and writing the same files.

python -m benchmarks.bulk_predict DATA_FOLDER [--rows 1000000]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path
from statistics import median

ROUNDS = 3
TO_ARROW = """
import sys, pyarrow as pa, pyarrow.csv
table = pa.csv.read_csv(sys.argv[1])
with pa.ipc.new_file(sys.argv[2], table.schema) as file:
    file.write(table)
"""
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
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    adult = arguments.folder / "adult.csv"
    with tempfile.TemporaryDirectory() as scratch:
        large, output, answers = (Path(scratch, name) for name in ("large.csv", "out.csv", "out.arrow"))
        repeat_rows(adult, arguments.rows, large)
        measured(*WHYSO, "--models", scratch, "train", adult, "--target", "class", "-a", "c45", "--folds", 0)
        commands = {
            "whyso predict": (*WHYSO, "--models", scratch, "predict", "adult", large, "--output", output),
            "Arrow, writing the same answers": (*PEER, large, output, answers),
            "Arrow, writing only the input": (*PEER, large, output),
        }
        measured(*commands["whyso predict"])
        # In a process of its own, since a child's peak memory starts at its parent's.
        measured(sys.executable, "-c", TO_ARROW, output, answers)
        rounds = [[measured(*command) for command in commands.values()] for _ in range(ROUNDS)]
    print(f"{arguments.rows:,} rows; medians of {ROUNDS} rounds")
    for place, name in enumerate(commands):
        seconds, megabytes = map(median, zip(*(own[place] for own in rounds), strict=True))
        ratio = median(own[0][0] / own[place][0] for own in rounds)
        print(f"{name:32} {seconds:5.1f} CPU s {megabytes:6,.0f} MB   whyso takes {ratio:.2f} times that")


if __name__ == "__main__":
    main()
