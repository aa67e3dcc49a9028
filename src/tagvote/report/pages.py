"""Rendering a page from `templates/`. Every value is escaped, so users' text stays text."""

from pathlib import Path
from typing import Any

import jinja2

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["number"] = "{:,}".format


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)
