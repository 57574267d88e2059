"""Decision trees."""

from whyso.models.kind import Array, Kind, StorageStruct
from whyso.models.tree.description import describe
from whyso.models.tree.model import Tree


class StoredTree(StorageStruct, frozen=True):
    feature: Array
    threshold: Array
    first_child: Array
    child_count: Array
    routes: Array
    share: Array
    rows: Array
    values: Array


KIND = Kind(Tree, StoredTree, "Decision tree", "leaf", describe, file_format=1)
