import json
from contextlib import suppress

import pytest
from marshmallow.fields import List, Nested
from werkzeug.exceptions import HTTPException

from tests.support.openapi import assert_conforms
from tests.support.served import stocked
from tests.support.server import ADMIN_TOKEN, Reply
from whyso.api import create_app
from whyso.api.http.routing import operations_of
from whyso.api.openapi import replies_of
from whyso.api.settings import Settings
from whyso.api.v1.replies import Error, Results


def assert_documented(schema, value):
    assert value.keys() <= schema.fields.keys()
    for key, field in schema.fields.items():
        inner, items = (field.inner, value.get(key)) if isinstance(field, List) else (field, [value.get(key)])
        for item in filter(None, items or []) if isinstance(inner, Nested) else ():
            assert_documented(inner.schema, item)


class Client:
    """Calls the application in this process, and holds every reply to what the OpenAPI document promises."""

    def __init__(self, app):
        self.app = app

    def call(self, method, path, body=None, *, token=None, headers=None):
        sent = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})
        content = json.dumps(body) if isinstance(body, dict | list) else body
        with self.app.test_client().open(path, method=method, data=content, headers=sent) as response:
            reply = Reply(response.status_code, response.headers, response.data)
        promised = {500: Error} | self._promised(method, path)
        assert reply.status in promised, reply
        shape = promised[reply.status]
        if isinstance(shape, type) and "Inference-Header-Content-Length" not in reply.headers:
            assert reply.headers["Content-Type"] == "application/json"
            assert shape().validate(reply.json) == {}
            assert_documented(shape(), reply.json)
        if shape is Results and reply.json["results"]:  # Only the document knows the kinds of explanation.
            assert_conforms(reply.json["results"][0], "Result")
        return reply

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def post(self, path, body, **options):
        return self.call("POST", path, body, **options)

    def raw_post(self, path, body):
        """The status and the body, unchecked, since checking a long reply is slow."""
        with self.app.test_client().post(path, data=body) as response:
            return response.status_code, response.data

    def admin(self, method, path, body=None):
        return self.call(method, path, body, token=ADMIN_TOKEN)

    def _promised(self, method, path):
        with suppress(HTTPException):
            endpoint, _ = self.app.url_map.bind("").match(path.partition("?")[0], method)
            operation = operations_of(self.app).get(endpoint)
            return replies_of(operation) if operation else {200: None}
        return dict.fromkeys([401, 404, 405], Error)


@pytest.fixture
def models(tmp_path):
    return stocked(tmp_path / "models")


@pytest.fixture
def api_with(models):
    def start(**settings):
        return Client(create_app(Settings(**{"models": str(models), "admin_token": ADMIN_TOKEN} | settings)))

    return start


@pytest.fixture
def api(api_with):
    return api_with()


@pytest.fixture
def logged(capfd):
    """Gives the lines that were logged since it was last called."""
    return lambda: [json.loads(line) for line in capfd.readouterr().err.splitlines()]
