"""`whyso evaluate`, with intervals, subgroups and the report, beside `whyso predict` on the same large table.

python -m benchmarks.validation DATA_FOLDER [--rows 1000000]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.bulk_predict import WHYSO, measured

# A tree is the quickest to predict with; a logistic regression has the most distinct risks to sort.
ALGORITHMS = ("cart", "logistic")


def drawn_rows(source: Path, count: int) -> pd.DataFrame:
    """Ages get a fraction, so that repeats of a row do not tie."""
    rng = np.random.default_rng(0)
    table = pd.read_csv(source).sample(count, replace=True, random_state=rng)
    return table.assign(age=(table.age + rng.random(count)).round(4))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    adult = arguments.folder / "adult.csv"
    table = drawn_rows(adult, arguments.rows)
    print(f"{arguments.rows:,} rows, in CPU seconds")
    with tempfile.TemporaryDirectory() as scratch:
        whyso, files = (
            [*WHYSO, "--models", scratch],
            [Path(scratch, f"rows.{end}") for end in ("csv", "parquet")],
        )
        table.to_csv(files[0], index=False)
        table.to_parquet(files[1], index=False)
        evidence = "--by", "sex", "--by", "race", "--report", Path(scratch, "report.html")
        for name in ALGORITHMS:
            measured(*whyso, "train", adult, "--target", "class", "-a", name, "--name", name, "--folds", 0)
            for file in files:
                predicting, _ = measured(*whyso, "predict", name, file, "--output", file.with_stem("answers"))
                evaluating, _ = measured(*whyso, "evaluate", name, file, *evidence)
                print(
                    f"{name:9}{file.suffix:9} predict {predicting:5.1f}  evaluate {evaluating:5.1f}  "
                    f"{evaluating / predicting:.2f} times as long",
                    flush=True,
                )


if __name__ == "__main__":
    main()
