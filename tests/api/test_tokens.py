import pytest

from tests.support.served import ONE
from tests.support.server import ADMIN_TOKEN

FILE = "/v1/models/tax/file"
ADMIN_ROUTES = [
    ("POST", "/v1/models/tax/versions"),
    ("PUT", "/v1/models/tax/aliases/live"),
    ("GET", FILE),
    ("DELETE", "/v1/models/tax/versions/1"),
    ("DELETE", "/v1/models/tax/aliases/live"),
    ("POST", "/v1/models/tax/outcomes"),
    ("GET", "/v1/models/tax/decisions/case-1"),
]


@pytest.mark.parametrize(("method", "path"), ADMIN_ROUTES)
def test_admin_routes_take_only_the_admin_token(api_with, method, path):
    api = api_with(api_token="caller")
    statuses = [api.call(method, path, token=token).status for token in (None, "wrong", "é", "caller")]
    assert statuses == [401, 401, 401, 403]
    assert api_with(admin_token="").call(method, path, token=ADMIN_TOKEN).status == 403


def test_the_api_token_guards_all_but_the_probes(api_with):
    api = api_with(api_token="caller")
    for path in ("/v1/models", "/v1/models/tax", "/metrics", "/openapi.json", "/docs", "/nothing"):
        assert api.get(path).headers["WWW-Authenticate"] == "Bearer"
    statuses = [api.post("/v1/models/tax/predict", ONE, token=token).status for token in (None, "caller")]
    assert statuses == [401, 200]
    assert api.get("/v1/models", token=ADMIN_TOKEN).status == 200
    assert (api.get("/healthz").status, api.get("/readyz").status) == (200, 200)


def test_tokens_in_a_file_rotate_without_a_restart(api_with, tmp_path, monkeypatch):
    monkeypatch.setattr("whyso.api.http.auth._REREAD_SECONDS", -1)
    file = tmp_path / "tokens"
    file.write_bytes(b"\xef\xbb\xbfold\r\nnew\r\n")
    api = api_with(admin_token="", admin_token_file=str(file))

    def accepted():
        return [token for token in ("old", "new", " ") if api.get(FILE, token=token).status == 200]

    assert accepted() == ["old", "new"]
    file.write_text("new\n")
    assert accepted() == ["new"]
    file.write_text("")
    assert accepted() == []
    file.unlink()
    assert accepted() == []


def test_no_token_is_logged(api, capfd):
    api.get(FILE, token="mistyped-secret")
    api.admin("GET", FILE)
    log = capfd.readouterr().err
    assert log.count("\n") == 2
    assert "mistyped-secret" not in log
    assert ADMIN_TOKEN not in log
