"""What the decision log can tell: one decision, outcomes, and how the versions do in production."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from flask import request

from whyso.api.http.bodies import parse_json, with_body
from whyso.api.http.calls import Call, Reply, json_reply
from whyso.api.http.routing import Routes
from whyso.api.v1.monitoring_replies import LoggedDecision, Monitoring, StoredOutcomes
from whyso.api.v1.requests import Outcomes, load_body
from whyso.errors import Conflict, InvalidInput, InvalidModel, TooLarge, Unavailable, listed, shown
from whyso.monitoring.decision_log import DecisionLog
from whyso.monitoring.lookup import find_decision
from whyso.monitoring.outcomes import append_outcomes, checked_outcome, fits, known_labels
from whyso.monitoring.reports import parse_since
from whyso.schema import Json, Vocabulary
from whyso.store.repository.reference import Reference, checked_name

routes = Routes("production")

_ERRORS = [404, 409, 422, 503]


@routes.operation(
    "POST",
    "/v1/models/<name>/outcomes",
    {200: StoredOutcomes},
    body=Outcomes,
    errors=[400, 413, *_ERRORS],
    access="admin",
)
def store_outcomes(call: Call, name: str) -> Reply:
    """Record the true labels of decided cases, all or none.

    A later outcome replaces an earlier one. Ids are matched by the monitoring report, which counts those
    that it cannot find. Refused with 409 if the server keeps no decision log.
    """
    log, limit = _log(call, name), call.service.settings.max_records

    def parse(body: bytes) -> list[Json]:
        outcomes = load_body(Outcomes(), parse_json(body))["outcomes"]
        if len(outcomes) > limit:
            raise TooLarge(f"A request has at most {limit:,} outcomes, and this one has {len(outcomes):,}.")
        return [checked_outcome(place, outcome) for place, outcome in enumerate(outcomes)]

    outcomes = with_body(call, parse)
    _check_labels(call, name, outcomes)
    call.service.storage(partial(append_outcomes, log, name, outcomes))
    call.log_fields["outcomes"] = len(outcomes)
    return json_reply({"model": name, "outcomes": len(outcomes)})


def _check_labels(call: Call, name: str, outcomes: list[Json]) -> None:
    """Some version must know each label, so that a slip is refused while its sender can still mend it."""
    unknown, known = list(enumerate(outcome["label"] for outcome in outcomes)), set[str]()
    for labels in _labels_by_version(call, name):
        if labels is None or not (unknown := [own for own in unknown if not fits(own[1], labels)]):
            return
        known.update(labels.values)
    if unknown:
        (place, label), takes = unknown[0], f"one of {listed(sorted(known))}" if known else "a number"
        raise InvalidInput(f"Outcome {place} has the label {shown(label)}, which is not {takes}.")


def _labels_by_version(call: Call, name: str) -> Iterator[Vocabulary | None]:
    for version in reversed(call.service.directory.versions(name)):
        with suppress(InvalidModel):
            yield known_labels(call.service.cache.get(Reference(name, version)))


@routes.operation("GET", "/v1/models/<name>/monitoring", {200: Monitoring}, errors=_ERRORS, query=["since"])
def monitoring(call: Call, name: str) -> Reply:
    """Report each version's drift and scores, from this server's decision log.

    The report is cached, and a new one may take a minute. It needs the extra `train` on the server.
    Refused with 409 if the server keeps no decision log.
    """
    return json_reply(report_of(call, name))


def report_of(call: Call, name: str) -> Json:
    _log(call, name)
    since = parse_since(text) if (text := request.args.get("since")) else None
    return call.service.reports.get(name, since)


@routes.operation(
    "GET", "/v1/models/<name>/decisions/<path:id>", {200: LoggedDecision}, errors=_ERRORS, access="admin"
)
def logged_decision(call: Call, name: str, id: str) -> Reply:
    """Fetch a decision from this server's log, with its record.

    Refused with 409 if the server keeps no decision log.
    """
    _log(call, name)
    folder = Path(call.service.settings.decision_log)
    try:
        return Reply(call.service.searching(partial(find_decision, folder, name, id)))
    except OSError as error:
        raise Unavailable(f"The decision log cannot be read: {error.strerror}.") from None


def _log(call: Call, name: str) -> DecisionLog:
    call.log_fields["model"] = checked_name(name)
    call.service.directory.check_exists(name)
    if call.service.decision_log is None:
        raise Conflict("This route needs the decision log: start the server with --decision-log DIR.")
    return call.service.decision_log
