"""Replies for browsers.

A browser cannot send a token when it opens a page. So its refusal carries the page's frame, which reveals
nothing of the models. The frame's styles and script are open, and the script fetches the rest with the token.
"""

from flask import request

from whyso.api.http.calls import Call, Reply, error_reply
from whyso.api.http.errors import Unauthorized

CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; img-src 'self'"
)


def text_reply(media_type: str, text: str) -> Reply:
    return Reply(text.encode(), 200, f"{media_type}; charset=utf-8", (("Cache-Control", "no-store"),))


def frame_reply(call: Call, html: str) -> Reply:
    """For an open route. Only a browser gets the frame without the API token."""
    frame = text_reply("text/html", html)
    try:
        call.service.guard.check("api", request.headers.get("Authorization", ""))
    except Unauthorized as error:
        if "text/html" not in request.accept_mimetypes.values():
            raise
        return error_reply(call, error)._replace(body=frame.body, content_type=frame.content_type)
    return frame
