"""The limit for `bulk_predict`: Arrow reads one CSV file and writes another, with no model between.

python -m benchmarks.bulk_predict_peer INPUT OUTPUT [ANSWERS.arrow]
"""

import sys

import pyarrow as pa
from pyarrow import csv


def copy(source: str, output: str, answers: str | None = None) -> None:
    """With `answers`, which are mapped into memory ready-made, it writes those in place of the input."""
    table = csv.read_csv(source)
    csv.write_csv(pa.ipc.open_file(pa.memory_map(answers)).read_all() if answers else table, output)


if __name__ == "__main__":
    copy(*sys.argv[1:])
