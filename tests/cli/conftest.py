from pathlib import Path

import pytest


@pytest.fixture
def loans(whyso):
    """A table in which the young who do not own a home are refused."""
    rows = [(age, home) for age in range(20, 60) for home in ("own", "rent", "free")]
    lines = (f"{age},{home},{'no' if age < 35 and home != 'own' else 'yes'}\n" for age, home in rows)
    Path("loans.csv").write_text("age,home,y\n" + "".join(lines))
    return "loans.csv"


@pytest.fixture
def train(whyso, loans):
    def run(*flags, data=loans, **how):
        return whyso("train", data, "--target", "y", "-a", "ripper", "--folds", 0, *flags, **how)

    return run
