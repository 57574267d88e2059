"""A policy over HTTP, in the decision log and in the console."""

import json
from pathlib import Path

import pytest

from tests.support import checker
from whyso import load
from whyso.cli import demo
from whyso.cli.demo.credit import applications
from whyso.cli.demo.lending import later_applications

DEMO = Path(demo.__file__).parent
TABLE = later_applications(150).drop(columns="outcome")
RECORDS = TABLE.to_dict("records")


@pytest.fixture
def lending(whyso, models):
    applications(1500).to_csv("loans.csv", index=False)
    later_applications(300).to_csv("later.csv", index=False)
    flags = "--target=outcome", "--positive=bad", "--folds=0", "--spec", DEMO / "credit.toml"
    whyso("train", "loans.csv", "-a", "scorecard", "--name=made-up-credit", "--models", models, *flags)
    whyso("compile", DEMO / "lending.rules", "--data=later.csv", "--models", models)
    return load(models / "lending" / "1.whyso")


def test_every_route_gives_the_same_decisions(api, lending):
    expected = lending.predict(RECORDS)
    for body in {"records": RECORDS}, {"columns": TABLE.to_dict("list")}:
        assert api.post("/v1/models/lending/predict", body).json["results"] == expected
    reply = api.post("/v1/models/lending/explain", {"records": RECORDS[:30]}).json
    sha256 = api.get("/v1/models/made-up-credit").json["sha256"]
    for result, record in zip(reply["results"], RECORDS, strict=False):
        checker.check(result, record | {"income": None if record["income"] < 0 else record["income"]})
        assert result["explanation"]["derived"][1]["sha256"] == sha256
    types = {name: "BYTES" if isinstance(value, str) else "FP64" for name, value in RECORDS[0].items()}
    inputs = [
        {"name": name, "datatype": types[name], "shape": [len(TABLE)], "data": values}
        for name, values in TABLE.to_dict("list").items()
    ]
    outputs = {
        own["name"]: own["data"]
        for own in api.post("/v2/models/lending/infer", {"inputs": inputs}).json["outputs"]
    }
    assert outputs["prediction"] == [result["prediction"] for result in expected]
    assert list(map(json.loads, outputs["reason_codes"])) == [result["reason_codes"] for result in expected]
    assert outputs["reason_code_2"] == [
        own["reason_codes"][1]["code"] if own["reason_codes"][1:] else "" for own in expected
    ]


def test_its_example_is_answered_and_a_bad_record_refused_by_name(api, lending):
    metadata = api.get("/v1/models/lending").json
    assert (metadata["family"], metadata["classes"]) == ("policy", ["approve", "decline", "refer"])
    assert api.post("/v1/models/lending/predict", {"records": [metadata["example"]]}).status == 200
    for change in {"debt_ratio": -1}, {"risk": 0.0}:
        reply = api.post("/v1/models/lending/predict", {"records": [RECORDS[0] | change]})
        assert (reply.json["code"], reply.json["details"][0]["feature"]) == ("invalid_records", *change)


def test_logged_decisions_replay_without_the_model_that_was_copied(api_with, whyso, models, lending):
    asked = {"records": RECORDS[:12], "minimal": True, "counterfactual": {"to": "approve"}}
    assert api_with(decision_log="log").post("/v1/models/lending/explain", asked).status == 200
    (models / "made-up-credit").rename("gone")
    report = json.loads(whyso("replay", "log", "--models", models, "--json").stdout)
    assert (report["total"], report["same"]) == (12, 12)


def test_the_page_shows_the_rules_the_outcomes_and_the_copy(whyso, models, lending):
    whyso("show", "lending", "--html=page.html", "--models", models)
    page = Path("page.html").read_text(encoding="utf-8")
    for text in "address_state != COLUMN licence_state", "CODE FROM risk", "rate of bad", "base points":
        assert text in page
