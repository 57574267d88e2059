"""The storage interface of a model directory, and its implementation for a local folder."""

import errno
import os
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from whyso.errors import Unavailable
from whyso.store.atomic import atomic_file, flush_folder
from whyso.store.repository.locks import locked

_ABSENT = (FileNotFoundError, NotADirectoryError)
_UNSUPPORTED = (errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS)
_NO_LINKS = (
    "The model directory's file system refuses hard links, as SMB shares and FAT disks do, and whyso needs "
    "them to store a version safely; use a local folder or a bucket."
)


class Storage(Protocol):
    """Keys look like `NAME/3.whyso`. Every write is atomic and durable, and any failure is `Unavailable`."""

    def folders(self) -> list[str]: ...

    def sizes(self, folder: str) -> dict[str, int]:
        """Returns the size of each file directly in a folder, by name."""

    def read(self, key: str) -> bytes | None: ...

    def stamp(self, key: str) -> Hashable | None:
        """Returns a cheap token that changes when the file does, or None if there is no such file."""

    def create(self, key: str, content: bytes) -> bool:
        """Writes a new file, unless the key exists."""

    def swap(self, key: str, old: bytes | None, new: bytes) -> bool:
        """Replaces a file, unless its content is no longer `old`. After `WriteFailed`, it may have landed."""

    def move(self, key: str, new_key: str) -> None:
        """Renames a file, unless another writer has done so."""

    def remove(self, key: str) -> None: ...


class FolderStorage:
    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = Path(root).absolute()
        self._prefix = f"{self.root}{os.sep}"

    def folders(self) -> list[str]:
        return [entry.name for entry in self._entries("") if entry.is_dir()]

    def sizes(self, folder: str) -> dict[str, int]:
        found = {entry.name: self._stat(f"{folder}/{entry.name}") for entry in self._entries(folder)}
        return {name: status.st_size for name, status in found.items() if status}

    def read(self, key: str) -> bytes | None:
        try:
            with open(self._prefix + key, "rb", buffering=0) as file:
                return file.readall()
        except _ABSENT:
            return None
        except OSError as error:
            raise _unavailable("read", key, error) from error

    def stamp(self, key: str) -> Hashable | None:
        status = self._stat(key)
        return status and (status.st_ino, status.st_mtime_ns, status.st_size)

    def create(self, key: str, content: bytes) -> bool:
        with self._locked(key) as path:
            try:
                with atomic_file(path, overwrite=False) as file:
                    file.write(content)
            except FileExistsError:
                return False
            except OSError as error:
                # A failed link names the file. A rename would do, but could overwrite another host's version.
                if error.errno in _UNSUPPORTED and error.filename == str(path):
                    raise Unavailable(_NO_LINKS) from error
                raise
        return True

    def swap(self, key: str, old: bytes | None, new: bytes) -> bool:
        with self._locked(key) as path:
            if self.read(key) != old:
                return False
            with atomic_file(path) as file:
                file.write(new)
        return True

    def move(self, key: str, new_key: str) -> None:
        with self._locked(new_key) as path, suppress(FileNotFoundError):
            os.replace(self.root / key, path)
            flush_folder(path.parent)

    def remove(self, key: str) -> None:
        with self._locked(key) as path:
            path.unlink(missing_ok=True)

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(self.root / folder) as entries:
                return list(entries)
        except _ABSENT:
            return []
        except OSError as error:
            raise _unavailable("list", folder or ".", error) from error

    def _stat(self, key: str) -> os.stat_result | None:
        try:
            return os.stat(self._prefix + key)
        except _ABSENT:
            return None
        except OSError as error:
            raise _unavailable("read", key, error) from error

    @contextmanager
    def _locked(self, key: str) -> Iterator[Path]:
        """Holds the lock of the key's folder."""
        path = self.root / key
        try:
            if not path.parent.is_dir():
                path.parent.mkdir(parents=True, exist_ok=True)
                flush_folder(path.parent.parent)
            with locked(path.parent):
                # Under the lock, any draft was left by a killed writer.
                for draft in path.parent.glob(".*.draft"):
                    draft.unlink(missing_ok=True)
                yield path
        except OSError as error:
            raise _unavailable("write", key, error) from error


def _unavailable(action: str, key: str, error: OSError) -> Unavailable:
    return Unavailable(f"Cannot {action} {key} in the model directory: {error.strerror}.")
