"""Later made-up applications, which the scorecard never saw, with the columns that only the policy reads.

`python -m whyso.cli.demo.lending > applications.csv` writes them as a table.
"""

import sys

import numpy as np
import pandas as pd

from whyso.cli.demo.credit import applications

_STATES = ["CA", "IL", "NY", "TX"]


def later_applications(count: int = 2_000) -> pd.DataFrame:
    rng = np.random.RandomState(2)
    address, moved = rng.choice(_STATES, count), rng.random_sample(count) < 0.04
    added = {
        "age": rng.randint(17, 70, count),
        "amount": rng.lognormal(9.8, 0.7, count).round(-2).astype(int),
        "address_state": address,
        "licence_state": np.where(moved, rng.choice(_STATES, count), address),
    }
    return pd.DataFrame(added).join(applications(count, seed=1))


if __name__ == "__main__":
    later_applications().to_csv(sys.stdout, index=False)
