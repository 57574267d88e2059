"""SeaweedFS as an S3 store on loopback. Needs `weed`."""

import os
import signal
import subprocess
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.support.server import HOST, eventually, free_ports

KEY, SECRET = "key-for-tests", "secret-for-tests"


class Seaweed:
    def __init__(self, folder):
        self._folder = folder
        names = [
            f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        ]
        self._ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.endpoint = f"http://{HOST}:{self._ports['s3.port']}"
        # SeaweedFS takes its administrator's keys from AWS_*, and makes a bucket at the first write.
        self.client = S3Store(
            "models",
            endpoint=self.endpoint,
            access_key_id=KEY,
            secret_access_key=SECRET,
            client_options={"allow_http": True},
            retry_config={"max_retries": 0},
        )

    def start(self):
        flags = self._ports | {
            "dir": ".",
            "ip": HOST,
            "ip.bind": HOST,
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 32,
            "volume.preStopSeconds": 0,
            "filer.localSocket": "filer.sock",
            "s3": "true",
            "s3.localSocket": "s3.sock",
            "s3.port.iceberg": 0,
        }
        command = ["weed", "server", *(f"-{name}={value}" for name, value in flags.items())]
        # One volume at a time: it would otherwise make seven, with a pause between them.
        variables = os.environ | {"WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}
        with (self._folder / "log").open("ab") as log:
            self.process = subprocess.Popen(command, cwd=self._folder, env=variables, stdout=log, stderr=log)
        try:
            # It takes one write at once, and then stalls for a while as it finishes starting.
            eventually(lambda: self._takes_writes() and self._takes_writes())
        except BaseException:
            self.stop()
            raise

    def stop(self):
        self.process.kill()
        self.process.wait()
        for part in ("master", "volume", "filer", "s3"):
            Path(f"/tmp/seaweedfs-{part}-grpc-{self._ports[f'{part}.port.grpc']}.sock").unlink(
                missing_ok=True
            )

    @contextmanager
    def killed(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def frozen(self):
        """It takes connections, and never answers."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def _takes_writes(self):
        assert self.process.poll() is None, (self._folder / "log").read_text()
        with suppress(BaseError, FileNotFoundError):
            return self.client.put(uuid.uuid4().hex, b"ready", mode="create")


@contextmanager
def running_seaweed(folder):
    """With keys and an endpoint of its own, so that no client looks for a cloud's."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [
            name for name in os.environ if name.upper().startswith("AWS_") or "PROXY" in name.upper()
        ]:
            patch.delenv(name)
        seaweed = Seaweed(folder)
        patch.setenv("AWS_ENDPOINT_URL", seaweed.endpoint)
        patch.setenv("AWS_ACCESS_KEY_ID", KEY)
        patch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
        seaweed.start()
        try:
            yield seaweed
        finally:
            seaweed.stop()
