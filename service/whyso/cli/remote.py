"""Admin calls to a running server."""

import os
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

import click
import msgspec
import orjson
from click.core import ParameterSource

from whyso.api.settings import Settings, read_tokens
from whyso.errors import BreaksCallers, Conflict, InvalidInput, Unavailable, WhysoError, shown
from whyso.schema import Json
from whyso.store.repository.reference import checked_alias
from whyso.store.repository.traffic import Traffic
from whyso.text import printable

_TIMEOUT_SECONDS = 300
_CONNECTIONS = {"http": HTTPConnection, "https": HTTPSConnection}

server_option = click.option(
    "--server",
    metavar="URL",
    envvar="WHYSO_SERVER",
    show_envvar=True,
    help="Act on this server, with WHYSO_ADMIN_TOKEN, and not on the model directory.",
)


def chosen_server(server: str | None) -> str | None:
    """A typed --models wins over WHYSO_SERVER, so that a local trial never lands on a server."""
    context = click.get_current_context()
    levels = (context, context.find_root())
    if not any(level.get_parameter_source("models") is ParameterSource.COMMANDLINE for level in levels):
        return server
    if context.get_parameter_source("server") is ParameterSource.COMMANDLINE:
        raise click.UsageError("Give --server or --models, not both.")
    return None


class Server:
    def __init__(self, url: str) -> None:
        self._url = url

    def upload(self, name: str, content: bytes) -> tuple[Json, bool]:
        """Also returns whether the version is new."""
        status, reply = self._send("POST", f"{name}/versions", content, "application/octet-stream")
        return self._holding("version", reply), status == 201

    def promote(self, name: str, alias: str, version: int, **options: Any) -> Json:
        path = f"{name}/aliases/{checked_alias(alias)}"
        return self._holding("version", self._call("PUT", path, {"version": version, **options}))

    def roll_back(self, name: str, **options: Any) -> Json:
        return self._holding("version", self._call("POST", f"{name}/rollback", options))

    def split_traffic(self, name: str, traffic: Traffic, *, force: bool = False) -> Json:
        return self._call("PUT", f"{name}/traffic", msgspec.to_builtins(traffic) | {"force": force})

    def traffic(self, name: str) -> Json:
        return self._send("GET", f"{name}/traffic")[1]

    def history(self, name: str) -> Json:
        return self._holding("history", self._send("GET", f"{name}/history")[1])

    def _call(self, method: str, path: str, asked: Json) -> Json:
        return self._send(method, path, orjson.dumps(asked))[1]

    def _send(
        self, method: str, path: str, body: bytes | None = None, content_type: str = "application/json"
    ) -> tuple[int, Json]:
        """Follows no redirect, so the token goes only where it was sent."""
        connection, prefix = _connection(self._url)
        headers = _authorization(only_reads=method == "GET") | {"Content-Type": content_type.encode()}
        try:
            connection.request(method, f"{prefix}/v1/models/{path}", body, headers)
            response = connection.getresponse()
            status, content = response.status, response.read()
        except (OSError, HTTPException, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise Unavailable(f"No answer from {self._url}: {cause!r}.") from None
        finally:
            connection.close()
        return status, self._reply(status, content)

    def _reply(self, status: int, content: bytes) -> Json:
        try:
            reply = orjson.loads(content)
        except orjson.JSONDecodeError:
            reply = None
        if not isinstance(reply, dict) or (status >= 300 and "error" not in reply):
            raise Unavailable(f"{self._url} answered {status}, and not as whyso does.")
        if status < 300:
            return reply
        message = printable(reply["error"])
        if status != 409:
            raise WhysoError(f"{self._url} answered {status}: {message}")
        if reply.get("details"):
            raise BreaksCallers(message, reply["details"], reply.get("warnings", ()))
        raise Conflict(message)

    def _holding(self, key: str, reply: Json) -> Json:
        if key not in reply:
            raise Unavailable(f"{self._url} answered, and not as whyso does.")
        return reply


def _connection(server: str) -> tuple[HTTPConnection, str]:
    try:
        url = urlsplit(server)
        if url.scheme in _CONNECTIONS and url.hostname and not url.username:
            return _CONNECTIONS[url.scheme](url.netloc, timeout=_TIMEOUT_SECONDS), url.path.rstrip("/")
    except (ValueError, HTTPException):
        pass
    raise InvalidInput(f"{shown(server)} is not a server's address, such as https://HOST:PORT.")


def _authorization(*, only_reads: bool) -> dict[str, bytes]:
    settings = Settings.from_environment()
    tokens = read_tokens(settings.admin_token, settings.admin_token_file)
    if only_reads:
        tokens = tokens or read_tokens(settings.api_token, settings.api_token_file)
    elif not tokens:
        raise InvalidInput("Set WHYSO_ADMIN_TOKEN, or WHYSO_ADMIN_TOKEN_FILE, to the server's admin token.")
    return {"Authorization": b"Bearer " + os.fsencode(tokens[0])} if tokens else {}
