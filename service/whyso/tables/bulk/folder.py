"""A folder of Parquet files, as Spark, Hive and Athena write one."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from whyso.errors import InvalidInput, listed
from whyso.tables.readers.formats import format_of, is_parquet

_NULL = "__HIVE_DEFAULT_PARTITION__"


def parquet_files(folder: Path, notify: Callable[[str], None]) -> list[Path]:
    """Their paths within the folder."""
    paths = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    parts, others = list[Path](), list[Path]()
    for path in paths:
        if not any(map(_is_bookkeeping, path.parts)):
            with (folder / path).open("rb") as file:
                (parts if format_of(path) == "parquet" or is_parquet(file) else others).append(path)
    if not parts:
        raise InvalidInput(f"There are no Parquet files in {folder}.")
    if others:
        notify(f"Files that are not Parquet are skipped: {listed(list(map(str, others)), most=5)}.")
    return parts


def partition_of(path: Path) -> tuple[tuple[str, str | None], ...]:
    """The columns that folders such as year=2024 give to each row of a file."""
    pairs = (map(unquote, name.split("=", 1)) for name in path.parent.parts if "=" in name)
    return tuple((key, None if value == _NULL else value) for key, value in pairs)


def json_lines_name(path: Path) -> Path:
    # What follows the dot in part.0001 is no extension, and tells the parts apart.
    return path.with_name(f"{path.stem if format_of(path) == 'parquet' else path.name}.jsonl")


def _is_bookkeeping(name: str) -> bool:
    return name.startswith(".") or (name.startswith("_") and "=" not in name)
