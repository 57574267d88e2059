from pathlib import Path

from whyso import load
from whyso.cli import demo

APPLICANT = {"income": -999, "debt_ratio": 0.7, "late_payments": 3, "years_employed": 1, "home": "own"}


def test_the_demo_has_a_scorecard_with_the_specs_codes_and_a_policy_around_it(tmp_path):
    demo.prepare_demo(str(tmp_path), "http://127.0.0.1:8000")
    (result,) = load(tmp_path / "made-up-credit" / "1.whyso").predict([APPLICANT])
    texts = {own["code"]: own["text"] for own in result["reason_codes"]}
    assert result["prediction"] == "bad"
    assert (texts["R01"], texts["R03"]) == ("Annual income is missing", "Too many late payments")
    own = {"age": 30, "amount": 9000, "address_state": "NY", "licence_state": "NY", "income": 30000}
    (decided,) = load(tmp_path / "made-up-lending" / "1.whyso").predict([APPLICANT | own])
    assert (decided["prediction"], len(decided["reason_codes"])) == ("decline", 4)


def test_the_docs_show_the_demos_policy():
    page = Path(__file__).parents[2] / "docs" / "policies.md"
    assert Path(demo.__file__).with_name("lending.rules").read_text() in page.read_text(encoding="utf-8")


def test_the_docs_show_the_demos_spec():
    page = Path(__file__).parents[2] / "docs" / "tutorial.md"
    assert Path(demo.__file__).with_name("credit.toml").read_text() in page.read_text(encoding="utf-8")
