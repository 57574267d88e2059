"""whyso import"""

from pathlib import Path

import click

from whyso.cli.models import default_name, models_option, name_option, promote_option, save_model
from whyso.cli.output import json_option, notice
from whyso.cli.summary import print_saved
from whyso.errors import InvalidInput


@click.command("import")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--trust", is_flag=True, help="Accept that loading the file runs any code in it.")
@click.option("--target", metavar="COL", help="The name of the column that the model predicts.")
@name_option
@promote_option
@json_option
@models_option
def command(
    file: Path, trust: bool, target: str | None, name: str | None, make_live: bool, as_json: bool, models: str
) -> None:
    """Convert a trusted scikit-learn model.

    FILE is a joblib file with a decision tree, logistic regression or LinearSVC, alone or in a pipeline of
    imputers, scalers and encoders. Nothing is saved unless the result answers as the original does.
    """
    if not trust:
        raise InvalidInput(f"Loading {file} runs any code in it; if you trust its source, add --trust.")
    from whyso.importers.conversion import import_file

    model, card, notes = import_file(file, target)
    saved = save_model(model, card, name or default_name(file.name), models, make_live=make_live)
    for note in notes:
        notice(note)
    print_saved(saved, as_json=as_json)
