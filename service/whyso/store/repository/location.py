"""Opens a model directory by its location."""

import os

from whyso.errors import InvalidInput, shown
from whyso.store.repository.directory import ModelDirectory
from whyso.store.repository.storage import FolderStorage


def open_directory(location: str | os.PathLike[str]) -> ModelDirectory:
    """A folder, or `s3://BUCKET/PREFIX`."""
    if not isinstance(location, str) or "://" not in location:
        return ModelDirectory(FolderStorage(location))
    if not location.startswith("s3://"):
        raise InvalidInput(f"The model directory is a folder or s3://BUCKET/PREFIX, not {shown(location)}.")
    from whyso.store.repository.replica import directory_in_bucket  # Needs the extra `s3`.

    return directory_in_bucket(location)
