"""What all commands share. Results go to standard output, notices to standard error."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any, TypeAlias

import click
import msgspec

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def notice(message: str) -> None:
    click.echo(message, err=True)
    notices().append(message)


def notices() -> list[str]:
    """Those that the running command has given so far."""
    context = click.get_current_context(silent=True)
    given: list[str] = context.meta.setdefault("whyso.notices", []) if context else []
    return given


def print_json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value), indent=2))


Command: TypeAlias = Callable[..., Any]


def option_group(into: str, kind: Callable[..., Any], *options: Command, **more: Any) -> Command:
    """A decorator that adds the options to a command, and hands it their values as one argument."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gather(**given: Any) -> Any:
            own = {field.name: given.pop(field.name) for field in fields(kind) if field.name in given}  # type: ignore[arg-type]
            return command(**given, **{into: kind(**own, **more)})

        decorated: Command = gather
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


def _report_path(_context: click.Context, _: click.Parameter, path: Path | None) -> Path | None:
    """Checked before the work, which may be long."""
    if path and not path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {path.parent}.")
    if path and path.exists() and path.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter(f"{path} exists and is not an .html file, so it is left as it is.")
    return path


report_option = click.option(
    "--report",
    metavar="FILE.html",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_report_path,
    help="Write the validation report to this file.",
)
