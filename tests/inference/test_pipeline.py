"""Every route takes the same steps, shown on a model whose feature is not among its inputs."""

import json
from pathlib import Path

import pytest

from tests.support.served import total
from tests.support.toy_holder import income_per_year
from whyso import WhysoError, load
from whyso.api import Settings, create_app
from whyso.inference import DecisionOptions, Pipeline
from whyso.inference.predictor import Predictor
from whyso.store.card import Card

pytestmark = pytest.mark.usefixtures("toy_kinds")

RECORDS = [{"age": 20, "income": 60}, {"age": 60, "income": 20}, {"age": None, "income": 20}]


@pytest.fixture
def client(whyso):
    Predictor(income_per_year(), Card("toy")).save("ratio.whyso")
    whyso("push", "ratio.whyso")
    return create_app(Settings(models="models", decision_log="log")).test_client()


def test_python_http_tables_and_replay_give_the_same_results(client, whyso):
    results = load("ratio.whyso").explain(RECORDS)
    assert [result["prediction"] for result in results[:2]] == ["accept", "refuse"]
    assert results[0]["explanation"]["paths"][0]["conditions"][0]["observed"] == 3

    served = client.post("/v1/models/ratio/explain", json={"records": RECORDS}).json["results"]
    first_id, *_ = [result.pop("decision_id") for result in served]
    assert served == results
    assert (
        json.loads(whyso("replay", "log", "--id", first_id, "--json").stdout)["decisions"][0]["replayed"]
        == results[0]
    )

    Path("new.csv").write_text("age,income\n20,60\n60,20\n,20\n")
    lines = whyso("predict", "ratio", "new.csv", "--json", "--explain").stdout.splitlines()
    assert list(map(json.loads, lines)) == results

    matrix = {"name": "x", "shape": [2, 2], "datatype": "FP64", "data": [20, 60, 60, 20]}
    outputs = client.post("/v2/models/ratio/infer", json={"inputs": [matrix]}).json["outputs"]
    assert outputs[0]["data"] == ["accept", "refuse"]


def test_callers_see_and_send_the_inputs_alone(client):
    described = client.get("/v1/models/ratio").json
    assert [feature["name"] for feature in described["features"]] == ["age", "income"]
    assert described["record_schema"]["required"] == list(described["example"]) == ["age", "income"]
    assert [tensor["name"] for tensor in client.get("/v2/models/ratio").json["inputs"]] == ["age", "income"]
    with pytest.raises(WhysoError, match="'ratio' is computed by the model"):
        load("ratio.whyso").predict([RECORDS[0] | {"ratio": 0}])

    client.post("/v1/models/ratio/predict", json={"records": RECORDS})
    metrics = client.get("/metrics").data
    assert (
        total(metrics, "whyso_missing_values_total")
        == total(metrics, "whyso_missing_values_total", feature="age")
        == 1
    )


def test_a_counterfactual_changes_inputs_and_derives_again():
    model = Predictor(income_per_year(), Card("toy"))
    changes = model.explain(RECORDS[1:2], counterfactual=True)[0]["counterfactual"]["changes"]
    assert changes.keys() in ({"age"}, {"income"})
    assert model.predict([RECORDS[1] | changes])[0]["prediction"] == "accept"


class Recorder:
    def __init__(self):
        self.seen = []

    def observe(self, decisions):
        inputs = decisions.inputs.rows[:, :2].tolist()
        self.seen.append((decisions.start, inputs, [result["id"] for result in decisions.results()]))

    def commit(self):
        self.seen.append("commit")


def test_an_observer_gets_each_slices_inputs_and_results_and_then_commits():
    recorder = Recorder()
    pipeline = Pipeline(income_per_year(), DecisionOptions(), ["a", "b"], [recorder])
    inputs = pipeline.validate(RECORDS[:2])
    for start in (0, 1):
        pipeline.decide(inputs.slice(start, start + 1), start)
    pipeline.commit()
    assert recorder.seen == [(0, [[20, 60]], ["a"]), (1, [[60, 20]], ["b"]), "commit"]
