"""whyso push"""

import shlex
from functools import partial
from pathlib import Path

import click

from whyso.cli.common import notice, print_json
from whyso.cli.remote import Server, chosen_server, server_option
from whyso.cli.saving import Destination, default_name, saving_options
from whyso.schema import Json
from whyso.store.repository.reference import LIVE, checked_name


@click.command("push")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@server_option
@saving_options
def command(file: Path, server: str | None, destination: Destination) -> None:
    """Verify a model file and store it as the next version, in the model directory or on a server."""
    content, name = file.read_bytes(), destination.name or checked_name(_name_of(file))
    server = chosen_server(server)
    saved = _upload(server, content, name, destination) if server else destination.store(content, name)[1]
    if destination.as_json:
        print_json(saved)
    else:
        click.echo(f"{name}@{saved['version']}")


def _name_of(file: Path) -> str:
    """A model directory's NAME/3.whyso is named by its folder."""
    return file.absolute().parent.name if file.stem.isdecimal() else default_name(file.name)


def _upload(server: str, content: bytes, name: str, destination: Destination) -> Json:
    stored, new = Server(server).upload(name, content)
    version, live = stored["version"], stored["aliases"].get(LIVE)
    label = f"{name}@{version}"
    notice(f"Saved {label} on {server}." if new else f"{label} on {server} is already this model.")
    move = partial(Server(server).promote, name, LIVE, version)
    is_live = destination.go_live(name, version, live, move, f" --server {shlex.quote(server)}")
    return {"name": name, "version": version, "sha256": stored["sha256"], "live": is_live}
