"""PMML is checked by an independent evaluator, which needs Java."""

import pytest
from pypmml import Model, PMMLContext

from tests.support.exportable import assert_same_answers, edge_records, every_pmml_model, model_named
from whyso.export.formats import export


@pytest.fixture(scope="module", autouse=True)
def java():
    yield
    PMMLContext.shutdown()


@every_pmml_model
def test_pmml_gives_the_models_answers(case):
    model = model_named(case)
    evaluator = Model.fromString(export(model, case, "pmml", "", ""))
    records = edge_records(model, 200) + edge_records(model, 100, missing=0)
    rows = [dict(evaluator.predict(record)) for record in records]
    assert_same_answers(model, records, rows)
