"""Compiles every learner ahead of its first use: python -m whyso.training.precompile"""

import numpy as np
import pandas as pd

from whyso.tables.datasets.frames import dataset_of
from whyso.training.learners import LEARNERS
from whyso.training.recipe import Recipe

_ROWS = 200


def precompile() -> None:
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"amount": rng.normal(size=_ROWS), "grade": rng.choice(list("abc"), _ROWS)})
    risks = table["amount"] + (table["grade"] == "a") + rng.normal(size=_ROWS) / 2
    for name, learner in LEARNERS.items():
        answers = risks if learner.regression else risks > 1
        columns = table[["grade"]] if name == "id3" else table  # It takes no numbers.
        Recipe.of(name).fit(dataset_of(columns, answers, regression=learner.regression))


if __name__ == "__main__":
    precompile()
