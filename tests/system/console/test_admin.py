"""Uploads, changes of what is served, and tokens. One guarded server stands behind a gateway."""

import itertools
import threading

import pytest
from selenium.webdriver import Keys

from tests.support.browser import resize
from tests.support.console import PHONE
from tests.support.gateway import gateway_to, page
from tests.support.served import numeric_file, rules_file, tree_file
from tests.support.server import ADMIN_TOKEN, serving
from whyso.store.repository.location import open_directory
from whyso.store.repository.traffic import Canary, Traffic

API_TOKEN = "caller"
PROBLEM = "#change-dialog .problem"
_NUMBERS = itertools.count()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("models")


@pytest.fixture(scope="module")
def shared_gateway(folder):
    with serving(folder, api_token=API_TOKEN) as server, gateway_to(server) as gateway:
        yield gateway


class Admin:
    """Works on a model of the test's own, which has three versions. The first is live."""

    def __init__(self, console, gateway, directory):
        self.console, self.gateway, self.directory = console, gateway, directory
        self.name = f"tax{next(_NUMBERS)}"
        for mark in range(3):
            directory.add(self.name, tree_file(mark))

    @property
    def live(self):
        return self.directory.aliases(self.name).get("live")

    @property
    def traffic(self):
        return self.directory.traffic(self.name)

    def open(self, tab="versions", token=ADMIN_TOKEN):
        self.console.open(self.gateway, f"{self.name}/{tab}")
        self.console.give_token(token)
        self.console.find("#panel")

    def offer(self, change, version=None):
        self.console.find(
            f"[data-change={change}]" + (f"[data-version='{version}']" if version else "")
        ).click()

    def confirm(self):
        self.console.find("#change-confirm").click()

    def change(self, change, version=None, *, then):
        self.offer(change, version)
        self.confirm()
        self.console.sees("#notice", then)

    def choose(self, file, content):
        file.write_bytes(content)
        self.console.find("#open-upload").click()
        self.console.find("#upload-file").send_keys(str(file))


@pytest.fixture
def admin(console, shared_gateway, folder):
    shared_gateway.on_change = None
    return Admin(console, shared_gateway, open_directory(folder))


def test_the_keyboard_alone_promotes(console, admin):
    admin.open(token=API_TOKEN)
    console.find(".tabs [aria-current]").send_keys(Keys.TAB)
    console.tab_to("[data-change=promote][data-version='3']")
    console.press(Keys.ENTER)
    console.tab_to("#change-confirm")
    console.press(Keys.ENTER)
    console.find("#token:focus")
    console.press(ADMIN_TOKEN, Keys.ENTER)
    console.sees("#notice", "@3 is live")
    assert admin.live == 3


def test_a_release_goes_from_shadow_to_canary_to_live_and_back_on_a_phone(console, admin):
    resize(console.browser, PHONE)
    admin.open()
    admin.change("shadow", 3, then="@3 is the shadow")
    admin.offer("canary", 2)
    console.enter("#percent", "120")
    console.sees(PROBLEM, "up to 100")
    console.enter("#percent", "2,5")
    console.sees("#notice", "@2 answers 2.5%")
    assert admin.traffic == Traffic(3, Canary(2, 2.5))
    assert "97.5%" in console.find("#live").text
    assert not console.overflows()
    admin.change("end-canary", then="no canary")
    assert admin.traffic == Traffic(3)
    admin.change("canary", 3, then="@3 answers 10%")
    assert admin.traffic == Traffic(None, Canary(3, 10))
    admin.change("promote", 3, then="@3 is live")
    admin.change("shadow", 2, then="@2 is the shadow")
    admin.change("end-shadow", then="no shadow")
    assert (admin.live, admin.traffic) == (3, Traffic())
    assert console.find("[data-change=rollback]").text == "Roll back to version 1"
    admin.change("rollback", then="@1 is live again")
    assert admin.live == 1
    assert not console.all("[data-change=rollback]")
    assert "Rolled back to version 1, in place of version 3" in console.find("#history li").text
    admin.change("delete", 2, then="@2 is deleted")
    assert admin.directory.versions(admin.name) == [1, 3]


