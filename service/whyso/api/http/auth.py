"""Who may call what."""

import hashlib
import hmac
import time
from contextlib import suppress
from typing import Literal, TypeAlias

from whyso.api.http.errors import Forbidden, Unauthorized
from whyso.api.settings import Settings, read_tokens

Access: TypeAlias = Literal["open", "api", "admin"]

_REREAD_SECONDS = 1.0


class Tokens:
    """The tokens of a variable and of a file. The file is read again as it changes, for rotation."""

    def __init__(self, listed: str, file: str) -> None:
        self.configured = bool(listed or file)
        self._listed = listed
        self._file = file
        self._read_at = time.monotonic()
        self._digests = self._read()

    def accept(self, token: bytes) -> bool:
        if self._file and time.monotonic() - self._read_at > _REREAD_SECONDS:
            self._read_at, self._digests = time.monotonic(), []
            with suppress(OSError):  # While the file is gone, nobody gets in.
                self._digests = self._read()
        # Digests are equally long, so the comparison does not leak a token's length.
        digest = hashlib.sha256(token).digest()
        return sum(hmac.compare_digest(digest, known) for known in self._digests) > 0

    def _read(self) -> list[bytes]:
        return [hashlib.sha256(token.encode()).digest() for token in read_tokens(self._listed, self._file)]


class Guard:
    def __init__(self, settings: Settings) -> None:
        self._admin = Tokens(settings.admin_token, settings.admin_token_file)
        self._api = Tokens(settings.api_token, settings.api_token_file)
        self.has_admin = self._admin.configured

    def check(self, access: Access, authorization: str) -> None:
        if access == "open" or (access == "api" and not self._api.configured):
            return
        if access == "admin" and not self._admin.configured:
            raise Forbidden("The admin routes are off, since WHYSO_ADMIN_TOKEN is not set on the server.")
        scheme, _, text = authorization.partition(" ")
        if scheme.lower() != "bearer":
            raise Unauthorized("This route needs the header 'Authorization: Bearer TOKEN'.")
        token = text.strip(" ").encode("latin-1")
        if self._admin.accept(token):
            return
        if not self._api.accept(token):
            raise Unauthorized("The token is not valid.")
        if access == "admin":
            raise Forbidden("This route needs the admin token, not the API token.")
