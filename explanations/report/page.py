"""Fills the templates, and embeds BokehJS and our scripts so that a page needs no network."""

import json
import re
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, NamedTuple

import jinja2
from markupsafe import Markup, escape

from lastuse.analysis.table_formats import printable
from lastuse.support.errors import LastuseError

_BUNDLES = ("bokeh", "bokeh-tables", "bokeh-api")
_SCRIPTS = ("text", "state", "search", "tables", "source", "plots", "main")
_CODE = re.compile(r"`([^`]+)`")

Tone = Literal["bad", "good", "unsure", "moved", "plain"]


class Tally(NamedTuple):
    """A figure in the page's header, which leads to its section."""

    section: str
    text: str
    tone: Tone = "plain"


class Heading(NamedTuple):
    title: str
    tallies: Sequence[Tally]
    #: What the page was made with, each as it would be typed.
    options: Sequence[str]


def page(template: str, heading: Heading, data: dict[str, Any], **values: Any) -> str:
    """The scripts get `data`. The page may run no other script, and load nothing."""
    scripts = _scripts()
    digests = [b64encode(sha256(script.encode()).digest()).decode() for script in scripts]
    # Without a `<`, no text can end the element that holds it.
    embedded = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c")
    return render(
        template,
        heading=heading,
        data=Markup(embedded),
        scripts=map(Markup, scripts),
        digests=digests,
        **values,
    )


def render(template: str, **values: Any) -> str:
    """Every value is escaped."""
    return _environment().get_template(template).render(values)


def _prose(text: str) -> Markup:
    """What stands between backticks becomes code."""
    return Markup(_CODE.sub(r"<code>\1</code>", str(escape(printable(text)))))


@cache
def _scripts() -> tuple[str, ...]:
    # Importing Bokeh takes a second, and only its JavaScript is needed.
    spec = find_spec("bokeh")
    if spec is None or spec.origin is None:
        raise LastuseError("a report needs `pip install bokeh`")
    bundles = Path(spec.origin).parent / "server" / "static" / "js"
    library = [(bundles / f"{name}.min.js").read_text("utf-8") for name in _BUNDLES]
    own = (Path(__file__).parent / "scripts" / f"{name}.js" for name in _SCRIPTS)
    return *library, "\n".join(['"use strict";', *(path.read_text("utf-8") for path in own)])


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lastuse.explanations.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["prose"] = _prose
    return environment
