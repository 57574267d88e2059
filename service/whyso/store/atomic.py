"""Files that appear whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

# Windows never renames over a file, and some of its file systems have no links.
_name_if_free = os.rename if os.name == "nt" else os.link


@contextmanager
def atomic_file(path: Path, *, overwrite: bool = True) -> Iterator[BinaryIO]:
    """Writes beside `path`, and gives the file its name only once it is complete and on the disk.

    Without `overwrite`, raises FileExistsError if the name is taken.
    """
    draft = path.with_name(f".{secrets.token_hex(8)}.draft")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if overwrite:
            os.replace(draft, path)
        else:
            _name_if_free(draft, path)
    except OSError as error:
        if error.filename != str(draft):
            raise
        # The user knows nothing of the draft.
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
    flush_folder(path.parent)


def flush_folder(folder: Path) -> None:
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except PermissionError:  # Windows opens no folder, and Unix none that may only be written.
        return
    try:
        os.fsync(descriptor)
    finally:
        close_folder(descriptor)


def close_folder(descriptor: int) -> None:
    # gevent's `os.close` leaves a folder open, and so locked, until the thread next yields to its event loop.
    os.closerange(descriptor, descriptor + 1)
