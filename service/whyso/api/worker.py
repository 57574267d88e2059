"""The gunicorn worker that `whyso serve` runs."""

import gc
import sys

import orjson

from whyso.api.http.errors import Unreadable, body_of
from whyso.private_apis.gunicorn import FairWorker


class Worker(FairWorker):
    def run(self) -> None:
        # The event loop releases the GIL at every system call, and a busy thread then holds it this long.
        sys.setswitchinterval(0.0002)
        gc.freeze()
        super().run()

    def bad_request_json(self, error_name: str) -> bytes:
        return orjson.dumps(body_of(Unreadable(f"The request is not valid HTTP ({error_name}).")))
