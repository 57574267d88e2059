"""A proxy on loopback in front of an S3 store, which fails as real stores and networks do."""

import threading
from collections.abc import Callable
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support.server import HOST


@dataclass
class Fault:
    """Answers `times` requests with `status`; None hangs up. If it `lands`, the store gets them first."""

    method: str
    path_ends: str
    status: int | None = 500
    lands: bool = True
    times: float = 1
    meanwhile: Callable[[], object] = lambda: None
    hits: int = 0


class FaultyStore(ThreadingHTTPServer):
    """`strays` are keys that listings include, since SeaweedFS itself would tidy their slashes."""

    request_queue_size = 128

    def __init__(self, upstream):
        super().__init__((HOST, 0), _Handler)
        self.upstream = urlsplit(upstream).netloc
        self.endpoint = f"http://{HOST}:{self.server_port}"
        self.faults, self.strays = [], []
        self._lock = threading.Lock()

    def inject(self, *arguments, **options):
        self.faults.append(fault := Fault(*arguments, **options))
        return fault

    def fault_for(self, method, path):
        with self._lock:
            for fault in self.faults:
                if fault.method == method and path.endswith(fault.path_ends) and fault.hits < fault.times:
                    fault.hits += 1
                    return fault
        return None

    def with_strays(self, listing, query):
        prefix, added = query.get("prefix", ""), ""
        for key in self.strays:
            if key.startswith(prefix) and key > query.get("start-after", ""):
                first, slash, _ = key.removeprefix(prefix).partition("/")
                if slash and "delimiter" in query:
                    added += f"<CommonPrefixes><Prefix>{prefix}{first}/</Prefix></CommonPrefixes>"
                else:
                    modified = "<LastModified>2026-01-01T00:00:00Z</LastModified>"
                    added += f"<Contents><Key>{key}</Key>{modified}<Size>1</Size></Contents>"
        return listing.replace(b"</ListBucketResult>", f"{added}</ListBucketResult>".encode())


class _Handler(BaseHTTPRequestHandler):
    def relay(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.fault_for(self.command, url.path)
        if fault is None or fault.lands:
            with closing(HTTPConnection(self.server.upstream, timeout=60)) as store:
                store.request(self.command, self.path, body, dict(self.headers))
                reply = store.getresponse()
                status, headers, content = reply.status, dict(reply.getheaders()), reply.read()
        if fault:
            fault.meanwhile()
            if fault.status is None:
                return
            status, headers, content = fault.status, {}, b"<Error><Message>Injected</Message></Error>"
        if "list-type" in (query := dict(parse_qsl(url.query))):
            content = self.server.with_strays(content, query)
        if self.command != "HEAD":
            headers["Content-Length"] = len(content)
        headers.pop("Transfer-Encoding", None)
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay  # noqa: N815


@contextmanager
def faulty_store(upstream):
    with FaultyStore(upstream) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
