"""How commands save a new version, and make it live."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click

from whyso.cli.common import json_option, notice, option_group, print_json
from whyso.cli.models import default_location, models_option
from whyso.cli.releases import guarded
from whyso.cli.summary import summary_json, summary_text
from whyso.models.base import Model
from whyso.schema import Json
from whyso.store.card import Card
from whyso.store.format.model_file import to_bytes
from whyso.store.repository.location import open_directory
from whyso.store.repository.promotion import promote
from whyso.store.repository.reference import LIVE, checked_name
from whyso.store.repository.stored_model import StoredModel


@dataclass(frozen=True)
class Destination:
    models: str
    name: str | None = None
    make_live: bool = False
    as_json: bool = False

    def save(self, model: Model, card: Card, source: str) -> StoredModel:
        """Saves the model, by default under the name of its `source`, and prints its summary."""
        stored, saved = self.store(to_bytes(model, card), self.name or default_name(source))
        if self.as_json:
            print_json(summary_json(stored) | saved)
        else:
            click.echo(summary_text(stored))
        return stored

    def store(self, content: bytes, name: str) -> tuple[StoredModel, Json]:
        """Verifies and stores a model file."""
        directory, verified = open_directory(self.models), StoredModel.from_bytes(content, name)
        version, new = directory.add(name, content)
        stored = StoredModel(name, version, verified.sha256, verified.model, verified.card)
        place = f"{stored.label} in {self.models}"
        notice(f"Saved {place}." if new else f"{place} is already this model.")
        flags = "" if self.models == default_location() else f" --models {shlex.quote(self.models)}"
        move = partial(promote, directory, name, LIVE, version)
        live = self.go_live(name, version, directory.aliases(name).get(LIVE), move, flags)
        return stored, {"name": name, "version": version, "sha256": stored.sha256, "live": live}

    def go_live(
        self, name: str, version: int, live: int | None, move: Callable[[], Json], flags: str
    ) -> bool:
        """Promotes a saved version if that was asked for, and reports whether callers now get it."""
        command = f"whyso promote {name}@{version}{flags}"
        if self.make_live:
            guarded(move, f"To force it: {command} --force")
        elif live != version:
            today = "no version is" if live is None else f"callers still get version {live}"
            notice(f"{name}@{version} is not live: {today}. To promote it: {command}")
            return False
        notice(f"{name}@{version} is live.")
        return True


def _valid_name(_context: click.Context, _: click.Parameter, name: str | None) -> str | None:
    return name if name is None else checked_name(name)


saving_options = option_group(
    "destination",
    Destination,
    click.option(
        "--name",
        metavar="NAME",
        callback=_valid_name,
        help="The model's name.  [default: from the file's name]",
    ),
    click.option("--promote", "make_live", is_flag=True, help="Make the new version live."),
    json_option,
    models_option,
)


def default_name(source: str) -> str:
    """A model name from a file's name."""
    kept = "".join(c if c.isascii() and (c.isalnum() or c in "_-") else "-" for c in Path(source).stem)
    return kept.strip("-_")[:100] or "model"
