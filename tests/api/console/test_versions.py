import pytest

from tests.support.served import tree_file
from tests.support.server import ADMIN_TOKEN
from whyso.store.repository.traffic import Canary, Traffic


@pytest.fixture(autouse=True)
def _three_versions(directory):
    for mark in range(3):
        directory.add("tax", tree_file(mark))


def buttons(page):
    return [
        (own["data-change"], own.get("data-version")) for own in page.tagged("button") if "data-change" in own
    ]


def promotable(page):
    return [version for change, version in buttons(page) if change == "promote"]


def damage(file):
    file.unlink()
    file.write_bytes(b"damaged")


def test_only_the_version_that_was_live_before_is_offered_as_a_rollback(view, directory):
    assert "Roll back" not in view("tax", "versions").text
    directory.point("tax", "live", 3, expected=1)
    page = view("tax", "versions")
    assert [text for text in page.texts if "Roll back" in text] == ["Roll back to version 1"]
    assert promotable(page) == ["2", "1"]


def test_a_model_with_nothing_live_shows_its_latest_version_and_has_no_traffic_to_share(view, directory):
    directory.remove_alias("tax", "live")
    page = view("tax", "versions")
    assert "nothing live" in page.texts
    assert "tax @3" in page.text
    assert promotable(page) == ["3", "2", "1"]
    assert not {"shadow", "canary"} & {change for change, _ in buttons(page)}


def test_a_damaged_live_version_rolls_back_to_one_that_loads(view, directory, tmp_path):
    for version in (2, 3):
        directory.point("tax", "live", version, expected=version - 1)
        damage(tmp_path / f"models/tax/{version}.whyso")
    page = view("tax")
    assert "tax@3 cannot be loaded" in page.text
    assert "Roll back to version 1" in page.texts
    assert promotable(page) == ["1"]


def test_the_history_is_told_from_the_latest_event_back(view, directory):
    directory.split("tax", Traffic(3, Canary(2, 0.5)), expected=1)
    directory.point("tax", "live", 2, expected=1)
    directory.roll_back("tax", 1, expected=2)
    directory.point("tax", "staging", 2, expected=None)
    directory.remove_alias("tax", "staging")
    directory.delete("tax", 3)
    texts = view("tax", "versions").texts
    assert texts[texts.index("History") + 2 :: 2][:7] == [
        "Version 3 was deleted",
        "The alias staging was removed from version 2",
        "Version 2 became staging",
        "Rolled back to version 1, in place of version 2",
        "Version 2 went live, in place of version 1",
        "Traffic was set: version 3 as the shadow, and version 2 as a 0.5% canary",
        "Version 3 was uploaded",
    ]


def test_a_damaged_history_still_lets_a_version_be_promoted(view, tmp_path):
    damage(tmp_path / "models/tax/history.json")
    page = view("tax", "versions")
    assert "history.json" in page.text
    assert promotable(page) == ["3", "2"]


def test_a_server_without_an_admin_token_offers_no_change_and_says_why(view):
    page = view("tax", "versions", admin_token="")
    assert buttons(page) == []
    assert "WHYSO_ADMIN_TOKEN" in page.texts


def test_a_token_is_told_its_rights(get):
    replies = [get("/console/rights", own, api_token="caller") for own in ("wrong", "caller", ADMIN_TOKEN)]
    assert [(own.status_code, own.json.get("admin")) for own in replies] == [
        (401, None),
        (200, False),
        (200, True),
    ]
    assert get("/console/rights", "wrong").status_code == 401


@pytest.mark.parametrize("path", ["/console/release?model=tax", "/console/monitoring?model=tax"])
def test_the_api_token_guards_what_the_script_fetches(get, path):
    assert get(path, api_token="caller").status_code == 401
