"""Exported SQL on real servers. Needs root, Debian's PostgreSQL, `mysqld` and `mariadbd`."""

import random

import pytest

from tests.export import test_policy_sql as policy_sql
from tests.schema.test_expressions import random_text
from tests.support import sql_servers
from tests.support.exportable import (
    HOSTILE,
    assert_same_answers,
    boolean_models,
    edge_records,
    every_model,
    model_named,
    random_card,
    random_linear,
    random_tree,
)
from tests.support.expressions import value_of
from tests.support.policies import policy
from whyso.errors import InvalidInput
from whyso.export.sql import sql_export
from whyso.models.base import REASON_CODE_COLUMNS
from whyso.rulelang.compiler import compile_rules
from whyso.schema import Feature, Schema, Target
from whyso.schema.spec import Spec

TWO_CLASSES = Target("y", ("a", "b"), (1.0, 2.0))


@pytest.fixture(scope="module", params=["postgresql", "mysql", "mariadb"])
def database(request):
    with getattr(sql_servers, request.param)() as started:
        yield started


def run(database, model, records, numbers="DOUBLE PRECISION", categories="TEXT"):
    by_kind = {"numeric": numbers, "nominal": categories, "date": "DATE"}
    types = {own.name: by_kind[own.kind] for own in model.schema.inputs}
    return database.answers(sql_export(model, "records", dialect=database.dialect), types, records)


def check(database, model, records=None, **types):
    records = records or edge_records(model, 150)
    assert_same_answers(model, records, run(database, model, records, **types))


def each_kind(schema):
    return [random_tree(schema, 6), random_card(schema), random_linear(schema)]


@every_model
def test_sql_gives_the_models_answers(database, case):
    if database.dialect == "mysql" and case.startswith("hostile"):
        with pytest.raises(InvalidInput, match="MySQL cannot hold the name"):
            check(database, model_named(case))
    else:
        check(database, model_named(case))


@pytest.mark.parametrize("other_quoting", [False, True])
def test_users_text_stays_text_however_the_server_reads_quotes(database, other_quoting):
    setting, value = {
        "mysql": ("sql_mode", "'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'"),
        "postgresql": ("standard_conforming_strings", "off"),
    }[database.dialect]
    features = tuple(Feature(name, "nominal", HOSTILE) for name in (*HOSTILE[:3], "a`b", "50%", "größe"))
    database.execute(f"SET {setting} = {value if other_quoting else 'DEFAULT'}")
    try:
        for model in each_kind(Schema(features, Target("select", tuple(sorted(HOSTILE[:3:2])), (1.0, 2.0)))):
            check(database, model)
    finally:
        database.execute(f"SET {setting} = DEFAULT")


def test_categories_that_a_collation_takes_for_the_same_stay_apart(database):
    alike = Feature("word", "nominal", ("cote", "Cote", "côte", "cote ", "😀", "😁"))
    for model in each_kind(Schema((alike,), TWO_CLASSES)):
        check(database, model)


def test_long_names_do_not_collide(database):
    names = [f"{'months_since_the_last_payment_' * 2}{end}" for end in "ab"]
    card = random_card(Schema(tuple(Feature(name, "numeric") for name in names), TWO_CLASSES))
    check(database, card)
    [row] = run(database, card, edge_records(card, 1))
    assert sum(name.startswith("points_months") for name in row) == 2


@pytest.mark.parametrize(
    ("column_type", "stored"),
    [("BOOLEAN", (False, True)), ("INTEGER", (0, 1)), ("TEXT", ("False", "True")), ("BIT(1)", (0, 1))],
)
def test_a_boolean_is_its_category_however_it_is_stored(database, column_type, stored):
    for model in boolean_models(("False", "True")):
        rows = run(database, model, [{"insured": own} for own in (*stored, None)], categories=column_type)
        assert_same_answers(model, [{"insured": own} for own in (False, True, None)], rows)


@pytest.mark.parametrize("column_type", ["INTEGER", "NUMERIC(8, 2)"])
def test_numbers_need_not_be_doubles(database, column_type):
    records = [{"x": number} for number in (*range(10, 70, 5), None)]
    for model in each_kind(Schema((Feature("x", "numeric"),), TWO_CLASSES)):
        check(database, model, records, numbers=column_type)


@pytest.mark.parametrize("codes", [("1", "2", "10"), ("1.0", "2.0", "10.0")])
def test_categories_may_be_in_a_column_of_integers(database, codes):
    records = [{"code": code} for code in (1, 2, 10, 7, None)]
    for model in each_kind(Schema((Feature("code", "nominal", codes),), TWO_CLASSES)):
        check(database, model, records, categories="INTEGER")


def test_thousands_of_voting_rules_stay_within_the_servers_limits(database):
    rules = "".join(f"IF x > {bound} THEN {'ab'[bound % 2]}\n" for bound in range(1100))
    check(database, compile_rules(f"VOTE\n{rules}ELSE b"))


def test_random_expressions_have_the_same_values_and_nulls(database):
    rng = random.Random(0)
    derived = {f"x{number}": random_text(rng) for number in range(40)}
    model = compile_rules("IF x0 > 0 THEN y ELSE n", spec=Spec.of({"derived": derived}))
    dates = ["2024-02-29", "1969-12-31 23:59:59", "2023-01-01 00:30:00", None]
    choices = {"a": [0, 7, -2, None], "b": [0, 3, 2], "net income": [2.5, 1e9, None], "d": dates, "e": dates}
    records = [{name: rng.choice(values) for name, values in choices.items()} for _ in range(40)]
    time = "DATETIME" if database.dialect == "mysql" else "TIMESTAMP"
    types = {"a": "INTEGER", "b": "INTEGER", "net income": "DOUBLE PRECISION", "d": time, "e": time}
    rows = database.answers(sql_export(model, "records", dialect=database.dialect), types, records)
    for record, row in zip(records, rows, strict=True):
        for name, text in derived.items():
            value = value_of(text, record)
            assert row[name] == (value and pytest.approx(value, rel=1e-12)), (text, record)


@pytest.mark.parametrize("algorithm", ["scorecard", "logistic"])
def test_a_model_with_derived_features_gives_its_answers(database, algorithm):
    model = policy_sql.model(algorithm).fitted
    check(database, model, policy_sql.sample(model.schema.inputs))


@pytest.mark.parametrize(("one", "two"), [("scorecard", "logistic"), ("policy", "scorecard")])
def test_a_policy_gives_its_answers_values_and_codes(database, one, two):
    rules = policy(policy_sql.RULES, one=policy_sql.model(one), two=policy_sql.model(two))
    records = policy_sql.sample(rules.fitted.schema.inputs)
    results = rules.explain(records, unseen="missing")
    for row, result in zip(run(database, rules.fitted, records), results, strict=True):
        assert (row["prediction"], row["decided_by"]) == (result["prediction"], result["explanation"]["id"])
        for derived in result["explanation"]["derived"]:
            assert row[derived["name"]] == pytest.approx(derived["value"], abs=1e-9)
        codes = filter(None, (row[name] for name in REASON_CODE_COLUMNS))
        assert list(codes) == [own["code"] for own in result["reason_codes"]]


def test_an_overflow_is_the_servers_error_and_never_an_answer(database):
    model = compile_rules("IF square > 0 THEN y ELSE n", spec=Spec.of({"derived": {"square": "x * x"}}))
    with pytest.raises(Exception, match="out of range"):
        run(database, model, [{"x": 1e300}])
