"""whyso serve"""

import os
import sys

import click

from whyso.api.host import usable_cpus
from whyso.api.server import address, check_startup, serve
from whyso.api.settings import Settings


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
@click.option("--demo", is_flag=True, help="First train a few example models into the model directory.")
@click.pass_context
def command(
    context: click.Context, host: str, port: int, workers: int, models: str | None, demo: bool
) -> None:
    """Serve the model directory over HTTP.

    New versions and promotions take effect without a restart. Tokens and limits come from WHYSO_* variables.
    """
    settings = Settings.from_environment(models=models or context.find_root().params.get("models"))
    check_startup(settings, host, port)
    if not demo:
        serve(settings, host, port, workers)
        return
    from whyso.cli.demo import prepare_demo

    prepare_demo(settings.models, f"http://{address(host, port)}")
    sys.stdout.flush()
    # Starts afresh, so that the server does not carry the training libraries.
    flags = [f"--host={host}", f"--port={port}", f"--workers={workers}", f"--models={settings.models}"]
    os.execv(sys.executable, [sys.executable, "-m", "whyso", "serve", *flags])
