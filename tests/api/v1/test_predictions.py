import json

import pytest

from tests.support import checker
from tests.support.served import EVADER, ONE, rules_file, total, tree_file
from tests.support.tables import fit_predictor, loans, records_of
from whyso import load

PREDICT, EXPLAIN = "/v1/models/tax/predict", "/v1/models/tax/explain"


def test_results_are_those_that_python_gives(api, models):
    records = [EVADER, EVADER | {"refund": None}, EVADER | {"marital_status": " married "}]
    model = load(models / "tax/1.whyso")
    reply = api.post(EXPLAIN, {"records": records}).json
    assert (reply["model"], reply["version"]) == ("tax", 1)
    assert reply["sha256"] == api.get("/v1/models/tax").json["sha256"]
    assert reply["results"] == model.explain(records)
    assert api.post(PREDICT, {"records": records}).json["results"] == model.predict(records)


def test_a_batch_answered_in_slices_equals_the_whole(api, models):
    records = [EVADER | {"income": [None, row, 1e9][row % 3]} for row in range(3000)]
    results = api.post(EXPLAIN, {"records": records, "ids": list(range(3000))}).json["results"]
    assert [result.pop("id") for result in results] == list(range(3000))
    assert results == load(models / "tax/1.whyso").explain(records)


def test_columns_give_what_records_give(api):
    records = [EVADER, EVADER | {"income": None}, EVADER | {"refund": "maybe"}]
    columns = {name: [record[name] for record in records] for name in reversed(EVADER)}
    options = {"unseen": "missing", "ids": ["a", 2, "c"]}
    by_column = api.post(EXPLAIN, {"columns": columns, **options})
    assert by_column.json == api.post(EXPLAIN, {"records": records, **options}).json
    assert [result["id"] for result in by_column.json["results"]] == ["a", 2, "c"]
    assert by_column.json["results"][2]["warnings"][0]["code"] == "unseen_category"


@pytest.mark.parametrize("body", [{"records": []}, {"columns": {name: [] for name in EVADER}}])
def test_an_empty_batch_has_no_results(api, body):
    assert api.post(PREDICT, body).json["results"] == []


@pytest.mark.parametrize("algorithm", ["ripper", "knn"])
def test_the_checker_can_recompute_an_answer(api, tmp_path, algorithm):
    fit_predictor(algorithm, loans(120)).save(tmp_path / "loans.whyso")
    api.admin("POST", "/v1/models/loans/versions", (tmp_path / "loans.whyso").read_bytes())
    records = records_of(loans(20, seed=1))
    results = api.post("/v1/models/loans/explain", {"records": records}).json["results"]
    for result, record in zip(results, records, strict=True):
        checker.check(result, record)


@pytest.mark.parametrize(
    ("change", "feature", "words"),
    [
        ({"income": "95"}, "income", "takes a number"),
        ({"income": True}, "income", "takes a number"),
        ({"refund": "maybe"}, "refund", "'No', 'Yes'"),
        ({"refund": ["No"]}, "refund", "a list"),
        ({"refnud": "No"}, "refnud", "did you mean 'refund'"),
    ],
)
def test_one_bad_value_refuses_the_batch_by_name(api, change, feature, words):
    reply = api.post(PREDICT, {"records": [EVADER, EVADER | change]})
    (detail,) = reply.json["details"]
    assert (reply.status, reply.json["code"]) == (422, "invalid_records")
    assert (detail["record"], detail["feature"]) == (1, feature)
    assert words in detail["message"]


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"", 400, "empty"),
        (b'{"records": [', 400, "not valid JSON"),
        (b'{"records": [{"income": NaN}]}', 400, "not valid JSON"),
        (b'{"records": [{"income": 1e999}]}', 400, "not valid JSON"),
        (b'{"records": [{"refund": "\xff"}]}', 400, "not valid JSON"),
        (b'{"records": [{"refund": "\\ud800"}]}', 400, "not valid JSON"),
        ([EVADER], 422, "JSON object"),
        ({}, 422, "exactly one"),
        ({"record": [EVADER]}, 422, "did you mean 'records'"),
        ({"records": EVADER}, 422, "list of objects"),
        ({"records": None}, 422, "'records'"),
        ({"records": [3]}, 422, "must be an object"),
        ({"records": [{}]}, 422, "is absent"),
        ({"records": [], "columns": {}}, 422, "exactly one"),
        ({"columns": EVADER}, 422, "list of values"),
        ({"columns": {"refund": ["No"], "marital_status": []}}, 422, "'marital_status' has 0 values"),
        ({"columns": {"refund": ["No"]}}, 422, "is absent"),
        (ONE | {"ids": [1, 2]}, 422, "one id per record"),
        (ONE | {"ids": [{}]}, 422, "'ids'"),
        (ONE | {"unseen": "skip"}, 422, "error, missing"),
        (ONE | {"minimal": True}, 422, "/explain"),
    ],
)
def test_a_bad_body_is_refused_with_its_cause(api, body, status, words):
    reply = api.post(PREDICT, body)
    assert reply.status == status
    assert words in reply.json["error"]


