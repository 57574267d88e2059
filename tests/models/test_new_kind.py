"""One folder and one registration are all that a kind needs. tests/contract holds the toy kind too."""

import json

import pytest

from tests.contract.cases import fitted
from tests.support.served import stocked
from whyso import WhysoError, load
from whyso.api import Settings, create_app
from whyso.models.registry import KINDS

pytestmark = pytest.mark.usefixtures("toy_kinds")


@pytest.fixture
def client(whyso, tmp_path):
    stocked(tmp_path / "models")
    fitted("toy").save("toy.whyso")
    whyso("push", "toy.whyso")
    return create_app(Settings(models="models", decision_log="log")).test_client()


def test_it_is_served_logged_and_replayed(client, whyso):
    body = {"records": [{"income": 20}], "counterfactual": {}}
    (result,) = client.post("/v1/models/toy/explain", json=body).json["results"]
    assert (result["prediction"], result["reason"]) == ("refuse", "not income > 30")
    assert result["counterfactual"] == {"changes": {"income": 30.1}, "prediction": "accept", "optimal": False}
    assert client.get("/v1/models/toy").json["family"] == "cutoff"
    assert "1 the same" in whyso("replay", "log").stdout


def test_the_console_shows_it_and_still_shows_the_others(client):
    pages = {name: client.get(f"/console/view?model={name}") for name in ("toy", "tax")}
    assert {page.status_code for page in pages.values()} == {200}
    assert "Cut-off with 2 sides. It reads income." in pages["toy"].text
    assert "Cut-off · @1" in pages["tax"].text


def test_the_commands_take_it(client, whyso):
    assert "toy@1" in whyso("list").stdout
    assert json.loads(whyso("show", "toy", "--json").stdout)["size"] == 2
    assert "income > 30" in whyso("predict", "toy", "-", stdin="income,age\n45,1\n").stdout
    assert (
        "not for a cutoff model"
        in whyso("predict", "toy", "-", "--minimal", stdin="income\n1\n", fails=True).stderr
    )


def test_a_release_without_it_asks_for_an_upgrade(client, monkeypatch):
    monkeypatch.delitem(KINDS, "cutoff")
    with pytest.raises(WhysoError, match="'cutoff'; upgrade whyso"):
        load("toy.whyso")
