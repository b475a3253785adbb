"""Self-contained pages. Jinja escapes every value, and each page forbids outside loads."""

import base64
import functools
import hashlib
from pathlib import Path

import jinja2
import pygments
from markupsafe import Markup
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from grader.record import Record, checks_of, part_name
from grader.reports.findings import EXAMPLES_ONLY, findings, fix_first, is_in_call
from grader.reports.layout import lettered

TEMPLATES = Path(__file__).with_name("templates")


def instructions_html(markdown: str) -> Markup:
    from markdown_it import MarkdownIt

    return Markup(MarkdownIt("commonmark", {"html": False}).enable("table").render(markdown))


def has_steps(record: Record) -> bool:
    return any(finding.shown.failure.get("steps") for finding in findings(record))


def highlighted(lines: list[str]) -> list[Markup]:
    """Each line as HTML, which Pygments has escaped."""
    code = "\n".join(lines) + "\n"
    html = pygments.highlight(code, PythonLexer(stripnl=False), HtmlFormatter(nowrap=True))
    return list(map(Markup, html.split("\n")[: len(lines)]))


@functools.cache
def script(name: str) -> Markup:
    return Markup((TEMPLATES / name).read_text(encoding="utf-8"))


def script_source(name: str) -> Markup:
    """What lets a page's security policy run that script and no other."""
    digest = base64.b64encode(hashlib.sha256(script(name).encode()).digest()).decode()
    return Markup(f"'sha256-{digest}'")


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    helpers = (checks_of, findings, fix_first, is_in_call, lettered, part_name)
    for helper in (*helpers, has_steps, highlighted, script, script_source):
        environment.globals[helper.__name__] = helper
    environment.filters["part_name"] = part_name
    environment.globals["EXAMPLES_ONLY"] = EXAMPLES_ONLY
    return environment


def page(template: str, /, **values: object) -> str:
    return _environment().get_template(template).render(values)


def report_page(record: Record) -> str:
    return page("report.html", record=record)
