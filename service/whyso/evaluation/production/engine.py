"""DuckDB, set up to read a log of any size in little memory."""

import glob
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import duckdb

from whyso.errors import Unavailable
from whyso.export.sql_syntax import DuckDB
from whyso.serving.host import usable_cpus

Database: TypeAlias = duckdb.DuckDBPyConnection

SQL = DuckDB()
_MEGABYTES = 400
# Each thread has buffers of its own, and some for each column.
_MAX_THREADS = 4
_COLUMNS_PER_MEGABYTE = 3
_WIDE = 100


@contextmanager
def scratch_database(columns: int) -> Iterator[Database]:
    """For tables of about that many columns. They are kept in a private temporary folder."""
    threads = min(usable_cpus(), _MAX_THREADS)
    with tempfile.TemporaryDirectory(prefix="whyso-monitor-") as folder:
        settings: dict[str, str | bool | int | float | list[str]] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": f"{_MEGABYTES + threads * columns // _COLUMNS_PER_MEGABYTE}MB",
            "preserve_insertion_order": False,
            "temp_directory": folder,
            "threads": threads,
        }
        small_pieces = ", ROW_GROUP_SIZE 16384, BLOCK_SIZE 32768" if columns > _WIDE else ""
        try:
            with duckdb.connect(config=settings) as database:
                database.execute(f"""
                    SET enable_progress_bar = false;
                    ATTACH {SQL.text(f"{folder}/log.duckdb")} (STORAGE_VERSION 'latest'{small_pieces});
                    USE log
                """)
                yield database
        except (duckdb.OperationalError, duckdb.InvalidInputException) as error:
            cause = str(error).partition("\n")[0].removesuffix(".")
            raise Unavailable(f"The log cannot be summarised. {cause}.") from None


def json_lines(files: Sequence[Path], columns: Mapping[str, str]) -> str:
    """A table of the lines, with their `file_index`. What is damaged or of another type is null."""
    if not files:
        nulls = ", ".join(f"NULL::{kind} AS {name}" for name, kind in columns.items())
        return f"(SELECT {nulls}, 0 AS file_index LIMIT 0)"
    paths = ", ".join(SQL.text(glob.escape(str(file.absolute()))) for file in files)
    types = ", ".join(f"{name}: {SQL.text(kind)}" for name, kind in columns.items())
    return (
        f"read_json([{paths}], columns = {{{types}}}, "
        "format = 'newline_delimited', ignore_errors = true, hive_partitioning = false)"
    )


class Members:
    """Reads some members of a JSON object, each as its type, whatever their names are."""

    def __init__(self, column: str, types: Mapping[str, str]) -> None:
        self._column, self._types = column, types
        # A struct is twice as quick, but its names must differ in more than case.
        self._struct = bool(types) and len(set(map(SQL.name_key, types))) == len(types)

    @property
    def type(self) -> str:
        fields = ", ".join(f"{SQL.identifier(name)} {kind}" for name, kind in self._types.items())
        return f"STRUCT({fields})" if self._struct else "JSON"

    def __getitem__(self, name: str) -> str:
        if self._struct:
            return f"struct_extract({self._column}, {SQL.text(name)})"
        pointer = SQL.text("/" + name.replace("~", "~0").replace("/", "~1"))
        return f"TRY_CAST(nullif(json_extract({self._column}, {pointer}), 'null') AS {self._types[name]})"
