"""whyso rollback"""

from functools import partial

import click

from whyso.cli.common import print_json
from whyso.cli.releases import Repository, guarded, if_version_option, repository_options
from whyso.schema import Json
from whyso.store.repository.reference import checked_name


@click.command("rollback")
@click.argument("name", type=checked_name)
@if_version_option
@repository_options
def command(name: str, condition: Json, repository: Repository, as_json: bool) -> None:
    """Make the version live that was live before.

    It needs no --force, and ends any shadow and canary. A second rollback goes further back.
    """
    reply = guarded(partial(repository.roll_back, name, **condition))
    if as_json:
        print_json(reply)
    else:
        before = f" (it was {reply['previous']})" if reply["previous"] else ""
        click.echo(f"{name}@live is version {reply['version']} again{before}.")
