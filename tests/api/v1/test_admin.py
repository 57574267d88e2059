import errno
import hashlib
import pickle

import pytest

from tests.support.mutation import altered
from tests.support.served import ONE, rules_file, tree_file
from tests.support.tables import fit_predictor, textbook

VERSIONS, LIVE = "/v1/models/tax/versions", "/v1/models/tax/aliases/live"


def answering(api, reference="tax"):
    return api.post(f"/v1/models/{reference}/predict", ONE).json.get("version")


def files(folder):
    return sorted(folder.rglob("*"))


def with_array(name, place, value):
    return altered(tree_file(), lambda _, arrays: arrays[name].put(place, value))


def test_an_upload_waits_for_its_promotion_and_can_be_rolled_back(api):
    reply = api.admin("POST", VERSIONS, rules_file())
    assert (reply.status, reply.json["name"], reply.json["version"]) == (201, "tax", 2)
    assert reply.json["sha256"] == hashlib.sha256(rules_file()).hexdigest()
    assert (answering(api), answering(api, "tax@2")) == (1, 2)
    assert api.admin("PUT", LIVE, {"version": 2}).json["previous"] == 1
    assert answering(api) == 2
    api.admin("PUT", LIVE, {"version": 1})
    assert answering(api) == 1


def test_a_first_version_is_live(api):
    api.admin("POST", "/v1/models/fresh/versions", rules_file())
    assert answering(api, "fresh") == 1


def test_the_same_bytes_keep_their_version(api):
    reply = api.admin("POST", VERSIONS, tree_file())
    assert (reply.status, reply.json["version"]) == (200, 1)
    assert api.admin("GET", "/v1/models/tax/file").body == tree_file()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (lambda: b"", "empty"),
        (lambda: b"just text", "not a whyso model"),
        (lambda: pickle.dumps({"a": 1}), "whyso import"),
        (lambda: tree_file()[:-9], "cut short"),
        (lambda: tree_file()[:-1] + b"\x01", "checksum"),
        (lambda: tree_file().replace(b'format\\":1', b'format\\":2'), "upgrade whyso"),
        (lambda: with_array("first_child", 1, 0), "first_child"),
        (lambda: with_array("feature", 0, 99), "feature"),
    ],
)
def test_a_bad_file_is_refused_and_leaves_nothing(api, models, content, words):
    before = files(models)
    reply = api.admin("POST", "/v1/models/new/versions", content())
    assert (reply.status, reply.json["code"]) == (422, "invalid_model")
    assert words in reply.json["error"]
    assert files(models) == before


@pytest.mark.parametrize("name", ["../x", "..%2Fx", "a/b", "tax@2", "x" * 101, "a%00b"])
def test_a_bad_name_is_refused_and_leaves_nothing(api, tmp_path, name):
    before = files(tmp_path)
    reply = api.admin("POST", f"/v1/models/{name}/versions", tree_file())
    assert reply.status == 422
    assert "not a model name" in reply.json["error"]
    assert files(tmp_path) == before


def test_a_failed_write_changes_nothing(api, models, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = files(models)
    monkeypatch.setattr("os.fsync", full)
    reply = api.admin("POST", VERSIONS, rules_file())
    assert reply.status == 503
    assert "No space left" in reply.json["error"]
    assert files(models) == before


def test_a_promotion_that_breaks_callers_needs_force(api, tmp_path):
    fit_predictor("oner", textbook("weather")).save(tmp_path / "weather.whyso")
    api.admin("POST", VERSIONS, (tmp_path / "weather.whyso").read_bytes())
    reply = api.admin("PUT", LIVE, {"version": 2})
    assert reply.status == 409
    assert "newly needed" in reply.json["error"]
    assert answering(api) == 1
    assert api.admin("PUT", LIVE, {"version": 2, "force": True}).status == 200


def test_a_promotion_can_be_conditional(api):
    api.admin("POST", VERSIONS, rules_file())
    assert api.admin("PUT", LIVE, {"version": 2, "if_version": 2}).status == 409
    assert api.admin("PUT", LIVE, {"version": 2, "if_version": 1}).status == 200


def test_a_damaged_version_is_not_promoted_even_by_force(api, models):
    (models / "tax/2.whyso").write_bytes(b"damaged")
    assert api.admin("PUT", LIVE, {"version": 2, "force": True}).status == 422
    assert answering(api) == 1


@pytest.mark.parametrize(
    ("body", "status"),
    [({}, 422), ({"version": "1"}, 422), ({"version": True}, 422), ({"version": 7}, 404), (b"{", 400)],
)
def test_a_bad_promotion_is_refused(api, body, status):
    assert api.admin("PUT", LIVE, body).status == status


def test_a_version_is_deleted_only_when_unused_and_its_number_retires(api):
    api.admin("POST", VERSIONS, rules_file())
    api.admin("PUT", "/v1/models/tax/aliases/trial", {"version": 2})
    assert answering(api, "tax@trial") == 2
    assert api.admin("DELETE", f"{VERSIONS}/2").status == 409
    assert api.admin("DELETE", "/v1/models/tax/aliases/trial").status == 204
    assert api.admin("DELETE", f"{VERSIONS}/2").status == 204
    assert (answering(api, "tax@trial"), answering(api, "tax@2")) == (None, None)
    assert api.admin("DELETE", f"{VERSIONS}/2").status == 404
    assert api.admin("POST", VERSIONS, rules_file()).json["version"] == 3


def test_admin_actions_are_logged_even_when_requests_are_not(api_with, logged):
    api = api_with(log_requests=False)
    api.admin("POST", VERSIONS, rules_file())
    api.post("/v1/models/tax/predict", ONE)
    api.admin("PUT", LIVE, {"version": 2})
    upload, promotion = logged()
    assert {"event": "admin", "route": "upload", "model": "tax", "version": 2}.items() <= upload.items()
    assert {"route": "promote", "alias": "live", "version": 2, "previous": 1}.items() <= promotion.items()
