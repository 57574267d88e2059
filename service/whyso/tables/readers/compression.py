"""Compressed tables. They are known by their first bytes, since standard input has no name."""

import bz2
import gzip
import lzma
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable, Collection
from pathlib import PurePath, PurePosixPath
from typing import Any, BinaryIO

import pyarrow as pa

from whyso.errors import InvalidInput, listed

_STREAMS: dict[bytes, Callable[[BinaryIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
}
_ZIP = b"PK\x03\x04"
_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zip")
# A workbook is a zip archive too.
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
# zipfile raises RuntimeError for a password, or for a method that it lacks.
_FAULTS = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def first_bytes(file: BinaryIO) -> bytes:
    file.seek(0)
    start = file.read(10)
    file.seek(0)
    return start


def unpack(
    file: BinaryIO, name: PurePath, scratch: Callable[[], BinaryIO], suffixes: Collection[str]
) -> tuple[BinaryIO, PurePath]:
    """Returns the table in a compressed file, and its name; any other file is returned as it is.

    `scratch` opens a temporary file. Among several files in an archive, the table has one of the `suffixes`.
    """
    start = first_bytes(file)
    try:
        if start.startswith(_ZIP):
            with zipfile.ZipFile(file) as archive:
                if _WORKBOOK_PARTS & set(archive.namelist()):
                    return file, PurePath("workbook.xlsx")
                member = _only_table(archive, suffixes)
                return _copied(archive.open(member), scratch()), PurePath(member)
        for magic, opener in _STREAMS.items():
            if re.match(magic, start):
                inner = name.with_suffix("") if name.suffix.lower() in _SUFFIXES else name
                return _copied(opener(file), scratch()), inner
    except _FAULTS as error:
        raise InvalidInput(f"The compressed file cannot be unpacked: {str(error).rstrip('.')}.") from None
    return file, name


def _copied(stream: Any, copy: BinaryIO) -> BinaryIO:
    with stream:
        shutil.copyfileobj(stream, copy)
    return copy


def _only_table(archive: zipfile.ZipFile, suffixes: Collection[str]) -> str:
    # macOS adds a hidden twin of each file.
    files = [name for name in archive.namelist() if name[-1:] != "/" and PurePosixPath(name).name[:1] != "."]
    tables = [name for name in files if PurePosixPath(name).suffix.lower() in suffixes] or files
    if len(tables) != 1:
        raise InvalidInput(
            f"The archive must hold one table, but has {listed(tables) or 'no file'}; unpack it."
        )
    return tables[0]
