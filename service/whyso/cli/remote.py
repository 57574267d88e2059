"""Admin calls to a running server."""

import os
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import urlsplit

import click
import orjson
from click.core import ParameterSource

from whyso.api.settings import Settings, read_tokens
from whyso.errors import Conflict, InvalidInput, Unavailable, WhysoError, shown
from whyso.schema import Json
from whyso.store.repository.reference import checked_alias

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


def call_server(server: str, method: str, path: str, body: bytes, content_type: str) -> tuple[int, Json]:
    """Follows no redirect, so the token goes only where it was sent."""
    connection, prefix = _connection(server)
    headers = {"Authorization": b"Bearer " + _admin_token(), "Content-Type": content_type.encode()}
    try:
        connection.request(method, prefix + path, body, headers)
        response = connection.getresponse()
        status, content = response.status, response.read()
    except (OSError, HTTPException, UnicodeError) as error:
        raise Unavailable(
            f"No answer from {server}: {getattr(error, 'strerror', None) or error!r}."
        ) from None
    finally:
        connection.close()
    return status, _reply(server, status, content)


def _connection(server: str) -> tuple[HTTPConnection, str]:
    try:
        url = urlsplit(server)
        if url.scheme in _CONNECTIONS and url.hostname and not url.username:
            return _CONNECTIONS[url.scheme](url.netloc, timeout=_TIMEOUT_SECONDS), url.path.rstrip("/")
    except (ValueError, HTTPException):
        pass
    raise InvalidInput(f"{shown(server)} is not a server's address, such as https://HOST:PORT.")


def _admin_token() -> bytes:
    settings = Settings.from_environment()
    if tokens := read_tokens(settings.admin_token, settings.admin_token_file):
        return os.fsencode(tokens[0])
    raise InvalidInput("Set WHYSO_ADMIN_TOKEN, or WHYSO_ADMIN_TOKEN_FILE, to the server's admin token.")


def _reply(server: str, status: int, content: bytes) -> Json:
    try:
        reply = orjson.loads(content)
    except orjson.JSONDecodeError:
        reply = None
    if not isinstance(reply, dict) or ("version" if status < 300 else "error") not in reply:
        raise Unavailable(f"{server} answered {status}, and not as whyso does.")
    if status >= 300:
        message = "".join(filter(str.isprintable, str(reply["error"])))
        raise Conflict(message) if status == 409 else WhysoError(f"{server} answered {status}: {message}")
    return reply


def promote_on(
    server: str, name: str, alias: str, version: int, *, force: bool = False, if_version: int | None = None
) -> int | None:
    asked: Json = {"version": version, "force": force} | ({"if_version": if_version} if if_version else {})
    path = f"/v1/models/{name}/aliases/{checked_alias(alias)}"
    _, reply = call_server(server, "PUT", path, orjson.dumps(asked), "application/json")
    previous: int | None = reply["previous"]
    return previous
