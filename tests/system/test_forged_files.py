"""Many more forged model files than the quick tests try."""

import random
from pathlib import Path

import numpy as np
import pytest

from tests.support.mutation import loads_and_answers, mutant

FILES = sorted((Path(__file__).parents[1] / "frozen").glob("format-*/models/*/1.whyso"))


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.parent.name)
def test_a_forged_file_is_refused_or_works(file, monkeypatch):
    rng, content, outcomes = random.Random(1), file.read_bytes(), set()
    for _ in range(1000):
        with np.errstate(all="ignore"):
            forged = mutant(content, rng)
        outcomes.add(loads_and_answers(forged, monkeypatch))
    assert outcomes == {True, False}
