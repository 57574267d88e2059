"""The refusals that only HTTP has, and the one shape that every error takes."""

from whyso.errors import BreaksCallers, Conflict, InvalidInput, NotFound, TooLarge, Unavailable, WhysoError


class Unreadable(WhysoError):
    code = "unreadable"


class Unauthorized(WhysoError):
    code = "unauthorized"


class Forbidden(WhysoError):
    code = "forbidden"


class MethodNotAllowed(WhysoError):
    code = "method_not_allowed"


class TooSlow(WhysoError):
    code = "too_slow"


class InternalError(WhysoError):
    code = "internal_error"


_STATUSES: dict[type, int] = {
    Unreadable: 400,
    Unauthorized: 401,
    Forbidden: 403,
    NotFound: 404,
    MethodNotAllowed: 405,
    TooSlow: 408,
    Conflict: 409,
    TooLarge: 413,
    InvalidInput: 422,
    WhysoError: 500,
    Unavailable: 503,
}


def status_of(error: WhysoError) -> int:
    return next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)


def body_of(error: WhysoError) -> dict[str, object]:
    body: dict[str, object] = {"error": str(error), "code": error.code, "details": error.details}
    return body | {"warnings": error.warnings} if isinstance(error, BreaksCallers) else body
