"""whyso serve"""

import os
import sys

import click

from whyso.api.server import address, check_startup, serve
from whyso.api.settings import Settings
from whyso.serving.host import usable_cpus


@click.command("serve")
@click.option("--host", default="127.0.0.1", envvar="WHYSO_HOST", show_default=True, show_envvar=True)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    envvar="WHYSO_PORT",
    show_default=True,
    show_envvar=True,
)
@click.option(
    "--workers",
    type=click.IntRange(min=1),
    default=usable_cpus,
    envvar="WHYSO_WORKERS",
    show_default="the usable CPUs",
    show_envvar=True,
)
# Not the shared option, whose module would bring NumPy into gunicorn's supervising process.
@click.option("--models", metavar="DIR", help="The model directory.  [default: WHYSO_MODELS, or models]")
@click.option(
    "--decision-log",
    metavar="DIR",
    envvar="WHYSO_DECISION_LOG",
    show_envvar=True,
    help="Append every decision to files in this folder before answering.",
)
@click.option("--demo", is_flag=True, help="First train a few example models into the model directory.")
def command(
    host: str, port: int, workers: int, models: str | None, decision_log: str | None, demo: bool
) -> None:
    """Serve the model directory over HTTP.

    New versions and promotions take effect without a restart. Tokens and limits come from WHYSO_* variables.
    """
    models = models or click.get_current_context().find_root().params.get("models")
    settings = Settings.from_environment(models=models, decision_log=decision_log)
    check_startup(settings, host, port)
    if demo:
        _serve_demo(settings, host, port, workers)
    else:
        serve(settings, host, port, workers)


def _serve_demo(settings: Settings, host: str, port: int, workers: int) -> None:
    from whyso.cli.demo import prepare_demo

    prepare_demo(settings.models, f"http://{address(host, port)}")
    sys.stdout.flush()
    # Starts afresh, so that the server does not carry the training libraries.
    flags = [f"--host={host}", f"--port={port}", f"--workers={workers}", f"--models={settings.models}"]
    flags.append(f"--decision-log={settings.decision_log}")
    os.execv(sys.executable, [sys.executable, "-m", "whyso", "serve", *flags])
