"""What the commands that release a model share: they act alike on a model directory and on a server."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeAlias

import click

from whyso.cli.common import Command, json_option, notice
from whyso.cli.models import models_option
from whyso.cli.remote import Server, chosen_server, server_option
from whyso.errors import BreaksCallers, Conflict
from whyso.schema import Json
from whyso.store.repository import catalog, promotion
from whyso.store.repository.location import open_directory
from whyso.store.repository.reference import is_version
from whyso.store.repository.traffic import Traffic
from whyso.text import printable


class Local:
    """A model directory with the calls of a `Server`."""

    def __init__(self, location: str) -> None:
        self._directory = open_directory(location)

    def promote(self, name: str, alias: str, version: int, **options: Any) -> Json:
        return promotion.promote(self._directory, name, alias, version, **options)

    def roll_back(self, name: str, **options: Any) -> Json:
        return promotion.roll_back(self._directory, name, **options)

    def split_traffic(self, name: str, traffic: Traffic, *, force: bool = False) -> Json:
        return promotion.split_traffic(self._directory, name, traffic, force=force)

    def traffic(self, name: str) -> Json:
        return catalog.traffic_of(self._directory, name)

    def history(self, name: str) -> Json:
        return catalog.history_of(self._directory, name)


Repository: TypeAlias = Local | Server


def repository_options(command: Command) -> Command:
    """Adds --json, and turns --server and --models into the argument `repository`."""

    @server_option
    @models_option
    @json_option
    @wraps(command)
    def choose(server: str | None, models: str, **given: Any) -> Any:
        url = chosen_server(server)
        return command(repository=Server(url) if url else Local(models), **given)

    return choose


def _condition(_context: click.Context, _: click.Parameter, given: str | None) -> Json:
    if given is None:
        return {}
    if given.lower() == "none":
        return {"if_version": None}
    if not is_version(given) or not int(given):
        raise click.BadParameter("give a version's number, or none.")
    return {"if_version": int(given)}


if_version_option = click.option(
    "--if-version",
    "condition",
    metavar="N",
    callback=_condition,
    help="Only if the alias points at N now; 'none' if at nothing.",
)


def guarded(change: Callable[[], Json], remedy: str = "To go ahead anyway, add --force.") -> Json:
    """Prints a change's warnings. If it is refused, the error has a line for each break."""
    try:
        reply = change()
    except BreaksCallers as refusal:
        _warn(refusal.warnings)
        breaks = (f"  {printable(own['message'])}" for own in refusal.details)
        raise Conflict("\n".join([f"{str(refusal).partition(': ')[0]}:", *breaks, remedy])) from None
    _warn(reply.get("warnings", []))
    return reply


def _warn(warnings: list[Json]) -> None:
    for warning in warnings:
        notice(f"Warning: {printable(warning['message'])}")


def traffic_text(name: str, traffic: Json) -> str:
    roles = []
    if canary := traffic.get("canary"):
        roles.append(f"{name}@{canary['version']} is the canary for {canary['percent']:g}% of requests")
    if shadow := traffic.get("shadow"):
        roles.append(f"{name}@{shadow} is the shadow")
    return ", and ".join(roles) or f"{name} has no shadow and no canary"