def test_a_huge_number_is_answered_with_a_warning(api):
    (result,) = api.post(PREDICT, {"records": [EVADER | {"income": 1e308}]}).json["results"]
    assert (result["prediction"], result["warnings"][0]["code"]) == ("Yes", "out_of_range")


@pytest.mark.parametrize(
    ("method", "path", "status", "words"),
    [
        ("POST", "/v1/models/taxx/predict", 404, "did you mean 'tax'"),
        ("POST", "/v1/models/tax@9/predict", 404, "no version 9"),
        ("POST", "/v1/models/tax@beta/predict", 404, "no alias 'beta'"),
        ("POST", "/v1/models/.hidden/predict", 422, "not a model name"),
        ("POST", "/v1/predict", 404, "no route"),
        ("GET", PREDICT, 405, "POST"),
    ],
)
def test_a_wrong_address_is_refused_with_its_cause(api, method, path, status, words):
    reply = api.call(method, path, ONE)
    assert reply.status == status
    assert words in reply.json["error"]


@pytest.mark.parametrize("content", [tree_file, rules_file])
def test_explain_answers_why_not(api, content):
    api.admin("POST", "/v1/models/asked/versions", content())
    body = ONE | {"minimal": True, "counterfactual": {"to": "No", "fixed": ["refund", "marital_status"]}}
    (result,) = api.post("/v1/models/asked/explain", body).json["results"]
    assert result["counterfactual"] == {"changes": {"income": 80}, "prediction": "No", "optimal": True}
    assert {condition["feature"] for condition in result["minimal_reason"]} == set(EVADER)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"minimal": "yes"}, "true or false"),
        ({"counterfactual": {"to": "Perhaps"}}, "'No', 'Yes'"),
        ({"counterfactual": {"fixed": ["refnud"]}}, "did you mean 'refund'"),
    ],
)
def test_a_bad_inquiry_is_refused_even_without_records(api, options, words):
    reply = api.post(EXPLAIN, {"records": [], **options})
    assert reply.status == 422
    assert words in reply.json["error"]


def decisions(folder):
    return [json.loads(line) for file in folder.iterdir() for line in file.read_text().splitlines()]


@pytest.mark.parametrize("count", [1, 3000])
def test_each_decision_is_logged_under_its_id(api_with, tmp_path, count):
    api = api_with(decision_log=str(tmp_path / "log"))
    columns = {name: [value] * count for name, value in EVADER.items()}
    results = api.post(EXPLAIN, {"columns": columns, "ids": list(range(count))}).json["results"]
    lines = decisions(tmp_path / "log")
    assert [(line["id"], line["caller_id"], line["record"]) for line in lines] == [
        (result["decision_id"], row, EVADER) for row, result in enumerate(results)
    ]
    assert len({line["id"] for line in lines}) == count


def test_nothing_is_answered_that_cannot_be_logged(api_with, tmp_path):
    api = api_with(decision_log=str(tmp_path / "log"))
    (tmp_path / "log").rmdir()
    (tmp_path / "log").touch()
    reply = api.post(PREDICT, ONE)
    assert reply.status == 503
    assert "decision log" in reply.json["error"]
    assert b"whyso_predictions" not in api.get("/metrics").body
    assert total(api.get("/metrics").body, "whyso_feature_values_total") == 0
    (tmp_path / "log").unlink()
    assert api.post(PREDICT, ONE).status == 200


def test_a_refused_batch_logs_no_decision(api_with, tmp_path):
    api = api_with(decision_log=str(tmp_path / "log"))
    assert api.post(PREDICT, {"records": [EVADER, {}]}).status == 422
    assert decisions(tmp_path / "log") == []
