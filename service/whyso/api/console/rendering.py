"""Fills the templates. Everything that goes into one is escaped, and no request is needed."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from whyso.api.console import filters
from whyso.api.console.charts import charts
from whyso.api.console.tree import drawing
from whyso.explain.descriptions import model_text, spec_text
from whyso.explain.search.exact import has_prover
from whyso.models.conditions import clauses
from whyso.models.registry import kind_named
from whyso.models.scorecard import description as scorecard
from whyso.schema import number_text
from whyso.schema.examples import typical_value
from whyso.store.repository.stored_model import StoredModel
from whyso.text import counted

PAGE_STYLES = ("base.css", "model.css", "tree.css")


def standalone_page(stored: StoredModel) -> str:
    """One file with no script, whose own policy lets it load nothing."""
    styles = joined(*PAGE_STYLES)
    digest = base64.b64encode(hashlib.sha256(styles.encode()).digest()).decode()
    return render("standalone.html", stored=stored, styles=styles, digest=digest)


def render(template: str, **context: object) -> str:
    return _environment().get_template(template).render(context)


def joined(*assets: str) -> str:
    folder = files("whyso.api.console") / "static"
    return "\n".join((folder / asset).read_text(encoding="utf-8") for asset in assets)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("whyso.api.console"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for function in (filters.exact, filters.figure, filters.percent, filters.visible, counted, number_text):
        environment.filters[function.__name__] = function
    for view in (charts, clauses, drawing, has_prover, kind_named, model_text, spec_text, typical_value):
        environment.globals[view.__name__] = view
    environment.globals["scorecard"] = scorecard
    return environment
