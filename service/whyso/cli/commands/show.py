"""whyso show"""

from pathlib import Path

import click

from whyso.cli.common import json_option, notice, print_json
from whyso.cli.models import models_option, open_model
from whyso.cli.summary import summary_json, summary_text
from whyso.errors import InvalidInput
from whyso.pages.rendering import standalone_page
from whyso.store.atomic import atomic_file
from whyso.store.repository.reference import SUFFIX


@click.command("show")
@click.argument("model")
@click.option(
    "--html", type=click.Path(dir_okay=False, path_type=Path), help="Write the model's page to this file."
)
@json_option
@models_option
def command(model: str, html: Path | None, as_json: bool, models: str) -> None:
    """Print a model in words, with its features and scores.

    For a rule list, also say whether its rules overlap, leave gaps or can never fire.
    """
    if html and html.suffix == SUFFIX:
        raise InvalidInput(f"--html names the page to write, and a {SUFFIX} file is a model.")
    stored = open_model(model, models)
    if html:
        with atomic_file(html) as file:
            file.write(standalone_page(stored).encode())
        notice(f"Wrote {html}.")
    if as_json:
        print_json(summary_json(stored))
    elif not html:
        click.echo(summary_text(stored))
