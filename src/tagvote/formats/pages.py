"""Rendering a page from a template. Every value is escaped, so users' text stays text."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2


def render(template: Path, **values: Any) -> str:
    return _compiled(template).render(values)


@cache
def _compiled(template: Path) -> jinja2.Template:
    """A template can include those beside it, and the style and script that pages share."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, Path(__file__).with_name("templates")]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["number"] = "{:,}".format
    return templates.get_template(template.name)
