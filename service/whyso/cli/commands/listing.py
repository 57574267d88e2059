"""whyso list"""

import click
import msgspec

from whyso.cli.common import json_option, notice, print_json
from whyso.cli.models import models_option
from whyso.schema import Json
from whyso.store.repository.catalog import Catalog
from whyso.store.repository.location import open_directory
from whyso.store.repository.traffic import Traffic
from whyso.text import printable

_HEADINGS = ["model", "aliases", "algorithm", "size", "sha256"]


@click.command("list")
@models_option
@json_option
def command(models: str, as_json: bool) -> None:
    """List the model directory's versions and aliases. Each file is verified."""
    listing = Catalog(open_directory(models)).listing()
    if as_json:
        print_json(listing)
    elif rows := [row for model in listing["models"] for row in _rows(model)]:
        _print_table([_HEADINGS, *rows])
    else:
        notice(f"There are no models in {models}; whyso train makes one.")


def _rows(model: Json) -> list[list[str]]:
    problem = [[model["name"], "", model["error"]]] if "error" in model else []
    return [*problem, *(_row(model, version) for version in model["versions"])]


def _row(model: Json, version: Json) -> list[str]:
    aliases = sorted(alias for alias, number in model["aliases"].items() if number == version["version"])
    traffic = msgspec.convert(model.get("traffic", {}), Traffic)
    roles = [f"({role})" for role, number in traffic.roles if number == version["version"]]
    start = [f"{model['name']}@{version['version']}", ", ".join([*aliases, *roles])]
    if "error" in version:
        return [*start, f"damaged: {version['error']}"]
    return [*start, version["algorithm"], f"{version['size']:,}", version["sha256"][:12]]


def _print_table(rows: list[list[str]]) -> None:
    # A row's last cell sets no width, so that an error runs across the columns.
    widths = [max((len(row[place]) for row in rows if row[place + 1 :]), default=0) for place in range(5)]
    for row in rows:
        line = "  ".join(map(str.ljust, row, widths)).rstrip()
        click.echo(printable(line))
