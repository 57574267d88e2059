import json
import re

import pytest
from jsonschema import Draft202012Validator, ValidationError

from tests.support import checker
from tests.support.openapi import assert_conforms, document
from tests.support.tables import fit_predictor, loans, records_of
from whyso.api.v1.explanations import EXPLANATIONS

BROWSER = {"Accept": "text/html"}
EXPLAIN = "/v1/models/{reference}/explain"


def operations():
    return [operation for methods in document()["paths"].values() for operation in methods.values()]


def json_content(holder):
    return holder.get("content", {}).get("application/json", {})


def example_results():
    examples = json_content(document()["paths"][EXPLAIN]["post"]["responses"]["200"])["examples"]
    return [result for example in examples.values() for result in example["value"]["results"]]


def observed_in(evidence):
    """The record, as far as the evidence tells of it."""
    if isinstance(evidence, list):
        return {name: value for item in evidence for name, value in observed_in(item).items()}
    if not isinstance(evidence, dict):
        return {}
    own = {evidence["feature"]: evidence["observed"]} if "observed" in evidence else {}
    return own | observed_in(list(evidence.values()))


def test_every_schema_is_sound_and_every_reference_leads_somewhere():
    schemas = document()["components"]["schemas"]
    for schema in schemas.values():
        Draft202012Validator.check_schema(schema)
    assert set(re.findall(r"#/components/schemas/(\w+)", str(document()))) == schemas.keys()


def test_every_request_has_an_example_and_every_example_fits_its_schema():
    requests = [json_content(own.get("requestBody", {})) for own in operations()]
    replies = [json_content(reply) for own in operations() for reply in own["responses"].values()]
    illustrated = [*filter(None, requests), *(content for content in replies if "examples" in content)]
    for content in illustrated:
        for example in content["examples"].values():
            assert_conforms(example["value"], content["schema"]["$ref"].rpartition("/")[2])


def test_every_kind_of_evidence_has_an_example_from_which_its_answer_follows():
    assert {result["explanation"]["kind"] for result in example_results()} == EXPLANATIONS.keys()
    for result in example_results():
        if "derived" not in result["explanation"]:  # An expression's operands are not in the evidence.
            checker.check(result, observed_in(result["explanation"]))


@pytest.mark.parametrize(
    ("algorithm", "options", "key"),
    [("knn", {"k": 3}, '"values"'), ("svm", {"C": 1}, '"values"'), ("rote", {}, '"rows"')],
)
def test_revealed_and_merged_rows_and_counterfactuals_are_described(algorithm, options, key):
    table = loans(40).iloc[[*range(40), *[0] * 200]]
    model = fit_predictor(algorithm, table, reveal_examples=True, **options)
    [result] = model.explain(records_of(table)[:1], counterfactual=True)
    assert key in json.dumps(result["explanation"])
    assert_conforms(result, "Result")


@pytest.mark.parametrize("change", [{"kind": "votes"}, {"kind": "new"}, {"paths": [{}]}, {"other": 1}])
def test_the_schema_refuses_evidence_of_the_wrong_shape(change):
    evidence = example_results()[0]["explanation"]
    assert_conforms(evidence, "Explanation")
    with pytest.raises(ValidationError):
        assert_conforms(evidence | change, "Explanation")


def test_a_browser_without_the_token_gets_only_the_viewer(api_with):
    guarded = api_with(api_token="caller")
    client = guarded.app.test_client()
    page = client.get("/docs", headers=BROWSER, buffered=True)
    assert (page.status_code, page.data) == (401, api_with().get("/docs").body)
    links = re.findall(r'(?:href|src)="([^"]+)"', page.text)
    statuses = {link: guarded.get(f"/{link}").status for link in links if link != "./"}
    assert statuses == {"console.svg": 200, "docs.css": 200, "docs.js": 200, "openapi.json": 401}


def test_the_viewer_may_load_nothing_from_elsewhere_and_run_nothing_inline(api):
    policy = dict(
        own.split(maxsplit=1) for own in api.get("/docs").headers["Content-Security-Policy"].split(";")
    )
    assert policy.pop("img-src") == "'self' data:"
    assert policy["default-src"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'"}
