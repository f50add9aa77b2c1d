"""The Jinja environment of every page. Templates are named by their path within this package."""

from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from dualtune.text import confidence, counted, number, printable, rounded_down, rounded_up
from dualtune.version import __version__


class Listing(NamedTuple):
    """What the macro `table` shows."""

    header: list[str]
    rows: list[list[str]]
    total: int  # the number of rows without the limit


def render(template: str, /, **values: object) -> str:
    """Fill in a template, with users' text escaped. It extends "base.html"."""
    environment = Environment(
        loader=PackageLoader("dualtune.report", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Markup, the subclass, is the template's own output.
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {
        "counted": counted,
        "number": number,
        "confidence": confidence,
        "down": rounded_down,
        "up": rounded_up,
    }
    return environment.get_template(template).render(version=__version__, **values)
