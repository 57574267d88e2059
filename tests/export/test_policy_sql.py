"""A policy's SQL gives the policy's answers, in SQLite and in DuckDB."""

from functools import cache

import pytest

from tests.export.test_sql import every_engine, run
from tests.support import applications
from tests.support.policies import policy, rule_file
from tests.support.tables import records_of
from whyso.errors import InvalidInput
from whyso.export.formats import export
from whyso.inference.predictor import Predictor
from whyso.store.card import Card
from whyso.tables.datasets.frames import dataset_of
from whyso.training.rules.written import measured_on

RULES = """
MISSING amount {0}
LET loan_to_income = amount / (income + 1)
LET risk = probability(one@1, bad)
LET second = probability(two@1, bad)
LET gap = abs(risk - second)
IF opened_on is missing THEN refer CODE K01
IF opened_on >= COLUMN applied_on THEN refer CODE K02
IF home != COLUMN stated AND loan_to_income > 5 THEN refer
IF home = boat AND risk < 0.3 THEN refer
IF risk >= 0.41 THEN decline CODE FROM risk
IF second > COLUMN risk AND gap > 0.11 THEN refer
ELSE approve CODE OK
"""


@cache
def model(algorithm):
    if algorithm != "policy":
        return applications.fitted(algorithm, {"home": {"code": "H"}, "loan_to_income": {"max": 5000}}).model_
    table = applications.applications()
    source = rule_file(
        "LET risk = probability(m@1, bad) IF risk > 0.3 THEN bad CODE FROM risk ELSE good",
        m=model("scorecard"),
    )
    data = dataset_of(table.iloc[:, :-1], table.outcome, spec=source.assumed)
    return Predictor(measured_on(source.compile(data.schema), data), Card("compiled"))


def sample(features):
    records = records_of(applications.applications(200, seed=1))
    for place, record in enumerate(records):
        record["stated"] = [record["home"], "own", None][place % 3]
        record["home"] = {0: "boat", 1: "tent"}.get(place % 7, record["home"])
        record["amount"] = record["amount"] if place % 19 else 0
    return [{feature.name: record[feature.name] for feature in features} for record in records]


@every_engine
@pytest.mark.parametrize(
    ("one", "two"), [("scorecard", "logistic"), ("cart", "auto"), ("policy", "scorecard")]
)
@pytest.mark.parametrize("spec", [{}, {"home": {"unseen": "other"}}])
def test_sql_gives_the_policys_answers_values_and_codes(engine, one, two, spec):
    rules = policy(RULES, {"columns": spec}, one=model(one), two=model(two))
    features = rules.fitted.encoder.features
    records = sample(features)
    query = export(rules.fitted, "lending", "sql", "records", "", engine)
    results = rules.explain(records, unseen=None if spec else "missing")
    assert len({result["explanation"]["id"] for result in results}) >= 5
    for row, result in zip(run(engine, query, features, records), results, strict=True):
        assert (row["prediction"], row["decided_by"]) == (result["prediction"], result["explanation"]["id"])
        for derived in result["explanation"]["derived"]:
            assert row[derived["name"]] == pytest.approx(derived["value"], abs=1e-9)
        if one != "cart" or row["prediction"] != "decline":
            codes = [row[f"reason_code_{rank}"] for rank in (1, 2, 3, 4)]
            assert list(filter(None, codes)) == [own["code"] for own in result["reason_codes"]]
    assert ("reason codes from one@1 are NULL" in query) == (one == "cart")


@every_engine
def test_a_row_that_a_model_refuses_has_no_answer(engine):
    rules = policy("LET risk = probability(m@1, bad) ELSE approve", m=model("logistic")).fitted
    features = rules.encoder.features
    records = [sample(features)[2] | {"income": 1, "amount": amount} for amount in (5000, 5001)]
    rows = run(engine, export(rules, "lending", "sql", "records", "", engine), features, records)
    assert [row["prediction"] for row in rows] == ["approve", None]


@pytest.mark.parametrize(
    ("text", "language", "complaint"),
    [
        ("LET risk = probability(bayes@1, bad) ELSE a", "sql", "holds bayes@1, which is a bayes model"),
        ("LET prediction = 1 ELSE a CODE K", "sql", "--prefix"),
        ("ELSE a CODE K", "pmml", "is a policy"),
    ],
)
def test_what_cannot_be_exported_is_refused_by_name(text, language, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        export(policy(text, bayes=model("naive-bayes")).fitted, "lending", language, "records", "")
