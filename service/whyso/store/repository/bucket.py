"""A model directory's files in an S3 bucket. Keys, region and endpoint come from the AWS_* variables."""

import os
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from whyso.errors import InvalidInput, MissingExtra, Unavailable, shown
from whyso.store.repository.reference import is_name
from whyso.store.repository.retries import WriteFailed, retrying

try:
    from obstore.exceptions import AlreadyExistsError, BaseError, InvalidPathError, PreconditionError
    from obstore.store import ObjectStore, S3Store
except ModuleNotFoundError:
    raise MissingExtra.named("s3", "A model directory in S3") from None

if TYPE_CHECKING:
    from obstore import ObjectMeta, PutMode
    from obstore.store import ClientConfig, RetryConfig

_LOCATION = re.compile(r"s3://([A-Za-z0-9][A-Za-z0-9._-]*)((?:/(?!\.\.?(?:/|$))[^/\x00-\x1f\x7f]+)*)/?")
_PROBE = ".conditional-writes"

_READ_RETRIES: "RetryConfig" = {"max_retries": 4, "retry_timeout": timedelta(seconds=3)}
_NO_RETRIES: "RetryConfig" = {"max_retries": 0}
# Plain HTTP is used only if the endpoint asks for it.
_WRITE_CONFIG: "ClientConfig" = {"allow_http": True, "connect_timeout": "3s", "timeout": "2m"}
_READ_CONFIG: "ClientConfig" = {**_WRITE_CONFIG, "read_timeout": "5s"}


class Entry(NamedTuple):
    etag: str
    size: int

    @classmethod
    def of(cls, etag: str | None, size: int) -> "Entry":
        # Some stores quote an ETag in a reply's header, but not in a listing.
        return cls((etag or "").strip('"'), size)


class BucketStorage:
    """Reads time out quickly. Writes wait longer, since a large or contended one is answered late."""

    def __init__(self, reader: ObjectStore, writer: ObjectStore, identity: str) -> None:
        self.identity = identity
        self._reader = reader
        self._writer = writer
        self._conditions_verified = False

    @classmethod
    def at(cls, location: str) -> "BucketStorage":
        if not (parts := _LOCATION.fullmatch(location)):
            raise InvalidInput(f"{shown(location)} is not of the form s3://BUCKET/PREFIX.")
        bucket, prefix = parts[1], parts[2].lstrip("/")
        with _translating_errors("open", location):
            reader, writer = (
                S3Store(bucket, prefix=prefix or None, client_options=options, retry_config=retries)
                for options, retries in ((_READ_CONFIG, _READ_RETRIES), (_WRITE_CONFIG, _NO_RETRIES))
            )
        endpoints = sorted(value for name, value in os.environ.items() if name.startswith("AWS_ENDPOINT"))
        return cls(reader, writer, " ".join([*endpoints, bucket, prefix]))

    def folders(self) -> list[str]:
        with _translating_errors("list", "the models"):
            return self._children("")[0]

    def sizes(self, folder: str) -> dict[str, int]:
        with _translating_errors("list", folder):
            return {file["path"].rpartition("/")[2]: file["size"] for file in self._children(folder)[1]}

    def entries(self) -> dict[str, Entry]:
        """The files directly in every folder, at one request per thousand."""
        with _translating_errors("list", "the models"):
            try:
                files = self._reader.list().collect()
            except InvalidPathError:
                files = [file for name in filter(is_name, self.folders()) for file in self._children(name)[1]]
        in_folders = (file for file in files if file["path"].count("/") == 1)
        return {file["path"]: Entry.of(file["e_tag"], file["size"]) for file in in_folders}

    def _children(self, folder: str) -> tuple[list[str], Sequence["ObjectMeta"]]:
        """The folders and the files directly in a folder."""
        try:
            listing = self._reader.list_with_delimiter(folder or None)
            return [path.rstrip("/") for path in listing["common_prefixes"]], listing["objects"]
        except InvalidPathError:
            # obstore fails a whole listing for one key such as FOLDER//x. Those sort before all of whyso's.
            start = f"{folder}/" if folder else ""
            files = self._reader.list(folder or None, offset=f"{start}0").collect()
        nested = {file["path"]: file["path"].removeprefix(start).partition("/") for file in files}
        folders = {start + first for first, slash, _ in nested.values() if slash}
        return sorted(folders), [file for file in files if not nested[file["path"]][1]]

    def fetch(self, key: str) -> tuple[bytes, str] | tuple[None, None]:
        """Returns a file's content and the ETag from the same response."""
        with _translating_errors("read", key), suppress(FileNotFoundError):
            reply = self._reader.get(key)
            etag = reply.meta["e_tag"] or ""
            return bytes(reply.bytes()), etag
        return None, None

    def read(self, key: str) -> bytes | None:
        return self.fetch(key)[0]

    def stamp(self, key: str) -> Hashable | None:
        with _translating_errors("read", key), suppress(FileNotFoundError):
            return self._reader.head(key)["e_tag"]
        return None

    def create(self, key: str, content: bytes) -> bool:
        self._require_conditional_writes()
        return retrying(partial(self._replace, key, None, content))

    def swap(self, key: str, old: bytes | None, new: bytes) -> bool:
        self._require_conditional_writes()
        present, etag = self.fetch(key)
        return present == old and self._replace(key, etag, new)

    def move(self, key: str, new_key: str) -> None:
        retrying(partial(_unless_absent, "move", self._writer.rename, key, new_key))

    def remove(self, key: str) -> None:
        retrying(partial(_unless_absent, "remove", self._writer.delete, key))

    def _replace(self, key: str, etag: str | None, content: bytes) -> bool:
        """After any failure the object decides, since a write may land although its reply is an error."""
        try:
            if self._put(key, content, {"e_tag": etag} if etag else "create"):
                return True
            failure = WriteFailed(f"Cannot write {key} in the object store: it keeps reporting a conflict.")
        except WriteFailed as error:
            failure = error
        present, present_etag = self.fetch(key)
        if present_etag == etag:
            raise failure
        return present == content

    def _require_conditional_writes(self) -> None:
        """Some stores accept a condition and ignore it, which would let writers overwrite each other."""
        if self._conditions_verified:
            return

        def written(mode: "PutMode") -> bool:
            return retrying(partial(self._put, _PROBE, b"whyso", mode))

        if (written("create") and written("create")) or written({"e_tag": f'"{0:032}"'}):
            raise Unavailable("The object store ignores conditional writes, so whyso will not write to it.")
        self._conditions_verified = True

    def _put(self, key: str, content: bytes, mode: "PutMode") -> bool:
        with _translating_errors("write", key, WriteFailed), suppress(AlreadyExistsError, PreconditionError):
            self._writer.put(key, content, mode=mode)
            return True
        return False


def _unless_absent(action: str, write: Callable[..., None], key: str, *more: str) -> None:
    with _translating_errors(action, key, WriteFailed), suppress(FileNotFoundError):
        write(key, *more)


@contextmanager
def _translating_errors(action: str, what: str, kind: type[Unavailable] = Unavailable) -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        raise kind(f"Cannot {action} {what} in the object store: {_cause(error)}.") from error


def _cause(error: Exception) -> str:
    """Shortens obstore's long message, which holds addresses that API callers should not see."""
    summary = str(error).partition("\n\nDebug source")[0]
    if message := re.search(r"<Message>(.+?)</Message>", summary):
        return message[1].rstrip(".")
    if "error sending request" in summary:
        return "it does not answer, or its certificate is not trusted"
    return " ".join(summary.rpartition(" - ")[2].split()).rstrip(".:")
