import sqlite3
from contextlib import closing
from dataclasses import replace

import duckdb
import pytest

from tests.support.exportable import (
    assert_same_answers,
    boolean_models,
    edge_records,
    every_model,
    model_named,
    random_tree,
)
from whyso.errors import InvalidInput, TooLarge
from whyso.export.sql import sql_export
from whyso.rulelang.compiler import compile_rules
from whyso.schema import Feature

ENGINES = {"sqlite": sqlite3.connect, "duckdb": duckdb.connect}
every_engine = pytest.mark.parametrize("engine", ENGINES)


def run(engine, query, features, records, category_type="TEXT"):
    columns = [
        '"{}" {}'.format(f.name.replace('"', '""'), "DOUBLE" if f.numeric else category_type)
        for f in features
    ]
    places = ", ".join(["(" + ", ".join("?" * (len(features) + 1)) + ")"] * len(records))
    values = [value for row, record in enumerate(records) for value in (row, *record.values())]
    with closing(ENGINES[engine](":memory:")) as database:
        database.execute(f"CREATE TABLE records ({', '.join(['id INTEGER', *columns])})")
        database.execute(f"INSERT INTO records VALUES {places}", values)
        cursor = database.execute(query)
        names = [name for name, *_ in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in sorted(cursor.fetchall())]


@every_engine
@every_model
def test_sql_gives_the_models_answers(engine, case):
    model = model_named(case)
    records = edge_records(model, 150)
    rows = run(engine, sql_export(model, "records"), model.schema.features, records)
    assert_same_answers(model, records, rows)


@every_engine
def test_thousands_of_voting_rules_stay_within_the_engines_limits(engine):
    rules = "".join(f"IF x > {bound} THEN {'ab'[bound % 2]}\n" for bound in range(1100))
    model = compile_rules(f"VOTE\n{rules}ELSE b")
    records = edge_records(model, 20)
    assert_same_answers(
        model, records, run(engine, sql_export(model, "records"), model.schema.features, records)
    )


@pytest.mark.parametrize("words", [("False", "True"), ("FALSE", "TRUE"), ("false", "true")])
@pytest.mark.parametrize(
    ("engine", "column_type", "stored"),
    [
        *((engine, "BOOLEAN", (False, True)) for engine in ENGINES),
        *((engine, kind, (0, 1)) for engine in ENGINES for kind in ("INTEGER", "DOUBLE", "TEXT")),
        *((engine, "TEXT", ("False", "True")) for engine in ENGINES),
        ("sqlite", "", (0, 1)),
    ],
)
def test_a_boolean_is_its_category_however_it_is_stored(words, engine, column_type, stored):
    for model in boolean_models(words):
        records = [{"insured": value} for value in (*stored, None)]
        rows = run(engine, sql_export(model, "records"), model.schema.features, records, column_type)
        assert_same_answers(model, [{"insured": word} for word in (*words, None)], rows)


def test_a_category_named_1_is_not_taken_for_true():
    model = compile_rules('IF x = True THEN a IF x = "1" THEN b ELSE c')
    rows = run("sqlite", sql_export(model, "records"), model.schema.features, [{"x": "1"}, {"x": "True"}])
    assert [row["prediction"] for row in rows] == ["b", "a"]


def test_a_column_that_the_table_lacks_is_an_error_not_a_text():
    query = sql_export(compile_rules("IF colour != red THEN a ELSE b"), "records")
    with pytest.raises(sqlite3.OperationalError, match="colour"):
        run("sqlite", query, [Feature("color", "nominal")], [{"color": "red"}])


def test_a_prefix_avoids_a_clash_of_names():
    model = compile_rules("IF Prediction = x THEN a ELSE b")
    with pytest.raises(InvalidInput, match="--prefix"):
        sql_export(model, "records")
    rows = run(
        "sqlite", sql_export(model, "main.records", "my_"), model.schema.features, [{"Prediction": "x"}]
    )
    assert rows == [{"id": 0, "Prediction": "x", "my_decided_by": "R1", "my_prediction": "a"}]


@pytest.mark.parametrize(
    ("rules", "complaint"),
    [
        ("IF age > 1 AND Age > 2 THEN a ELSE b", "cannot tell the columns 'age' and 'Age' apart"),
        (r'IF x = "a\u0000" THEN a ELSE b', "cannot hold the character"),
        ('IF "" = a THEN a ELSE b', "empty name"),
    ],
)
def test_what_sql_cannot_hold_is_refused(rules, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        sql_export(compile_rules(rules), "records")


@pytest.mark.parametrize(
    ("dialect", "rules", "complaint"),
    [
        ("postgresql", f"IF {'x' * 63}a > 1 AND {'x' * 63}b > 2 THEN a ELSE b", "PostgreSQL cannot tell"),
        ("mysql", f"IF {'x' * 65} > 1 THEN a ELSE b", "1 to 64 characters"),
        ("mysql", 'IF "é" > 1 AND "É" > 2 THEN a ELSE b', "MySQL cannot tell"),
    ],
)
def test_a_name_that_a_server_cannot_hold_is_refused(dialect, rules, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        sql_export(compile_rules(rules), "records", dialect=dialect)


def test_a_query_too_large_to_run_is_refused():
    wide = Feature("town", "nominal", tuple(map(str, range(5000))))
    tree = random_tree(replace(model_named("tax tree").schema, features=(wide,)), 1)
    with pytest.raises(TooLarge, match="terms"):
        sql_export(tree, "records")
