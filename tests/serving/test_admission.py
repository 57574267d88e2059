import pytest

from tests.contract.cases import fitted
from tests.support.tables import loans, records_of
from whyso.errors import Unavailable
from whyso.inference import DecisionOptions, Pipeline
from whyso.serving import admission


def test_the_speed_of_the_machine_changes_estimates_and_no_answer(monkeypatch):
    model, records = fitted("svm"), records_of(loans(3, seed=1))
    pipeline = Pipeline(model.fitted, DecisionOptions())
    job = admission.Job(pipeline, pipeline.validate(records))
    seconds, results = job.seconds(), model.explain(records, counterfactual=True)

    monkeypatch.setattr(admission, "_SECONDS_PER_WORK_UNIT", 1024 * admission._SECONDS_PER_WORK_UNIT)
    assert job.seconds() == 1024 * seconds
    assert model.explain(records, counterfactual=True) == results


def test_a_quota_refuses_until_it_is_given_back():
    quota = admission.Quota(10, "long requests")
    quota.take(8)
    with pytest.raises(Unavailable, match="busy with long requests"):
        quota.take(3)
    quota.release(8)
    quota.take(10)
