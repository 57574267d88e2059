"""A reverse proxy on loopback that can delay a change, or lose its reply."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.server import HOST, Reply

PREFIX = "/whyso"


class Gateway(ThreadingHTTPServer):
    """Serves whyso under a folder. `on_change(forward)` handles all but GETs, and returns a Reply or None."""

    def __init__(self, server):
        super().__init__((HOST, 0), _Handler)
        self.server = server
        self.url = f"http://{HOST}:{self.server_port}{PREFIX}"
        self.on_change = None


class _Handler(BaseHTTPRequestHandler):
    def _handle(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name: self.headers[name] for name in ("Accept", "Authorization") if name in self.headers}

        def forward():
            path = self.path.removeprefix(PREFIX) if self.path.startswith(PREFIX) else "/elsewhere"
            return self.server.server.call(self.command, path, body, headers=headers)

        intercept = self.command != "GET" and self.server.on_change
        if reply := intercept(forward) if intercept else forward():
            self.send_response(reply.status)
            for name in {"Content-Type", "Content-Security-Policy"} & set(reply.headers):
                self.send_header(name, reply.headers[name])
            self.send_header("Content-Length", str(len(reply.body)))
            self.end_headers()
            self.wfile.write(reply.body)

    do_GET = do_POST = do_PUT = do_DELETE = _handle  # noqa: N815

    def log_message(self, *_):
        pass


def page(status, body=b"<h1>nginx</h1>"):
    """A gateway's own reply."""
    return Reply(status, {"Content-Type": "text/html"}, body)


@contextmanager
def gateway_to(server):
    with Gateway(server) as gateway:
        threading.Thread(target=gateway.serve_forever, args=(0.05,)).start()
        try:
            yield gateway
        finally:
            gateway.shutdown()
