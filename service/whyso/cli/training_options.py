"""The flags that tune a learner, and say where it runs."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from whyso.errors import shown


def _pairs(_context: click.Context, _: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    options = {}
    for pair in given:
        key, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{shown(pair)} is not KEY=VALUE.")
        options[key.strip()] = value.strip()
    return options


options_option = click.option(
    "-o",
    "--option",
    "options",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_pairs,
    help="An option of the learner. May repeat.",
)
seed_option = click.option(
    "--seed",
    metavar="N",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    help="Seeds the folds and the learner.  [default: 0]",
)


def scheduler_option(command: Callable[..., None]) -> Callable[..., None]:
    @click.option(
        "--scheduler", metavar="ADDRESS", help="Send folds, or a folder's files, to this Dask cluster."
    )
    @wraps(command)
    def scheduled(scheduler: str | None, **given: Any) -> None:
        if scheduler is None:
            return command(**given)
        from whyso.execution.cluster import on_cluster

        # Dask logs tracebacks for failures that the command then reports in one line.
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        with on_cluster(scheduler):
            return command(**given)

    return scheduled
