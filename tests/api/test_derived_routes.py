"""Derived features, dates and unknown categories on every route, and in the log."""

import json

import jsonschema
import pytest

from tests.support import checker
from tests.support.applications import DERIVED, applications, fitted
from tests.support.tables import records_of
from whyso.rulelang.compiler import compile_rules
from whyso.schema.spec import Spec
from whyso.store.card import Card
from whyso.store.format.model_file import to_bytes

RECORDS = records_of(applications(200, seed=1))
ON_A_BOAT = RECORDS[0] | {"home": "boat"}


@pytest.fixture
def api(api_with, tmp_path):
    """loans@1 refuses an unknown home, and loans@2 takes it as other."""
    api = api_with(decision_log=str(tmp_path / "log"))
    for columns in {}, {"home": {"unseen": "other"}}:
        model = fitted("logistic", columns).model_
        api.admin("POST", "/v1/models/loans/versions", to_bytes(model.fitted, model.card))
    return api


def infer(api, version, record, **parameters):
    types = {name: "BYTES" if isinstance(value, str) else "FP64" for name, value in record.items()}
    tensors = [{"name": n, "datatype": types[n], "shape": [1], "data": [v]} for n, v in record.items()]
    body = {"inputs": tensors, "parameters": parameters, "outputs": [{"name": "reason"}]}
    return api.post(f"/v2/models/loans/versions/{version}/infer", body)


def test_every_route_explains_the_derived_values_and_the_log_replays(api, whyso, models, tmp_path):
    few = api.post("/v1/models/loans@1/explain", {"records": RECORDS[:3], "counterfactual": {}}).json[
        "results"
    ]
    many = json.loads(api.raw_post("/v1/models/loans@1/explain", json.dumps({"records": RECORDS}))[1])[
        "results"
    ]
    for result, record in [*zip(few, RECORDS, strict=False), *zip(many, RECORDS, strict=True)]:
        assert {own["name"]: own["expression"] for own in result["explanation"]["derived"]} == DERIVED
        checker.check(result, record)
    assert infer(api, 1, RECORDS[0]).json["outputs"][0]["data"] == [few[0]["reason"]]
    whyso("replay", tmp_path / "log", "--models", models)


def test_callers_are_shown_the_raw_columns(api):
    metadata = api.get("/v1/models/loans@2").json
    assert [own["name"] for own in metadata["features"]] == list(metadata["example"]) == list(RECORDS[0])
    assert {own["name"]: own["expression"] for own in metadata["derived"]} == DERIVED
    assert [own["name"] for own in api.get("/v2/models/loans").json["inputs"]] == list(RECORDS[0])
    validator = jsonschema.Draft202012Validator(metadata["record_schema"])
    for change, valid in ({}, True), ({"opened_on": "3/4/2024"}, False), ({"account_days": 1}, False):
        assert validator.is_valid(ON_A_BOAT | change) == valid
        assert (
            api.post("/v1/models/loans@2/predict", {"records": [ON_A_BOAT | change]}).status == 200
        ) == valid


@pytest.mark.parametrize(
    ("version", "asked", "status"),
    [(1, {}, 422), (1, {"unseen": "other"}, 200), (2, {}, 200), (2, {"unseen": "error"}, 422)],
)
def test_a_requests_unseen_wins_over_the_stored_one(api, version, asked, status):
    for others in [], RECORDS:
        body = json.dumps({"records": [*others, ON_A_BOAT], **asked})
        assert api.raw_post(f"/v1/models/loans@{version}/predict", body)[0] == status
    assert (infer(api, version, ON_A_BOAT, **asked).status == 200) == (status == 200)


def test_the_log_keeps_not_given_apart_from_error(api, whyso, models, tmp_path):
    for record, asked in (ON_A_BOAT, {}), (RECORDS[0], {"unseen": "error"}), (ON_A_BOAT, {"unseen": "other"}):
        api.post("/v1/models/loans@2/predict", {"records": [record], **asked})
    (file,) = (tmp_path / "log").rglob("*.jsonl")
    logged = [json.loads(line)["options"]["unseen"] for line in file.read_text().splitlines()]
    assert logged == [None, "error", "other"]
    whyso("replay", tmp_path / "log", "--models", models)


def test_a_model_is_served_though_its_typical_values_give_a_refused_ratio(api_with):
    spec = Spec.of({"derived": {"ratio": "a / b"}, "columns": {"ratio": {"required": True, "min": 2}}})
    api, model = api_with(), compile_rules("IF ratio > 4 THEN no ELSE yes", spec=spec)
    api.admin("POST", "/v1/models/ratio/versions", to_bytes(model, Card("compiled")))
    example = api.get("/v1/models/ratio").json["example"]
    assert api.post("/v1/models/ratio/predict", {"records": [example]}).status == 200