def test_an_upload_goes_to_the_model_in_view_whatever_the_file_is_called(console, admin, tmp_path):
    admin.open()
    admin.choose(tmp_path / "damaged.whyso", b"not a model")
    console.find("#upload-confirm").click()
    console.sees("#upload-dialog .problem", "model")
    (tmp_path / "2.whyso").write_bytes(rules_file())
    console.find("#upload-file").send_keys(str(tmp_path / "2.whyso"))
    console.find("#upload-confirm").click()
    console.sees("#notice", f"Stored as {admin.name}@4")
    assert admin.live == 1
    assert not {"2", "damaged"} & set(admin.directory.names())


def test_a_new_model_is_announced_and_can_be_removed(console, admin, tmp_path):
    name = f"{admin.name}-new"
    admin.open()
    admin.choose(tmp_path / "2.whyso", rules_file())
    console.find("#upload-name").send_keys(Keys.END, "-new")
    console.sees("#upload-effect", "makes a new one, which is live at once")
    console.find("#upload-confirm").click()
    console.sees("#notice", f"Made the new model {name}@1. It is live.")
    admin.offer("remove")
    console.enter("#confirmed-name", admin.name)
    console.sees(PROBLEM, f"Type {name}")
    console.enter("#confirmed-name", name)
    console.sees("#notice", f"{name} is removed")
    assert name not in admin.directory.names()
    assert admin.live == 1


def test_an_upload_does_not_make_anew_a_model_that_was_removed_meanwhile(console, admin, tmp_path):
    admin.open()
    admin.choose(tmp_path / "2.whyso", rules_file())
    admin.directory.remove(admin.name, expected=1)
    console.find("#upload-confirm").click()
    console.sees("#upload-dialog .problem", "removed meanwhile")
    assert console.find("#upload-confirm").text == "Make a new model"
    assert admin.name not in admin.directory.names()


@pytest.mark.parametrize(("dialog", "outcome"), [("change", "@2 is live"), ("upload", "Stored as")])
def test_a_request_that_was_sent_keeps_its_dialog_open(console, admin, tmp_path, dialog, outcome):
    arrived, released = threading.Event(), threading.Event()
    admin.gateway.on_change = lambda forward: arrived.set() or (released.wait(60) and forward())
    admin.open()
    if dialog == "change":
        admin.offer("promote", 2)
    else:
        admin.choose(tmp_path / "2.whyso", rules_file())
    console.find(f"#{dialog}-confirm").click()
    assert arrived.wait(60)
    console.press(Keys.ESCAPE, Keys.ESCAPE)
    assert not console.find(f"#{dialog}-dialog [data-close]").is_enabled()
    console.sees(f"#{dialog}-dialog .sending", "cannot be cancelled")
    released.set()
    console.sees("#notice", outcome)
    admin.change("promote", 3, then="@3 is live")
    assert admin.live == 3


def test_every_break_is_listed_before_a_promotion_is_forced(console, admin):
    admin.directory.add(admin.name, numeric_file())
    refusal = admin.gateway.server.admin("PUT", f"/v1/models/{admin.name}/aliases/live", {"version": 4}).json
    assert len(refusal["details"]) > 3
    admin.open()
    admin.offer("promote", 4)
    admin.confirm()
    assert console.find("#breaks").text.splitlines() == [own["message"] for own in refusal["details"]]
    assert admin.live == 1
    console.find("#force").click()
    admin.confirm()
    console.sees("#notice", "@4 is live")
    assert admin.live == 4


@pytest.mark.parametrize("in_flight", [False, True])
def test_a_stale_page_is_brought_up_to_date_and_can_go_on(console, admin, in_flight):
    def overtake(forward=lambda: None):
        admin.gateway.on_change = None
        admin.directory.point(admin.name, "live", 3, expected=1)
        return forward()

    admin.open()
    if in_flight:
        admin.gateway.on_change = overtake
    else:
        overtake()
    admin.offer("promote", 2)
    admin.confirm()
    console.sees(PROBLEM, "version 3 is live. Your change was not made")
    assert admin.live == 3
    assert "Version 3" in console.find("#live").text
    assert "in place of version 3" in console.find("#change-effect").text
    admin.confirm()
    console.sees("#notice", "@2 is live")


