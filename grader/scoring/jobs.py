"""Put a student's files together with a course's tests, as their tool would find them."""

import contextlib
import importlib.util
from collections.abc import Mapping
from typing import Any

from grader.assignment.course_tests import Plan
from grader.core.cases.files import file_bytes
from grader.core.layout import Layout
from grader.core.sources import Section, Sources
from grader.sandbox.runner.sessions import Job
from grader.submission.intake import SourceFile, Submission

# What tests that import a notebook get. As in Jupyter, a cell that fails ends only itself.
_AS_A_MODULE = """\
def _run_cells(cells):
    import ast, linecache, sys

    for label, code in cells:
        linecache.cache[label] = (len(code), None, code.splitlines(True), label)
        try:
            compiled = compile(code, label, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            if awaited := eval(compiled, globals()):
                __import__("asyncio").run(awaited)
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)


display = print
_run_cells({cells!r})
"""


def jobs_for(
    plan: Plan,
    project: Mapping[str, bytes],
    handed_out: Mapping[str, str],
    submission: Submission,
    sources: Sources,
) -> list[Job]:
    """Return a job for each tool. `sources` are the submission's, or a changed version of them."""
    program = {name: file_bytes(text) for name, text in handed_out.items()}
    layout = Layout(sources.files, program, plan.packages)
    layout = layout.within(project, plan.place, plan.test_files, plan.imports)
    written = {name: file_bytes(text) for name, text in sources.own_files}
    rest = dict(submission.others) | written
    program |= {name: rest[name] for name in layout.fitting(rest)}
    for name in sources.files:
        program[name] = written[name] if name in written else _content(sources, name, submission)
    main = submission.files[0]
    cells = [
        _cell(section, main) for section in sources.sections if section.file == sources.files[-1]
    ]
    return [
        Job(
            *(tool, files, project, plan.place, program, sources),
            only=list(plan.weights) or None,
            cells=cells if main.cells or tool in ("otter", "nbgrader") else (),
            packages=plan.packages,
            seconds=plan.seconds,
            imports=plan.imports,
            guarded=plan.guarded(project),
            given=list(handed_out),
            has_wildcards=plan.has_wildcards,
            runner=plan.runner if tool == "unittest" else "",
            scale=plan.scale,
            metadata=submission.metadata,
            plugins=plan.plugins,
            planned=list(plan.weights),
        )
        for tool, files in plan.files.items()
    ]


def _content(sources: Sources, name: str, submission: Submission) -> bytes:
    """Return the very bytes handed in, which tests may read, if Python reads them alike."""
    if cells := [
        (section.label, section.text)
        for section in sources.sections
        if section.file == name and section.cell
    ]:
        return _AS_A_MODULE.format(cells=cells).encode()
    text = sources.text_of(name)
    for file in submission.files:
        with contextlib.suppress(SyntaxError, UnicodeError):
            if importlib.util.decode_source(file.data) == file.text == text:
                return file.data
    return text.encode(errors="replace")


def _cell(section: Section, notebook: SourceFile) -> dict[str, Any]:
    stored = next((cell for cell in notebook.cells if cell.number == section.cell), None)
    return {
        "label": section.label,
        "code": section.text,
        "number": section.cell,
        "id": stored.id if stored else "",
        "checks": stored.checks if stored else (),
        "is_ignored": bool(stored and stored.is_ignored),
        "is_marked": any(answer.cell == section.cell for answer in notebook.answers),
    }
