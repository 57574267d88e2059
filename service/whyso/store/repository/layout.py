"""The names of the files in a model's folder."""

import re

from whyso.store.repository.reference import SUFFIX
from whyso.store.repository.storage import Storage

ALIASES_FILE = "aliases.json"
HISTORY_FILE = "history.json"

_VERSION_FILE = re.compile(rf"([1-9][0-9]{{0,17}}){re.escape(SUFFIX)}")


def archive(name: str) -> str:
    return f"{name}/archive"


def version_file(folder: str, version: int) -> str:
    return f"{folder}/{version}{SUFFIX}"


def version_sizes(storage: Storage, folder: str) -> dict[int, int]:
    matches = ((_VERSION_FILE.fullmatch(file), size) for file, size in storage.sizes(folder).items())
    return {int(match[1]): size for match, size in matches if match}
