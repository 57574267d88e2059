"""Fills the templates. Everything that goes into one is escaped, and no request is needed."""

import base64
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from whyso.explain.descriptions import spec_text
from whyso.explain.search.exact import has_prover
from whyso.models.conditions import clauses
from whyso.models.registry import kind_named
from whyso.models.scorecard import description as scorecard
from whyso.pages import filters, tables
from whyso.pages.charts import charts
from whyso.pages.description import MAX_RULES, is_drawn_in_full, page_text
from whyso.pages.tree import drawing
from whyso.rulelang import policy_printer
from whyso.schema import number_text
from whyso.schema.examples import accepted_example
from whyso.store.repository.stored_model import StoredModel
from whyso.text import counted

_SHARED = "whyso.pages"
PAGE_STYLES = ("base.css", "model.css", "tree.css", "print.css")
_FILTERS = (
    counted,
    filters.approximate,
    filters.exact,
    filters.figure,
    filters.moment,
    filters.percent,
    filters.visible,
    number_text,
)
_VIEWS = (
    accepted_example,
    charts,
    clauses,
    drawing,
    has_prover,
    is_drawn_in_full,
    kind_named,
    page_text,
    spec_text,
    tables.periods_table,
    tables.training_tables,
    tables.written,
)


def standalone_page(stored: StoredModel) -> str:
    return Templates().document("standalone.html", PAGE_STYLES, stored=stored)


def notebook_picture(stored: StoredModel) -> str:
    return Templates().fragment("notebook.html", PAGE_STYLES, stored=stored)


@dataclass(frozen=True)
class Templates:
    """The shared templates and static files, with those of a `package` that builds on them."""

    package: str = _SHARED

    def render(self, template: str, **context: object) -> str:
        return _environment(self.package).get_template(template).render(context)

    def document(self, template: str, stylesheets: Sequence[str], **context: object) -> str:
        """One file with no script, whose own policy lets it load nothing."""
        styles = self.joined(*stylesheets)
        digest = base64.b64encode(hashlib.sha256(styles.encode()).digest()).decode()
        return self.render(template, styles=styles, digest=digest, **context)

    def fragment(self, template: str, stylesheets: Sequence[str], **context: object) -> str:
        """For a notebook's page. Its styles are nested under its own element, so that they stay there."""
        styles = re.sub(r"(?m)^ *(:root|body) \{", "& {", self.joined(*stylesheets))
        styles = re.sub(r"(?m)^@page.*", "", styles)
        return self.render("fragment.html", styles=styles, content=template, **context)

    def joined(self, *assets: str) -> str:
        folders = (files(package) / "static" for package in (_SHARED, self.package))
        by_name = {file.name: file for folder in folders for file in folder.iterdir()}
        return "\n".join(by_name[asset].read_text(encoding="utf-8") for asset in assets)


@cache
def _environment(package: str) -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(_SHARED)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for function in _FILTERS:
        environment.filters[function.__name__] = function
    for view in _VIEWS:
        environment.globals[view.__name__] = view
    environment.globals |= {"scorecard": scorecard, "policies": policy_printer}
    environment.globals |= {"MAX_RULES": MAX_RULES, "FIGURES": tables.FIGURES}
    return environment
