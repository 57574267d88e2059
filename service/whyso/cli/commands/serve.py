"""whyso serve"""

import os
import sys
from typing import Any

import click

from whyso.api.settings import Settings
from whyso.cli.common import Command
from whyso.errors import Unavailable
from whyso.serving.host import usable_cpus

# What gunicorn imports and Windows lacks.
_UNIX_MODULES = ("fcntl", "grp", "pwd")


def _setting(flag: str, **details: Any) -> Command:
    """An option that a variable can also set: --port is WHYSO_PORT."""
    variable = "WHYSO" + flag[1:].replace("-", "_").upper()
    return click.option(flag, envvar=variable, show_envvar=True, **details)


@click.command("serve")
@_setting("--host", default="127.0.0.1", show_default=True)
@_setting("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@_setting("--workers", type=click.IntRange(min=1), default=usable_cpus, show_default="the usable CPUs")
# Not the shared option, whose module would bring NumPy into gunicorn's supervising process.
@click.option("--models", metavar="DIR", help="The model directory.  [default: WHYSO_MODELS, or models]")
@_setting("--decision-log", metavar="DIR", help="Append every decision to this folder before answering.")
@click.option("--demo", is_flag=True, help="First train a few example models into the model directory.")
def command(
    host: str, port: int, workers: int, models: str | None, decision_log: str | None, demo: bool
) -> None:
    """Serve the model directory over HTTP.

    New versions and promotions take effect without a restart. Tokens and limits come from WHYSO_* variables.
    """
    try:
        from whyso.api.server import address, check_startup, serve
    except ImportError as error:
        if error.name not in _UNIX_MODULES:
            raise
        raise Unavailable(
            "whyso serve does not run on Windows. Run it in WSL or in Docker (see docs/containers.md), "
            "or answer without a server: whyso predict for a table, whyso.load in Python."
        ) from None
    models = models or click.get_current_context().find_root().params.get("models")
    settings = Settings.from_environment(models=models, decision_log=decision_log)
    check_startup(settings, host, port)
    if demo:
        _serve_demo(settings, f"http://{address(host, port)}", host, port, workers)
    else:
        serve(settings, host, port, workers)


def _serve_demo(settings: Settings, url: str, host: str, port: int, workers: int) -> None:
    from whyso.cli.demo import prepare_demo

    prepare_demo(settings.models, url)
    sys.stdout.flush()
    # Starts afresh, so that the server does not carry the training libraries.
    flags = [f"--host={host}", f"--port={port}", f"--workers={workers}", f"--models={settings.models}"]
    flags.append(f"--decision-log={settings.decision_log}")
    os.execv(sys.executable, [sys.executable, "-m", "whyso", "serve", *flags])
