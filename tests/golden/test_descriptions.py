"""What `whyso show` prints for the frozen models. After a deliberate change: UPDATE_GOLDEN=1 make test"""

import os
from pathlib import Path

import pytest

GOLDEN = Path(__file__).parent / "descriptions"
MODELS = Path(__file__).parents[1] / "frozen" / "format-1" / "models"


@pytest.mark.parametrize("name", sorted(folder.name for folder in MODELS.iterdir()))
def test_a_description_matches_its_golden_file(whyso, name):
    printed, golden = whyso("show", f"{name}@1", "--models", MODELS).stdout, GOLDEN / f"{name}.txt"
    if os.environ.get("UPDATE_GOLDEN"):
        golden.write_text(printed, encoding="utf-8")
    assert printed == golden.read_text(encoding="utf-8")
