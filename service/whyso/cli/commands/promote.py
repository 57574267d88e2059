"""whyso promote"""

import click
from msgspec import UNSET

from whyso.cli.common import json_option, print_json
from whyso.cli.models import models_option
from whyso.cli.remote import chosen_server, promote_on, server_option
from whyso.errors import InvalidInput, shown
from whyso.store.repository.location import open_directory
from whyso.store.repository.promotion import promote
from whyso.store.repository.reference import LIVE, Reference


@click.command("promote")
@click.argument("reference", metavar="NAME@VERSION")
@click.option("--alias", default=LIVE, show_default=True, help="The alias to move.")
@click.option("--force", is_flag=True, help="Move it even if that breaks today's callers.")
@click.option(
    "--if-version", type=click.IntRange(1, 10**18 - 1), metavar="N", help="Only if it points at N now."
)
@server_option
@models_option
@json_option
def command(
    reference: str,
    alias: str,
    force: bool,
    if_version: int | None,
    server: str | None,
    models: str,
    as_json: bool,
) -> None:
    """Point an alias at a version. To roll back, promote the older version."""
    name, version = Reference.parse(reference)
    if not isinstance(version, int):
        raise InvalidInput(f"{shown(reference)} names no version: give its number, as in {name}@2.")
    if server := chosen_server(server):
        previous = promote_on(server, name, alias, version, force=force, if_version=if_version)
    else:
        moved = promote(
            open_directory(models), name, alias, version, force=force, if_version=if_version or UNSET
        )
        previous = moved["previous"]
    if as_json:
        print_json({"name": name, "alias": alias, "version": version, "previous": previous})
    else:
        before = "" if previous in (None, version) else f" (it was {previous})"
        click.echo(f"{name}@{alias} is version {version}{before}.")
