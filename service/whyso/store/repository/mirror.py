"""A recent copy of a bucket, in a folder that the workers of one machine share."""

import hashlib
import os
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

import msgspec

from whyso.errors import NotFound, Unavailable
from whyso.store.atomic import atomic_file
from whyso.store.repository.bucket import BucketStorage, Entry
from whyso.store.repository.directory import ModelDirectory
from whyso.store.repository.layout import ALIASES_FILE, HISTORY_FILE, version_file
from whyso.store.repository.ledger import Ledger
from whyso.store.repository.locks import locked
from whyso.store.repository.reference import SUFFIX


class _Index(msgspec.Struct):
    entries: dict[str, Entry] = {}
    states: dict[str, bytes] = {}


class Mirror:
    """Holds every model's aliases and history, and the versions in use. Others are fetched on demand."""

    def __init__(self, bucket: BucketStorage, folder: Path) -> None:
        self._bucket = bucket
        self._folder = folder
        self._index_file = folder / "index.json"
        self._opened: tuple[Hashable, ModelDirectory] | None = None
        self.outage: str | None = None

    def directory(self) -> ModelDirectory:
        """The latest copy that any worker has made."""
        try:
            status = os.stat(self._index_file)
            stamp = status.st_ino, status.st_mtime_ns, status.st_size
            if self._opened is None or self._opened[0] != stamp:
                self._opened = stamp, self._view(self._index())
        except (OSError, msgspec.DecodeError):
            if self._opened is None:
                raise Unavailable(self.outage or "The object store has not been read yet.") from None
        return self._opened[1]

    def update(self) -> None:
        """Publishes a new copy atomically, and only when it can be served without the bucket."""
        ended: set[str] = set()
        with self._locked():
            try:
                old = self._index()
            except (FileNotFoundError, msgspec.DecodeError):
                old = None
            entries = self._entries()
            if old is None or entries != old.entries:
                new = self._next_index(old or _Index(), entries)
                self._publish(new)
                ended = _with_traffic(self._view(old or _Index())) - _with_traffic(self._view(new))
        for name in ended:  # Perhaps by an earlier release, which leaves no record of it.
            Ledger(self._bucket, name).record_outside_changes()

    def _entries(self) -> dict[str, Entry]:
        try:
            entries = self._bucket.entries()
        except Unavailable as error:
            self.outage = str(error)
            raise
        self.outage = None
        return entries

    def _download(self, key: str) -> bytes | None:
        if self.outage:  # A listing would otherwise wait out a timeout for every file.
            raise Unavailable(self.outage)
        return self._bucket.read(key)

    def _index(self) -> _Index:
        return msgspec.json.decode(self._index_file.read_bytes(), type=_Index)

    def _view(self, index: _Index) -> ModelDirectory:
        return ModelDirectory(_Snapshot(index, self._folder, self._download))

    def _next_index(self, old: _Index, entries: dict[str, Entry]) -> _Index:
        new = _Index()
        for key in filter(_is_state, entries):
            if key in old.states and entries[key] == old.entries[key]:
                new.states[key], new.entries[key] = old.states[key], entries[key]
            elif (fetched := self._bucket.fetch(key))[0] is not None:
                new.states[key], new.entries[key] = fetched[0], Entry.of(fetched[1], len(fetched[0]))
        if new.states != old.states:
            # An alias that was read after the listing may point at a file that the listing missed.
            entries = entries | self._entries()
        unread = set(filter(_is_state, entries.keys() - new.states.keys()))
        # Without its aliases, a model would seem to have lost them.
        waiting = {key.partition("/")[0] for key in unread if key.endswith(ALIASES_FILE)}
        listed = {
            key: entries[key] for key in entries.keys() - unread if key.partition("/")[0] not in waiting
        }
        return _Index(listed | new.entries, new.states)

    def _publish(self, index: _Index) -> None:
        directory = self._view(index)
        for name, version in _in_use(directory):
            key = version_file(name, version)
            if key in index.entries and not (self._folder / _copy_name(key, index.entries[key])).exists():
                with suppress(NotFound):
                    directory.read(name, version)
        with atomic_file(self._index_file) as file:
            file.write(msgspec.json.encode(index))
        kept = {_copy_name(key, entry) for key, entry in index.entries.items()}
        for copy in self._folder.glob(f"*{SUFFIX}"):
            if copy.name not in kept:
                copy.unlink()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """One worker at a time, so that an older copy never replaces a newer."""
        try:
            make_private(self._folder)
            with locked(self._folder):
                yield
        except OSError as error:
            raise Unavailable(f"Cannot copy the models into {self._folder}: {error.strerror}.") from error


def make_private(folder: Path) -> None:
    """The temporary folder is shared, and whoever can write to the copy controls what is served."""
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    status = folder.lstat()
    if status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise Unavailable(f"Cannot copy the models into {folder}: it is open to another user.")


class _Snapshot:
    """A read-only `Storage`."""

    def __init__(self, index: _Index, folder: Path, download: Callable[[str], bytes | None]) -> None:
        self._index = index
        self._folder = folder
        self._download = download
        self._sizes: dict[str, dict[str, int]] = {}
        for key, entry in index.entries.items():
            name, _, file = key.partition("/")
            self._sizes.setdefault(name, {})[file] = entry.size

    def folders(self) -> list[str]:
        return list(self._sizes)

    def sizes(self, folder: str) -> dict[str, int]:
        return self._sizes.get(folder, {})

    def stamp(self, key: str) -> Hashable | None:
        return self._index.entries.get(key)

    def read(self, key: str) -> bytes | None:
        if key in self._index.states or key not in self._index.entries:
            return self._index.states.get(key)
        copy = self._folder / _copy_name(key, self._index.entries[key])
        with suppress(OSError):
            return copy.read_bytes()
        content = self._download(key)
        if content is not None:
            # On a full disk, the model is still served while the bucket answers.
            with suppress(OSError), atomic_file(copy) as file:
                file.write(content)
        return content

    def _read_only(self, *_: object, **__: object) -> NoReturn:
        raise Unavailable("Writes go to the bucket, not to a copy of it.")

    create = swap = move = remove = _read_only


def _in_use(directory: ModelDirectory) -> Iterator[tuple[str, int]]:
    for name in directory.names():
        for _, version in (*directory.aliases(name).items(), *directory.traffic(name).roles):
            yield name, version


def _with_traffic(directory: ModelDirectory) -> set[str]:
    return set(filter(directory.traffic, directory.names()))


def _is_state(key: str) -> bool:
    return key.partition("/")[2] in (ALIASES_FILE, HISTORY_FILE)


def _copy_name(key: str, entry: Entry) -> str:
    return hashlib.sha256(f"{key} {entry.etag}".encode()).hexdigest() + SUFFIX
