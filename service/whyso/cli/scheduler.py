"""The flag that sends a command's work to a Dask cluster."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

import click


def scheduler_option(command: Callable[..., None]) -> Callable[..., None]:
    @click.option(
        "--scheduler", metavar="ADDRESS", help="Send folds, or a folder's files, to this Dask cluster."
    )
    @wraps(command)
    def scheduled(scheduler: str | None, **given: Any) -> None:
        if scheduler is None:
            return command(**given)
        from whyso.execution.cluster import on_cluster

        # Dask logs tracebacks for failures that the command goes on to tell in one line.
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        with on_cluster(scheduler):
            return command(**given)

    return scheduled
