"""The HTTP service."""

from typing import TYPE_CHECKING

from whyso.api.settings import Settings

if TYPE_CHECKING:
    from flask import Flask

__all__ = ["create_app"]


def create_app(settings: Settings | None = None) -> "Flask":
    """The WSGI application, configured by the WHYSO_* environment variables."""
    # Imported here, so that gunicorn's supervising process carries neither Flask nor NumPy.
    from whyso.api.app import build_app

    return build_app(settings or Settings.from_environment())
