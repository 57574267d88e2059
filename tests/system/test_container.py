"""Both images, built on a stand-in base. Needs root, `buildah`, `debootstrap` and `docker-compose`."""

import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.served import ONE, stocked, tree_file
from tests.support.server import ADMIN_TOKEN, HOST, eventually, serving

ROOT = Path(__file__).parents[2]
BASE = "localhost/stand-in"
USER = 10001
# buildah has no --read-only, so the root is mounted that way in a namespace. It writes to /run itself.
READ_ONLY = 'mount --bind -o ro "$0" "$0"; mount -t tmpfs run "$0/run"; exec "$@"'


def output(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout.strip()


def bootstrap(folder):
    """A small Debian with Python, which gets its packages from where this machine does."""
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    mirrors = output(
        "apt-get", "indextargets", "--format=$(REPO_URI)", f"Codename: {release}", "Label: Debian"
    )
    python = "--include=python3-venv,libpython3-dev"
    output("debootstrap", "--variant=minbase", python, release, folder, mirrors.split()[0])
    for package in folder.glob("var/cache/apt/archives/*.deb"):
        package.unlink()

    listed = output(sys.executable, "-m", "pip", "config", "list").splitlines()
    pip = {key.rpartition(".")[2]: value.strip("'") for key, _, value in (s.partition("=") for s in listed)}
    if "cert" in pip:
        shutil.copyfile(pip["cert"], folder / "etc/pip.crt")
        pip["cert"] = "/etc/pip.crt"
    kept = [f"{key} = {pip[key]}" for key in ("cert", "index-url", "default-timeout") if key in pip]
    (folder / "etc/pip.conf").write_text("\n".join(["[global]", *kept]))


class Container:
    def __init__(self, buildah, target):
        self._buildah = buildah
        built = ("--format=docker", "--pull-never", f"--build-arg=BASE={BASE}", f"--target={target}")
        output(*buildah, "build", *built, f"--tag=whyso-{target}", ROOT)
        image = json.loads(output(*buildah, "inspect", "--type=image", f"whyso-{target}"))
        self.config = image["Docker"]["config"]
        self._name = output(*buildah, "from", "--pull-never", f"whyso-{target}")
        # Between a declared volume and a folder mounted at the same place, buildah picks at random.
        output(*buildah, "config", *(f"--volume={place}-" for place in self.config["Volumes"]), self._name)
        self.root = Path(output(*buildah, "mount", self._name))
        for mount_point in ("hostname", "hosts", "resolv.conf"):
            (self.root / "etc" / mount_point).touch()

    def command(self, *arguments, volumes=(), **variables):
        read_only = ("unshare", "--mount", "sh", "-ec", READ_ONLY, self.root)
        flags = [f"--volume={folder}:{place}" for place, folder in dict(volumes).items()]
        flags += [f"--env={name}={value}" for name, value in variables.items()]
        return (*read_only, *self._buildah, "run", "--cap-drop=all", *flags, self._name, "--", *arguments)

    def whyso(self, *arguments, **options):
        return self.command(*self.config["Entrypoint"], *(arguments or self.config["Cmd"]), **options)


@pytest.fixture(scope="module")
def buildah(tmp_path_factory):
    folder = tmp_path_factory.mktemp("buildah")
    storage = ("--storage-driver=vfs", f"--root={folder}/images", f"--runroot={folder}/run")
    command = ("env", "BUILDAH_ISOLATION=chroot", "buildah", *storage)
    empty = output(*command, "from", "scratch")
    bootstrap(Path(output(*command, "mount", empty)))
    output(*command, "config", "--env=PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", empty)
    output(*command, "commit", "--rm", "--format=docker", empty, BASE)
    yield command
    output(*command, "rm", "--all")
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def server(buildah):
    return Container(buildah, "server")


@pytest.fixture(scope="module")
def trainer(buildah):
    return Container(buildah, "trainer")


@pytest.fixture
def volume(tmp_path):
    """Makes a folder the container user's, as an engine does with a new named volume."""

    def owned(name):
        folder = tmp_path / name
        folder.mkdir(exist_ok=True)
        for path in (folder, *folder.rglob("*")):
            os.chown(path, USER, USER)
        return folder

    return owned


def started(server, volume, **variables):
    volumes = {"/models": volume("models"), "/tmp": volume("scratch")}
    command = server.whyso(volumes=volumes, WHYSO_HOST=HOST, WHYSO_PORT=0, WHYSO_WORKERS=2, **variables)
    return serving("/models", command=command)


def is_healthy(server, port):
    _, *check = server.config["Healthcheck"]["Test"]
    return subprocess.run(server.command(*check, WHYSO_PORT=port), capture_output=True).returncode == 0


def test_the_server_is_not_root_and_holds_only_the_base_install(server):
    assert output(*server.command("id", "-u")) == str(USER)
    assert (server.root / "models").stat().st_uid == USER
    refused = subprocess.run(server.command("touch", "/tmp/file"), capture_output=True, text=True)
    assert "Read-only file system" in refused.stderr
    installed = {path.name for path in server.root.glob("opt/whyso/lib/*/site-packages/*")}
    assert {"whyso", "numpy", "gunicorn_h1c"} <= installed
    assert not installed & {"numba", "pandas", "scipy", "sklearn"}
    assert not (server.root / "source").exists()
    assert not (server.root / "usr/bin/gcc").exists()


def test_the_server_answers_takes_uploads_and_reports_its_health(server, volume, tmp_path):
    stocked(tmp_path / "models")
    with started(server, volume, WHYSO_ADMIN_TOKEN=ADMIN_TOKEN, WHYSO_REQUIRE_MODELS="later") as running:
        [result] = running.post("/v1/models/tax/explain", ONE).json["results"]
        assert (result["prediction"], result["explanation"]["kind"]) == ("Yes", "path")
        assert not is_healthy(server, running.port)
        assert running.admin("POST", "/v1/models/later/versions", tree_file()).status == 201
        eventually(lambda: is_healthy(server, running.port))  # A probe does not wait for a slow load.
    assert (tmp_path / "models/later/1.whyso").read_bytes() == tree_file()


def test_the_server_answers_with_what_the_trainer_learned(server, trainer, volume):
    shutil.copy(ROOT / "tests/textbook/tax.csv", volume("data"))
    volumes = {f"/{name}": volume(name) for name in ("models", "data", "cache", "tmp")}
    arguments = ("train", "tax.csv", "--target=cheat", "--algorithm=c45", "--folds=0")
    trained = subprocess.run(trainer.whyso(*arguments, volumes=volumes), capture_output=True, text=True)
    assert (volumes["/models"] / "tax/1.whyso").exists(), trained.stderr
    assert "Compiling" not in trained.stderr
    with started(server, volume) as running:
        assert running.post("/v1/models/tax/explain", ONE).json["results"][0]["reason"]


def test_the_compose_file_is_valid_and_builds_these_targets():
    command = ("docker-compose", f"--file={ROOT}/deploy/compose.yaml", "--profile=tools")
    services = json.loads(output(*command, "config", "--format=json"))["services"]
    assert services.keys() == {"server", "trainer"}
    for name, service in services.items():
        assert (service["build"]["context"], service["build"]["target"]) == (str(ROOT), name)
        assert service["read_only"]
        assert {"source": "models", "target": "/models"}.items() <= service["volumes"][0].items()
