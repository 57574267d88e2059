"""One writer at a time in a folder. The system releases a lock if its process dies."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from whyso.store.atomic import close_folder

# On Unix, simultaneous uploads to one server hang if they wait through filelock.
if HAS_FCNTL := find_spec("fcntl") is not None:
    import fcntl


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    if not HAS_FCNTL:
        from filelock import FileLock  # Only writers need it, and it would slow every command's start.

        # Windows cannot open a folder, so a file stands for it.
        with FileLock(folder / ".lock"):
            yield
        return
    # Every release locks the folder itself, so that old and new ones exclude each other.
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        except OSError as error:
            cause = f"its file system refuses locks ({error.strerror}), as network shares may"
            raise OSError(error.errno, f"{cause}; use a local folder or a bucket") from error
        yield
    finally:
        close_folder(descriptor)
