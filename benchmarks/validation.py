"""`whyso evaluate`, with intervals and subgroups, beside `whyso predict` on the same large CSV.

python -m benchmarks.validation DATA_FOLDER [--rows 1000000]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.bulk_predict import WHYSO, measured

# A rule list is the quickest to predict with; a logistic regression has the most distinct risks to sort.
ALGORITHMS = ("auto", "scorecard", "logistic")


def draw_rows(source: Path, count: int, destination: Path) -> None:
    """Ages get a fraction, so that repeats of a row do not tie."""
    rng = np.random.default_rng(0)
    table = pd.read_csv(source).sample(count, replace=True, random_state=rng)
    table.assign(age=(table.age + rng.random(count)).round(4)).to_csv(destination, index=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    adult = arguments.folder / "adult.csv"
    print(f"{arguments.rows:,} rows, in CPU seconds, and as a multiple of predict's")
    with tempfile.TemporaryDirectory() as scratch:
        large, output, report = (Path(scratch, name) for name in ("large.csv", "out.csv", "report.html"))
        whyso = [*WHYSO, "--models", scratch]
        draw_rows(adult, arguments.rows, large)
        for name in ALGORITHMS:
            measured(*whyso, "train", adult, "--target", "class", "-a", name, "--name", name, "--folds", 0)
            predicting, _ = measured(*whyso, "predict", name, large, "--output", output)
            plain, _ = measured(*whyso, "evaluate", name, large)
            full, _ = measured(
                *whyso, "evaluate", name, large, "--by", "sex", "--by", "race", "--report", report
            )
            print(
                f"{name:10} predict {predicting:5.1f}   evaluate {plain:5.1f} ({plain / predicting:.2f})   "
                f"with --by twice and --report {full:5.1f} ({full / predicting:.2f})"
            )


if __name__ == "__main__":
    main()