def test_a_stale_page_does_not_end_a_canary_that_it_has_not_seen(console, admin):
    admin.open()
    admin.directory.split(admin.name, Traffic(None, Canary(3, 5)), expected=1)
    admin.offer("shadow", 2)
    admin.confirm()
    console.sees(PROBLEM, "version 3 answers 5%")
    admin.confirm()
    console.sees("#notice", "@2 is the shadow")
    assert admin.traffic == Traffic(2, Canary(3, 5))


def test_a_change_whose_reply_is_lost_is_reported_as_made(console, admin):
    admin.open()
    for reply, change, version, outcome in [
        (None, "promote", 2, "@2 is live"),
        (page(504), "promote", 3, "@3 is live"),
        (page(200), "rollback", None, "@2 is live again"),
    ]:
        admin.gateway.on_change = lambda forward, reply=reply: forward() and reply
        admin.change(change, version, then=outcome)
        # A browser may send a request again by itself, which must not roll back twice.
        assert admin.live == (version or 2)


def test_a_gateways_error_is_named_and_the_change_can_be_tried_again(console, admin, tmp_path):
    admin.open()
    admin.offer("promote", 2)
    for reply in page(502), page(503, b'{"message": "no upstream"}'), page(401, b"null"):
        admin.gateway.on_change = lambda _, reply=reply: reply
        admin.confirm()
        console.sees(PROBLEM, f"A gateway answered {reply.status}")
        assert "has not been made" in console.find(PROBLEM).text
    assert admin.live == 1
    admin.gateway.on_change = None
    admin.confirm()
    console.sees("#notice", "@2 is live")

    admin.gateway.on_change = lambda forward: forward() and page(504)
    admin.choose(tmp_path / "2.whyso", rules_file())
    console.find("#upload-confirm").click()
    console.sees("#upload-dialog .problem", "may have been stored")
    admin.gateway.on_change = None
    console.find("#upload-confirm").click()
    console.sees("#notice", f"already {admin.name}@4")


def test_a_token_is_kept_only_if_it_is_valid_and_leaves_the_page_as_it_is(console, admin):
    console.open(admin.gateway, f"{admin.name}/case")
    console.find("#token").send_keys(Keys.ESCAPE)
    console.sees("main", "needs a token")
    console.find("#open-token").click()
    console.give_token(API_TOKEN)
    console.fill(income="123")
    field = console.field("income")
    console.find("#open-token").click()
    console.give_token("wrong")
    console.sees("#token-dialog .problem", "not valid")
    console.find("#token-dialog [data-close]").click()
    console.fill(refund="No", marital_status="Single", income="95")
    console.sees(".prediction", "Yes")
    console.find("#open-token").click()
    console.give_token(ADMIN_TOKEN)
    console.sees("#notice", "accepted")
    assert field.get_property("value") == "95"
    console.find("#open-token").click()
    console.sees("#tokens-held", "the API token and the admin token")
    console.find("#forget-tokens").click()
    console.until(lambda: console.all("#token-dialog[open] #tokens-held[hidden]"))
    assert console.browser.execute_script("return Object.keys(sessionStorage).join()").count("token") == 0
    assert ADMIN_TOKEN not in admin.gateway.server.log_text()


def test_cancelling_the_admin_tokens_dialog_changes_nothing_and_keeps_the_api_token(console, admin):
    admin.open(token=API_TOKEN)
    admin.offer("promote", 2)
    admin.confirm()
    for token, problem in ("wrong", "not valid"), (API_TOKEN, "not the API token"):
        console.give_token(token)
        console.sees("#token-dialog .problem", problem)
    console.press(Keys.ESCAPE)
    console.sees(PROBLEM, "needs the admin token")
    console.browser.refresh()
    console.find("#versions")
    assert admin.live == 1
