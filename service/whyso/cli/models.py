"""How commands find models."""

import os
from pathlib import Path

import click

from whyso.store.repository.location import open_directory
from whyso.store.repository.reference import SUFFIX, Reference
from whyso.store.repository.stored_model import StoredModel


def default_location() -> str:
    return os.environ.get("WHYSO_MODELS") or "models"


def _location(context: click.Context, _: click.Parameter, given: str | None) -> str:
    return given or context.find_root().params.get("models") or default_location()


models_option = click.option(
    "--models",
    metavar="DIR",
    callback=_location,
    help="The model directory.  [default: WHYSO_MODELS, or models]",
)


def open_model(model: str, models: str) -> StoredModel:
    """MODEL is a file or a reference."""
    if model.endswith(SUFFIX) or os.sep in model:
        return StoredModel.from_file(Path(model))
    return StoredModel.from_directory(open_directory(models), Reference.parse(model))
