"""Render self-contained pages. Jinja escapes every value, and each page forbids outside loads."""

import base64
import functools
import hashlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import jinja2
import pygments
from markupsafe import Markup, escape
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from grader.core.printable import in_figures, status_in_words
from grader.core.record import Record, SectionRecord, checks_of, line_number, part_name
from grader.feedback.reports.findings import (
    EXAMPLES_ONLY,
    findings,
    fix_first,
    in_a_line,
    is_in_call,
    listed_checks,
    shortened,
)

TEMPLATES = Path(__file__).with_name("templates")


def instructions_html(markdown: str) -> Markup:
    from markdown_it import MarkdownIt

    return Markup(MarkdownIt("commonmark", {"html": False}).enable("table").render(markdown))


def prose(text: str) -> Markup:
    """Return a sentence as HTML, with what it has in backticks set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def has_steps(record: Record) -> bool:
    return any(len(finding.shown.failure.get("steps", ())) > 1 for finding in findings(record))


def highlighted(lines: list[str]) -> list[Markup]:
    """Return each line as HTML, which Pygments has escaped."""
    code = "\n".join(lines) + "\n"
    html = pygments.highlight(code, *_highlighter())
    return list(map(Markup, html.split("\n")[: len(lines)]))


@functools.cache
def _highlighter() -> "tuple[PythonLexer, HtmlFormatter[str]]":
    return PythonLexer(stripnl=False), HtmlFormatter(nowrap=True)


def listed(
    lines: list[str], sections: Sequence[SectionRecord]
) -> Iterator[tuple[str, int, list[Markup]]]:
    """Yield for each file or cell its heading, its first row, and its lines as HTML."""
    if not sections:
        yield "", 1, highlighted(lines)
    ends = [*(section["row"] for section in sections[1:]), len(lines) + 1]
    for section, end in zip(sections, ends, strict=False):
        heading = f"Cell {section['cell']}" if section["cell"] else section["file"]
        yield heading, section["row"], highlighted(lines[section["row"] - 1 : end - 1])


@functools.cache
def script(*names: str) -> Markup:
    return Markup("".join((TEMPLATES / name).read_text(encoding="utf-8") for name in names))


def script_source(*names: str) -> Markup:
    """Return the hash that lets a page's security policy run that script and no other."""
    digest = base64.b64encode(hashlib.sha256(script(*names).encode()).digest()).decode()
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
    helpers = (checks_of, findings, fix_first, is_in_call, line_number, listed, part_name)
    for helper in (*helpers, has_steps, in_a_line, listed_checks, script, script_source, shortened):
        environment.globals[helper.__name__] = helper
    environment.filters.update(part_name=part_name, prose=prose, figures=in_figures)
    environment.filters["status_in_words"] = status_in_words
    environment.globals["EXAMPLES_ONLY"] = EXAMPLES_ONLY
    return environment


def page(template: str, /, **values: object) -> str:
    return _environment().get_template(template).render(values)


def report_page(record: Record) -> str:
    return page("report.html", record=record)
