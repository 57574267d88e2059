"""One writer at a time in a folder. The system releases a lock if its process dies."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_POLL_SECONDS = 0.005


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    import filelock  # Only writers need it, and it would slow every command's start.

    if not filelock.has_fcntl:
        # Windows cannot open a folder, so a file stands for it.
        with filelock.FileLock(folder / ".lock").acquire(poll_interval=_POLL_SECONDS):
            yield
        return
    # Every release locks the folder itself, so that old and new ones exclude each other.
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        filelock.lock_descriptor(descriptor, poll_interval=_POLL_SECONDS)
        yield
    finally:
        os.close(descriptor)
