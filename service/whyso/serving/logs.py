"""One JSON object a line on standard error. Nothing from a record or a token is ever passed here."""

import logging
import os
import traceback
from datetime import UTC, datetime

import orjson


def line(level: str, event: str, fields: dict[str, object]) -> bytes:
    entry = {"time": datetime.now(UTC), "level": level, "event": event, **fields}
    return orjson.dumps(entry, option=orjson.OPT_UTC_Z)


def log(level: str, event: str, **fields: object) -> None:
    # One unbuffered write, so that the lines of several workers do not mix.
    try:  # noqa: SIM105 - on the request path
        os.write(2, line(level, event, fields) + b"\n")
    except OSError:
        pass  # A full disk or a closed pipe must not fail the request.


def log_crash(error: BaseException, request_id: str | None) -> None:
    """Leaves the exception's message out, since it may quote a record."""
    stack = "".join(traceback.format_tb(error.__traceback__))
    log("error", "crash", request_id=request_id, exception=type(error).__name__, traceback=stack)


class JsonFormatter(logging.Formatter):
    """Puts gunicorn's own messages in the same form."""

    def format(self, record: logging.LogRecord) -> str:
        message = super().format(record).encode(errors="replace").decode()
        return line(record.levelname.lower(), "server", {"message": message}).decode()
