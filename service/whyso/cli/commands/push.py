"""whyso push"""

import shlex
from functools import partial
from pathlib import Path

import click

from whyso.cli.models import (
    default_name,
    go_live,
    models_option,
    name_option,
    promote_option,
    save_version,
)
from whyso.cli.output import json_option, notice, print_json
from whyso.cli.remote import call_server, chosen_server, promote_on, server_option
from whyso.schema.types import Json
from whyso.store.repository.reference import LIVE, checked_name


@click.command("push")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@name_option
@promote_option
@server_option
@models_option
@json_option
def command(
    file: Path, name: str | None, make_live: bool, server: str | None, models: str, as_json: bool
) -> None:
    """Verify a model file and store it as the next version, in the model directory or on a server."""
    content, name = file.read_bytes(), name or checked_name(_name_of(file))
    if server := chosen_server(server):
        saved = _upload(server, content, name, make_live)
    else:
        saved = save_version(content, name, models, make_live=make_live).as_json()
    if as_json:
        print_json(saved)
    else:
        click.echo(f"{name}@{saved['version']}")


def _name_of(file: Path) -> str:
    """A model directory's NAME/3.whyso is named by its folder."""
    return file.absolute().parent.name if file.stem.isdecimal() else default_name(file.name)


def _upload(server: str, content: bytes, name: str, make_live: bool) -> Json:
    status, stored = call_server(
        server, "POST", f"/v1/models/{name}/versions", content, "application/octet-stream"
    )
    version, live = stored["version"], stored["aliases"].get(LIVE)
    label = f"{name}@{version}"
    notice(f"Saved {label} on {server}." if status == 201 else f"{label} on {server} is already this model.")
    move_live = partial(promote_on, server, name, LIVE, version) if make_live else None
    is_live = go_live(label, version, live, move_live, f" --server {shlex.quote(server)}")
    return {"name": name, "version": version, "sha256": stored["sha256"], "live": is_live}
