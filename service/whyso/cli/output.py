"""Results go to standard output, notices to standard error."""

import click
import msgspec

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def notice(message: str) -> None:
    click.echo(message, err=True)


def print_json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value), indent=2))
