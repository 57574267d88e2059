"""How commands find models, and save new versions."""

import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click

from whyso.cli.output import notice
from whyso.errors import Conflict
from whyso.models.base import Model
from whyso.schema.types import Json
from whyso.store.card import Card
from whyso.store.format.model_file import to_bytes
from whyso.store.repository.location import open_directory
from whyso.store.repository.promotion import promote
from whyso.store.repository.reference import LIVE, SUFFIX, Reference, checked_name
from whyso.store.repository.stored_model import StoredModel


def _default_location() -> str:
    return os.environ.get("WHYSO_MODELS") or "models"


def _location(context: click.Context, _: click.Parameter, given: str | None) -> str:
    return given or context.find_root().params.get("models") or _default_location()


def _valid_name(_context: click.Context, _: click.Parameter, name: str | None) -> str | None:
    return name if name is None else checked_name(name)


models_option = click.option(
    "--models",
    metavar="DIR",
    callback=_location,
    help="The model directory.  [default: WHYSO_MODELS, or models]",
)
name_option = click.option(
    "--name", metavar="NAME", callback=_valid_name, help="The model's name.  [default: from the file's name]"
)
promote_option = click.option("--promote", "make_live", is_flag=True, help="Make the new version live.")


def default_name(source: str) -> str:
    """A model name from a file's name."""
    kept = "".join(c if c.isascii() and (c.isalnum() or c in "_-") else "-" for c in Path(source).stem)
    return kept.strip("-_")[:100] or "model"


def open_model(model: str, models: str) -> StoredModel:
    """MODEL is a file or a reference."""
    if model.endswith(SUFFIX) or os.sep in model:
        return StoredModel.from_file(Path(model))
    return StoredModel.from_directory(open_directory(models), Reference.parse(model))


@dataclass(frozen=True)
class Saved:
    stored: StoredModel
    live: bool

    def as_json(self) -> Json:
        stored = self.stored
        return {"name": stored.name, "version": stored.version, "sha256": stored.sha256, "live": self.live}


def save_model(model: Model, card: Card, name: str, models: str, *, make_live: bool) -> Saved:
    return save_version(to_bytes(model, card), name, models, make_live=make_live)


def save_version(content: bytes, name: str, models: str, *, make_live: bool) -> Saved:
    """Verifies and stores a model file, and tells the user whether callers now get it."""
    directory = open_directory(models)
    verified = StoredModel.from_bytes(content, name)
    version, new = directory.add(name, content)
    stored = StoredModel(name, version, verified.sha256, verified.model, verified.card)
    notice(
        f"Saved {stored.label} in {models}." if new else f"{stored.label} in {models} is already this model."
    )
    place = "" if models == _default_location() else f" --models {shlex.quote(models)}"
    move_live = partial(promote, directory, name, LIVE, version) if make_live else None
    return Saved(stored, go_live(stored.label, version, directory.aliases(name).get(LIVE), move_live, place))


def go_live(
    label: str, version: int, live: int | None, move: Callable[[], object] | None, flags: str
) -> bool:
    """Promotes a saved version if there is a `move`, and reports whether callers now get it."""
    command = f"whyso promote {label}{flags}"
    if move:
        try:
            move()
        except Conflict as error:
            raise Conflict(f"{error} To force it: {command} --force") from None
    elif live != version:
        today = "no version is" if live is None else f"callers still get version {live}"
        notice(f"{label} is not live: {today}. To promote it: {command}")
        return False
    notice(f"{label} is live.")
    return True
