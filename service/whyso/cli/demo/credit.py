"""Made-up loan applications. No row is a person's, and the risks are invented.

`python -m whyso.cli.demo.credit > loans.csv` writes them as a table.
"""

import sys

import numpy as np
import pandas as pd

_HOME_RISK = {"own": -0.5, "mortgage": -0.3, "rent": 0.4}
_NOT_STATED = -999


def applications(count: int = 5_000, seed: int = 0) -> pd.DataFrame:
    # NumPy never changes the numbers that its legacy generator draws.
    rng = np.random.RandomState(seed)
    income = rng.lognormal(10.7, 0.45, count).round(-2)
    debt_ratio = rng.beta(2.5, 5, count).round(2)
    late_payments = rng.poisson(rng.gamma(0.6, 1.0, count))
    years_employed = rng.gamma(1.6, 4, count).astype(int)
    home = rng.choice(list(_HOME_RISK), count, p=[0.2, 0.35, 0.45])
    stated = rng.random_sample(count) > 0.06
    log_odds = (
        -3.5
        + np.where(stated, -1.3 * np.log(income / 45_000), 0.7)
        + 3.2 * debt_ratio
        + 0.65 * np.minimum(late_payments, 3)
        - 0.14 * np.minimum(years_employed, 8)
        + np.array([_HOME_RISK[own] for own in home])
    )
    defaulted = rng.logistic(size=count) < log_odds
    return pd.DataFrame(
        {
            "income": np.where(stated, income, _NOT_STATED).astype(int),
            "debt_ratio": debt_ratio,
            "late_payments": late_payments,
            "years_employed": years_employed,
            "home": home,
            "outcome": np.where(defaulted, "bad", "good"),
        }
    )


if __name__ == "__main__":
    applications().to_csv(sys.stdout, index=False)
