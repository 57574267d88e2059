"""Opens a model directory by its location."""

import os

from whyso.errors import InvalidInput, shown
from whyso.store.repository.directory import ModelDirectory
from whyso.store.repository.storage import FolderStorage


def open_directory(location: str | os.PathLike[str], *, serving: bool = False) -> ModelDirectory:
    """A folder, or `s3://BUCKET/PREFIX`. Commands call a bucket directly; a server answers from a copy."""
    if not isinstance(location, str) or "://" not in location:
        return ModelDirectory(FolderStorage(location))
    if not location.startswith("s3://"):
        raise InvalidInput(f"The model directory is a folder or s3://BUCKET/PREFIX, not {shown(location)}.")
    from whyso.store.repository.bucket import BucketStorage  # Needs the extra `s3`.

    bucket = BucketStorage.at(location)
    if not serving:
        return ModelDirectory(bucket)
    from whyso.store.repository.replica import replica_of  # Needs gevent, which Windows installs lack.

    return replica_of(bucket)


def open_served_copy(location: str) -> ModelDirectory:
    """What this machine's server answers from, to read only. Of a bucket, that outlasts an outage."""
    if "://" not in location:
        return open_directory(location)
    from whyso.store.repository.bucket import BucketStorage
    from whyso.store.repository.replica import mirror_of

    return mirror_of(BucketStorage.at(location)).directory()
