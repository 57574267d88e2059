"""Made-up loan applications, whose risk follows a ratio and the age of an account."""

import numpy as np
import pandas as pd

from whyso import Classifier

DERIVED = {"loan_to_income": "amount / income", "account_days": "days(opened_on, applied_on)"}
SPEC = {"derived": DERIVED}
SPEC_TEXT = "[derived]\n" + "".join(f'{name} = "{text}"\n' for name, text in DERIVED.items())


def applications(rows=400, seed=0):
    """Dates are ISO text. A few incomes are 0, and a few values of each column are missing."""
    rng = np.random.default_rng(seed)
    applied = np.datetime64("2024-01-01") + rng.integers(0, 365, rows)
    days, income = rng.integers(0, 1000, rows), rng.integers(10, 100, rows) * (rng.random(rows) > 0.03)
    table = pd.DataFrame(
        {
            "amount": (np.maximum(income, 10) * rng.uniform(0.5, 6, rows)).round(),
            "income": income.astype(float),
            "home": rng.choice(["own", "rent", "free"], rows),
            "opened_on": (applied - days).astype(str),
            "applied_on": applied.astype(str),
        }
    )
    bad = (table.amount > 4.5 * income) | ((days < 250) & (table.home != "own"))
    table = table.mask(rng.random(table.shape) < 0.02)
    return table.assign(outcome=np.where(bad ^ (rng.random(rows) < 0.03), "bad", "good"))


def fitted(algorithm, columns=None, **options):
    table, spec = applications(), SPEC | {"columns": columns or {}}
    return Classifier(algorithm, options, positive="bad", spec=spec).fit(table.iloc[:, :-1], table.outcome)
