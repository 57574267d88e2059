"""Reads a folder of benchmark tables: NAME.csv, folds/NAME.txt, datasets.json and peers.csv."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

LABEL = "class"


def catalogue(folder: Path) -> dict[str, Any]:
    entries: dict[str, Any] = json.loads((folder / "datasets.json").read_text(encoding="utf-8"))
    return entries


def small_sets(folder: Path) -> list[str]:
    return [name for name, entry in catalogue(folder).items() if not entry.get("large")]


def read_set(folder: Path, name: str) -> tuple[pd.DataFrame, "pd.Series[Any]"]:
    """The features, with nominal columns as categories, and the labels."""
    types = dict.fromkeys([*catalogue(folder)[name]["nominal"], LABEL], "category")
    table = pd.read_csv(folder / f"{name}.csv", dtype=types, keep_default_na=False, na_values=[""])
    return table.drop(columns=LABEL), table[LABEL]


def read_folds(folder: Path, name: str) -> NDArray[np.int64]:
    return np.loadtxt(folder / "folds" / f"{name}.txt", dtype=np.int64)
