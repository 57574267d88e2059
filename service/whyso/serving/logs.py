"""One JSON object a line on standard error. Nothing from a record or a token is ever passed here."""

import logging
import os
import sys
import traceback
from datetime import UTC, datetime

import orjson
from gevent import monkey

# A pipe that has room takes 4,096 bytes whole, without waiting and without mixing them with another's.
_LONGEST_TEXT = 3000
_select = monkey.get_original("select", "select")
# A file never makes its writer wait for a reader, and Windows cannot select on a pipe.
_MAY_WAIT = sys.platform != "win32" and not os.path.isfile(2)
_dropped = 0


def log(level: str, event: str, **fields: object) -> None:
    """Never waits or fails: a line is dropped if the disk is full or nobody reads, and the next says so."""
    global _dropped
    entry = {"time": datetime.now(UTC), "level": level, "event": event, **fields}
    if _dropped:
        entry["lines_dropped"] = _dropped
    _dropped += 1
    try:
        if not _MAY_WAIT or _select((), (2,), (), 0)[1]:
            os.write(2, orjson.dumps(entry, option=orjson.OPT_UTC_Z | orjson.OPT_APPEND_NEWLINE))
            _dropped = 0
    except OSError:
        pass


def log_crash(error: BaseException, request_id: str | None) -> None:
    """Leaves the exception's message out, since it may quote a record."""
    stack = "".join(traceback.format_tb(error.__traceback__))[-_LONGEST_TEXT:]
    log("error", "crash", request_id=request_id, exception=type(error).__name__, traceback=stack)


class JsonHandler(logging.Handler):
    """Logs gunicorn's own messages in the same way."""

    def emit(self, record: logging.LogRecord) -> None:
        message = self.format(record)[-_LONGEST_TEXT:].encode(errors="replace").decode()
        log(record.levelname.lower(), "server", message=message)
