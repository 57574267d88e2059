"""Derived features and `other` categories, in SQL."""

import random
import sqlite3
from contextlib import closing

import duckdb
import pytest

from tests.schema.test_expressions import random_text
from tests.support.applications import applications, fitted
from tests.support.exportable import assert_same_answers
from tests.support.expressions import value_of
from tests.support.tables import records_of
from whyso.export.sql import sql_export
from whyso.rulelang.compiler import compile_rules
from whyso.schema.spec import Spec

every_engine = pytest.mark.parametrize("engine", ["sqlite", "duckdb"])


def run(engine, model, types, records):
    with closing(sqlite3.connect(":memory:") if engine == "sqlite" else duckdb.connect()) as database:
        if engine == "duckdb":
            database.execute("SET TimeZone = 'UTC'")
        columns = ", ".join(f'"{name}" {kind}' for name, kind in types.items())
        database.execute(f"CREATE TABLE records (id INTEGER, {columns})")
        places = ", ".join([f"(?{', ?' * len(types)})"] * len(records))
        values = [value for row, record in enumerate(records) for value in (row, *map(record.get, types))]
        database.execute(f"INSERT INTO records VALUES {places}", values)
        cursor = database.execute(sql_export(model, "records", dialect=engine))
        names = [name for name, *_ in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in sorted(cursor.fetchall())]


@every_engine
def test_random_expressions_have_the_same_values_and_nulls(engine):
    rng = random.Random(0)
    derived = {f"x{number}": random_text(rng) for number in range(40)} | {"last": "min(x0, x1, x0) / x2"}
    model = compile_rules("IF last > 0 THEN y ELSE n", spec=Spec.of({"derived": derived}))
    dates = ["2024-02-29", "1969-12-31 23:59:59", "2023-01-01T00:30:00+02:00", "2024-03-31T14:30:10.5Z", None]
    choices = {
        "a": [0, 7, -2, None],
        "b": [0, 3, 2],
        "net income": [2.5, 1e300, 1e-300, None],
        "d": dates,
        "e": dates,
    }
    records = [{name: rng.choice(values) for name, values in choices.items()} for _ in range(40)]
    types = {"a": "INTEGER", "b": "INTEGER", "net income": "DOUBLE", "d": "TEXT", "e": "TEXT"}
    for record, row in zip(records, run(engine, model, types, records), strict=True):
        for name, text in derived.items():
            record[name] = value = value_of(text, record)
            assert row[name] == (value and pytest.approx(value, rel=1e-12)), (text, record)


@every_engine
@pytest.mark.parametrize("algorithm", ["cart", "ripper", "scorecard", "logistic"])
def test_sql_gives_the_models_answers(engine, algorithm):
    columns = {
        "home": {"unseen": "other"},
        "income": {"missing": [-1]},
        "opened_on": {"missing": ["1900-01-01"]},
        "account_days": {"min": 0},
    }
    changes = [{}, {"home": "boat"}, {"income": -1}, {"opened_on": "1900-01-01"}, {"opened_on": "2030-01-01"}]
    records = [record | changes[row % 5] for row, record in enumerate(records_of(applications(150, seed=1)))]
    types = {
        "amount": "INTEGER",
        "income": "INTEGER",
        "home": "TEXT",
        "opened_on": "DATE",
        "applied_on": "DATE",
    }
    model = fitted(algorithm, columns).model_.fitted
    assert_same_answers(model, records, run(engine, model, types, records))
