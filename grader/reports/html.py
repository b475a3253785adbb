"""Self-contained pages. Jinja escapes every value, and each page forbids outside loads."""

import functools
from pathlib import Path

import jinja2

from grader.record import Record, checks_of, part_name
from grader.reports.findings import EXAMPLES_ONLY, findings, fix_first, is_in_call
from grader.reports.layout import lettered


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    helpers = (checks_of, lettered, findings, fix_first, is_in_call, part_name)
    environment.globals.update({helper.__name__: helper for helper in helpers})
    environment.globals["EXAMPLES_ONLY"] = EXAMPLES_ONLY
    return environment


def page(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def report_page(record: Record) -> str:
    return page("report.html", record=record)
