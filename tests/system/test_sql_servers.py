"""Exported SQL on real servers. Needs root, Debian's PostgreSQL, `mysqld` and `mariadbd`."""

import pytest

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
from whyso.errors import InvalidInput
from whyso.export.sql import sql_export
from whyso.rulelang.compiler import compile_rules
from whyso.schema import Feature, Schema, Target

TWO_CLASSES = Target("y", ("a", "b"), (1.0, 2.0))


@pytest.fixture(scope="module", params=["postgresql", "mysql", "mariadb"])
def database(request):
    with getattr(sql_servers, request.param)() as started:
        yield started


def run(database, model, records, numbers="DOUBLE PRECISION", categories="TEXT"):
    types = {own.name: numbers if own.numeric else categories for own in model.schema.inputs}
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
