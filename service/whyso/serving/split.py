"""Which version answers a request."""

import hashlib
import random
from typing import NamedTuple

from whyso.store.repository.stored_model import StoredModel


class Split(NamedTuple):
    """The `canary` answers `percent` of the requests, and the `usual` version the rest."""

    usual: StoredModel
    shadow: int | None = None
    canary: StoredModel | None = None
    percent: float = 0

    def choose(self, first_id: str | int | None) -> StoredModel:
        """An id gets the same version everywhere, and stays with the canary as its share grows."""
        if self.canary is None:
            return self.usual
        if first_id is None or first_id == "":
            draw = random.random()
        else:
            digest = hashlib.sha256(f"{self.canary.label}/{first_id}".encode()).digest()
            draw = int.from_bytes(digest[:6]) / 2**48
        return self.canary if 100 * draw < self.percent else self.usual
