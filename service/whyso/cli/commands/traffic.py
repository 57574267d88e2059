"""whyso traffic"""

import click

from whyso.cli.common import print_json
from whyso.cli.releases import Repository, repository_options, traffic_text
from whyso.store.repository.reference import checked_name
from whyso.store.repository.traffic import NO_TRAFFIC


@click.command("traffic")
@click.argument("name", type=checked_name)
@click.option("--end", is_flag=True, help="End both, so that only the live version answers.")
@repository_options
def command(name: str, end: bool, repository: Repository, as_json: bool) -> None:
    """Show a model's shadow and canary, which whyso promote starts."""
    traffic = repository.split_traffic(name, NO_TRAFFIC) if end else repository.traffic(name)
    if as_json:
        print_json(traffic)
    else:
        click.echo(f"{traffic_text(name, traffic)}.")
