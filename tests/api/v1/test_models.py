import pytest

from tests.support.served import EVADER, ONE, rules_file, tree_file
from whyso.serving.cache import ModelCache
from whyso.serving.threads import WorkQueue
from whyso.store.repository.location import open_directory
from whyso.store.repository.reference import Reference


def test_a_model_describes_records_that_it_takes(api):
    model = api.get("/v1/models/tax@1").json
    assert (model["name"], model["version"], model["classes"]) == ("tax", 1, ["No", "Yes"])
    assert [feature["name"] for feature in model["features"]] == model["record_schema"]["required"]
    assert model["example"].keys() == EVADER.keys()
    assert api.post("/v1/models/tax/predict", {"records": [model["example"]]}).status == 200


def test_a_damaged_file_is_listed_and_stops_no_other(api, models):
    (models / "tax/2.whyso").write_bytes(tree_file()[:100])
    open_directory(models).add("torn", tree_file())
    (models / "torn/aliases.json").write_text("{")
    tax, torn = api.get("/v1/models").json["models"]
    assert tax["aliases"] == {"live": 1}
    assert tax["versions"][0]["family"] == "tree"
    assert "cut short" in tax["versions"][1]["error"]
    assert "aliases.json" in torn["error"]
    statuses = [api.post(f"/v1/models/{model}/predict", ONE).status for model in ("tax", "tax@2", "torn")]
    assert statuses == [200, 503, 503]


def test_a_mended_file_is_served_again(api, models):
    (models / "tax/2.whyso").write_bytes(b"damaged")
    assert api.post("/v1/models/tax@2/predict", ONE).status == 503
    (models / "tax/2.whyso").write_bytes(rules_file())
    assert api.post("/v1/models/tax@2/predict", ONE).status == 200


def test_readiness_waits_for_the_required_models(api_with, models, logged):
    api = api_with(require_models="tax, credit@1")
    assert (api.get("/healthz").status, api.get("/readyz").status) == (200, 503)
    assert "'credit'" in logged()[0]["problems"][0]
    open_directory(models).add("credit", rules_file())
    assert api.get("/readyz").status == 200


@pytest.mark.parametrize(("max_models", "max_files"), [(2, 100), (100, 2)])
def test_the_cache_drops_the_least_recently_used(models, max_models, max_files):
    directory = open_directory(models)
    for mark in (1, 2):
        directory.add("tax", tree_file(mark))
    cache = ModelCache(directory, max_models, max_files * len(tree_file()), WorkQueue(1))
    first, second, _, _ = (cache.get(Reference("tax", version)) for version in (1, 2, 1, 3))
    assert cache.get(Reference("tax", 1)) is first
    assert cache.get(Reference("tax", 2)) is not second
