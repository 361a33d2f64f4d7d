"""What every page shares: the templates, the style sheet and the chart scripts."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from harness.metrics import SCORE_WORDS
from harness.phrases import counted
from harness.reports.pages import numbers

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:"
)
"""The strictest policy that pages work under. Plotly styles inline and saves through a blob."""

HERE = Path(__file__).parent
SHARED_ASSETS = ("icon.svg", "frame.css", "parts.css", "theme.js", "tables.js", "charts.js")


@cache
def environment() -> Environment:
    made = Environment(
        loader=FileSystemLoader(HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    made.filters.update(
        fixed=numbers.fixed,
        signed=numbers.signed,
        percent=numbers.percent,
        significant=numbers.significant,
        thousands=numbers.thousands,
        counted=counted,
        compact=numbers.compact,
    )
    made.globals.update(words=SCORE_WORDS)
    made.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return made


def render(template: str, **values: object) -> bytes:
    # A file name that is not UTF-8 reaches us with lone surrogates.
    return environment().get_template(template).render(values).encode(errors="replace")


def assets(*own: str) -> dict[str, bytes]:
    """The shared files and a page's `own`, by their path beside the page."""
    paths = [HERE / "assets" / name for name in (*SHARED_ASSETS, *own)]
    return {f"assets/{path.name}": _content(path) for path in (*paths, _plotly_script())}


def _plotly_script() -> Path:
    # Importing plotly would cost more than writing all the pages.
    package = find_spec("plotly")
    assert package is not None and package.origin is not None
    return Path(package.origin).parent / "package_data" / "plotly.min.js"


@cache
def _content(path: Path) -> bytes:
    return path.read_bytes()
