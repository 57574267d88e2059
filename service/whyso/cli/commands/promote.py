"""whyso promote"""

from functools import partial

import click
import msgspec

from whyso.cli.common import notice, print_json
from whyso.cli.releases import Repository, guarded, if_version_option, repository_options, traffic_text
from whyso.errors import InvalidInput, shown
from whyso.schema import Json
from whyso.schema.numbers import plain_number
from whyso.store.repository.reference import LIVE, Reference
from whyso.store.repository.traffic import Canary, Traffic


def _percent(_context: click.Context, _: click.Parameter, percent: float | None) -> int | float | None:
    if percent is not None and not 0 < percent <= 100:
        raise click.BadParameter(
            "give a number above 0, and up to 100; whyso traffic NAME --end ends a canary."
        )
    return percent and plain_number(percent)


@click.command("promote")
@click.argument("reference", metavar="NAME@VERSION")
@click.option("--alias", default=LIVE, show_default=True, help="The alias to move.")
@click.option("--shadow", is_flag=True, help="Only let it answer too, for the log and metrics.")
@click.option(
    "--percent", type=float, metavar="P", callback=_percent, help="Only let it answer P% of requests."
)
@click.option("--force", is_flag=True, help="Go ahead even if that breaks today's callers.")
@if_version_option
@repository_options
def command(
    reference: str,
    alias: str,
    shadow: bool,
    percent: float | None,
    force: bool,
    condition: Json,
    repository: Repository,
    as_json: bool,
) -> None:
    """Make a version live, or try it first as a shadow or a canary.

    Each of these ends any earlier shadow and canary, and so does whyso traffic NAME --end.
    """
    name, version = Reference.parse(reference)
    if not isinstance(version, int):
        raise InvalidInput(f"{shown(reference)} names no version: give its number, as in {name}@2.")
    if not (shadow or percent):
        reply = guarded(partial(repository.promote, name, alias, version, force=force, **condition))
        before = "" if reply["previous"] in (None, version) else f" (it was {reply['previous']})"
        outcome = f"{name}@{alias} is version {version}{before}"
    elif (shadow and percent) or alias != LIVE or condition:
        raise click.UsageError("--shadow and --percent go with neither each other, --alias nor --if-version.")
    else:
        traffic = Traffic(canary=Canary(version, percent)) if percent else Traffic(shadow=version)
        reply = _split(repository, name, traffic, force)
        outcome = traffic_text(name, reply)
    if as_json:
        print_json(reply)
    else:
        click.echo(f"{outcome}.")


def _split(repository: Repository, name: str, traffic: Traffic, force: bool) -> Json:
    earlier = msgspec.convert(repository.traffic(name), Traffic)
    reply = guarded(partial(repository.split_traffic, name, traffic, force=force))
    for role, version in earlier.roles:
        if (role, version) not in traffic.roles:
            notice(f"{name}@{version} is no longer the {role}.")
    return reply
