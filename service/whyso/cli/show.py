"""whyso show"""

import click

from whyso.cli.models import models_option, open_model
from whyso.cli.output import json_option, print_json
from whyso.cli.summary import summary_json, summary_text


@click.command("show")
@click.argument("model")
@json_option
@models_option
def command(model: str, as_json: bool, models: str) -> None:
    """Print a model in words, with its features and scores.

    For a rule list, also say whether its rules overlap, leave gaps or can never fire.
    """
    stored = open_model(model, models)
    if as_json:
        print_json(summary_json(stored))
    else:
        click.echo(summary_text(stored))
