"""Uploads, promotions and tokens."""

from selenium.webdriver import Keys

from tests.support.browser import resize
from tests.support.console import PHONE
from tests.support.served import numeric_file, rules_file, tree_file
from tests.support.server import ADMIN_TOKEN, serving
from whyso.store.repository.location import open_directory


def live_version(server):
    return server.admin("GET", "/v1/models/tax").json["version"]


def test_the_keyboard_alone_promotes(console, models):
    open_directory(models).add("tax", rules_file())
    with serving(models) as server:
        console.open(server, "tax/versions")
        console.find("[data-promote]")
        console.tab_to("[data-promote]")
        console.press(Keys.ENTER)
        console.tab_to("#promote-confirm")
        console.press(Keys.ENTER)
        console.find("#token:focus")
        console.press(ADMIN_TOKEN, Keys.ENTER)
        console.sees("#notice", "tax@2 is live")
        assert live_version(server) == 2


def test_upload_promote_and_roll_back_on_a_phone(console, models, tmp_path):
    file = tmp_path / "tax.whyso"
    resize(console.browser, PHONE)
    with serving(models) as server:
        console.open(server, "tax/versions")
        file.write_bytes(b"not a model")
        console.upload(file)
        console.give_token(ADMIN_TOKEN)
        console.sees("#upload-dialog .problem", "model")
        console.find("#upload-dialog [data-close]").click()
        file.write_bytes(rules_file())
        console.upload(file)
        console.sees("#notice", "Stored as tax@2")
        assert live_version(server) == 1
        for version, verb in ((2, "Promote"), (1, "Roll back")):
            console.find(f"[data-promote='{version}']").click()
            console.sees("#promote-confirm", verb)
            console.find("#promote-confirm").click()
            console.sees("#notice", f"tax@{version} is live")
            assert live_version(server) == version


def test_a_promotion_that_breaks_callers_must_be_forced_and_a_stale_one_is_refused(console, models):
    directory = open_directory(models)
    directory.add("tax", numeric_file())
    with serving(models) as server:
        console.open(server, "tax/versions")
        console.find("[data-promote='2']").click()
        console.find("#promote-confirm").click()
        console.give_token(ADMIN_TOKEN)
        console.sees("#promote-dialog .problem", "would break")
        assert live_version(server) == 1
        console.find("#force").click()
        console.find("#promote-confirm").click()
        console.sees("#notice", "tax@2 is live")
        directory.add("tax", tree_file(mark=1))
        directory.point("tax", "live", 3, expected=2)
        console.find("[data-promote='1']").click()
        console.find("#promote-confirm").click()
        console.sees("#promote-dialog .problem", "3")
        assert live_version(server) == 3


def test_a_guarded_server_asks_for_each_token_when_it_is_needed(console, models):
    open_directory(models).add("tax", rules_file())
    with serving(models, api_token="caller") as server:
        console.open(server, "tax/versions")
        console.find("#token").send_keys(Keys.ESCAPE)
        console.sees("main", "needs a token")
        console.find("#open-token").click()
        console.give_token("wrong")
        console.sees("#token-dialog .problem", "not valid")
        console.give_token("caller")
        console.find("#versions")
        console.browser.refresh()
        console.find("[data-promote]").click()
        console.find("#promote-confirm").click()
        console.sees("#token-dialog .problem", "admin token")
        console.give_token(ADMIN_TOKEN)
        console.sees("#notice", "is live")
        assert ADMIN_TOKEN not in server.log_text()
