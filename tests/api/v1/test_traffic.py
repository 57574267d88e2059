"""Traffic, history and rollbacks, as an admin sees them."""

import pytest

from tests.support.served import ONE, numeric_file, tree_file

MODEL = "/v1/models/tax"
TRAFFIC, HISTORY, ROLLBACK, LIVE = (
    f"{MODEL}/{part}" for part in ("traffic", "history", "rollback", "aliases/live")
)
BOTH = {"shadow": 2, "canary": {"version": 3, "percent": 10}}


@pytest.fixture(autouse=True)
def versions(api):
    """Version 1 is live, 2 and 3 are like it, and 4 needs other columns."""
    for content in tree_file(1), tree_file(2), numeric_file():
        api.admin("POST", f"{MODEL}/versions", content)


def test_traffic_is_set_shown_after_a_restart_and_ended(api, api_with):
    assert api.get(TRAFFIC).json == {}
    assert api.admin("PUT", TRAFFIC, BOTH).json == BOTH
    assert api_with().get(TRAFFIC).json == api.get("/v1/models").json["models"][0]["traffic"] == BOTH
    assert api.admin("PUT", TRAFFIC, {}).json == api.get(TRAFFIC).json == {}


def test_only_a_move_of_live_ends_the_traffic(api):
    api.admin("PUT", TRAFFIC, BOTH)
    api.admin("PUT", f"{MODEL}/aliases/trial", {"version": 2})
    api.admin("PUT", LIVE, {"version": 1})
    assert api.get(TRAFFIC).json == BOTH
    api.admin("PUT", LIVE, {"version": 3})
    assert api.get(TRAFFIC).json == {}
    api.admin("POST", ROLLBACK)
    assert api.get(TRAFFIC).json == {}


def test_a_shadow_or_canary_is_not_deleted(api):
    api.admin("PUT", TRAFFIC, BOTH)
    for version, role in (2, "shadow"), (3, "canary"):
        reply = api.admin("DELETE", f"{MODEL}/versions/{version}")
        assert (reply.status, role in reply.json["error"]) == (409, True)
    api.admin("PUT", TRAFFIC, {})
    assert api.admin("DELETE", f"{MODEL}/versions/2").status == 204


def test_a_canary_passes_the_guard_once_and_a_shadow_is_warned_of(api):
    canary = {"canary": {"version": 4, "percent": 2.5}}
    refused = api.admin("PUT", TRAFFIC, canary)
    assert refused.status == 409
    assert refused.json["details"] == api.admin("PUT", LIVE, {"version": 4}).json["details"] != []
    shadowed = api.admin("PUT", TRAFFIC, {"shadow": 4}).json
    assert [own["code"] for own in shadowed["warnings"]] == ["breaks_callers"] * len(refused.json["details"])
    assert api.admin("PUT", TRAFFIC, canary).status == 409
    assert api.admin("PUT", TRAFFIC, canary | {"force": True}).status == 200
    assert api.admin("PUT", TRAFFIC, {"canary": {"version": 4, "percent": 1}}).status == 200


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"shadow": 9}, 404, "no version 9"),
        ({"shadow": 1}, 409, "is live"),
        ({"shadow": True}, 422, "'shadow' is invalid"),
        ({"shadwo": 2}, 422, "did you mean 'shadow'"),
        ({"canary": 2}, 422, "'canary' is invalid"),
        ({"canary": {"version": 2}}, 422, "'canary.percent' is invalid"),
        ({"canary": {"version": 2, "percent": 5, "x": 1}}, 422, "'canary.x' is invalid"),
        *(({"canary": {"version": 2, "percent": bad}}, 422, "up to 100") for bad in (0, 101, "5", True)),
        ([], 422, "JSON object"),
    ],
)
def test_bad_traffic_is_refused_and_changes_nothing(api, body, status, words):
    api.admin("PUT", TRAFFIC, BOTH)
    reply = api.admin("PUT", TRAFFIC, body)
    assert (reply.status, words in reply.json["error"]) == (status, True)
    assert api.get(TRAFFIC).json == BOTH


@pytest.mark.parametrize(
    ("method", "route"), [("GET", "traffic"), ("PUT", "traffic"), ("GET", "history"), ("POST", "rollback")]
)
def test_an_unknown_model_is_named(api, method, route):
    reply = api.admin(method, f"/v1/models/taxx/{route}", {})
    assert (reply.status, "did you mean 'tax'" in reply.json["error"]) == (404, True)
    assert api.admin(method, f"/v1/models/tax@1/{route}", {}).status == 422


def test_a_rollback_needs_no_force_and_a_second_goes_further_back(api):
    for version in 2, 4:
        api.admin("PUT", LIVE, {"version": version, "force": True})
    assert api.get(HISTORY).json["rollback"] == 2
    assert api.admin("POST", ROLLBACK, {"if_version": 2}).status == 409
    first = api.admin("POST", ROLLBACK, {"if_version": 4}).json
    assert (first["version"], first["previous"], first["warnings"][0]["code"]) == (2, 4, "breaks_callers")
    assert api.admin("POST", ROLLBACK).json == {"name": "tax", "alias": "live", "version": 1, "previous": 2}
    assert (api.admin("POST", ROLLBACK).status, api.get(HISTORY).json["rollback"]) == (409, None)
    assert api.post(f"{MODEL}/predict", ONE).json["version"] == 1


def test_the_history_has_every_change_with_its_time(api):
    api.admin("PUT", TRAFFIC, {"shadow": 2})
    api.admin("PUT", LIVE, {"version": 2})
    api.admin("POST", ROLLBACK)
    api.admin("DELETE", f"{MODEL}/versions/2")
    events = api.get(HISTORY).json["history"]
    assert [(event["event"], event.get("version")) for event in events] == [
        *[("upload", 1), ("alias", 1), ("upload", 2), ("upload", 3), ("upload", 4)],
        *[("traffic", None), ("alias", 2), ("rollback", 1), ("delete", 2)],
    ]
    times = [event["time"] for event in events]
    assert times == sorted(times)


def test_a_whole_model_is_removed_only_by_naming_its_live_version(api, models):
    api.admin("PUT", TRAFFIC, BOTH)
    for query, status in [("", 409), ("?if_version=2", 409), ("?if_version=x", 422), ("@1", 422)]:
        assert api.admin("DELETE", MODEL + query).status == status
    assert api.admin("DELETE", f"{MODEL}?if_version=1").status == 204
    assert api.get("/v1/models").json == {"models": []}
    assert api.post(f"{MODEL}/predict", ONE).status == api.admin("DELETE", MODEL).status == 404
    assert (models / "tax/archive/2.whyso").read_bytes() == tree_file(1)
    assert api.get(HISTORY).json["history"][-1]["event"] == "delete"

    again = api.admin("POST", f"{MODEL}/versions", tree_file()).json
    assert (again["version"], again["aliases"], api.get(TRAFFIC).json) == (5, {"live": 5}, {})
