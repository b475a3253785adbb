"""Make the checks of an assignment whose tests are the course's own command."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from grader.authoring.formats import commands, python_tests
from grader.authoring.formats.found import AFTER_PUBLISHED, Found, Source
from grader.authoring.project import ProvenLayout
from grader.authoring.recipe import Recipe, files_in
from grader.core.errors import InputError
from grader.scoring.commands import LISTING, Command, holds_results
from grader.submission.intake import check_readable


def command_in(recipe: Recipe) -> Source | None:
    """Return the commands, if there are any. Other --tests then name the scripts that they run."""
    for path in recipe.tests:
        check_readable(path)
    read = {path: source for path in recipe.tests if (source := commands.read(path))}
    sources = list(read.values())
    if recipe.run:
        sources, read = [commands.of_options(recipe.run, recipe.results, recipe.result_line)], {}
    if sources[1:]:
        raise InputError(f"{' and '.join(map(str, read))} each have commands. Name one of them.")
    if not sources:
        return None
    scripts = [] if sources[0].bundled else _scripts(set(recipe.tests) - set(read))
    for path in scripts:
        if not path.resolve().is_relative_to(recipe.cwd.resolve()):
            raise InputError(f"{path} must lie in the folder where the command runs, which is this")
    return sources[0]._replace(files=scripts)


def _scripts(paths: Iterable[Path]) -> list[Path]:
    """Return the files that are named, and those in a folder that hold tests."""
    found: list[Path] = []
    for path in sorted(paths):
        found += filter(python_tests.holds_tests, files_in(path)) if path.is_dir() else [path]
    return found


def with_reported_checks(
    layout: ProvenLayout, found: Sequence[Found], recipe: Recipe
) -> tuple[ProvenLayout, list[Found]]:
    """Take the checks of a command that reports its own from the solution's run."""
    listing = json.loads(layout.project[LISTING])
    results = {test: result for test, result in layout.session.results.items() if "::" in test}
    if "" in listing and results:
        entries = {test: result for test, result in results.items() if "scale" in result.about}
        command = Command(**listing[""])._replace(
            names=[test.partition("::")[2] for test in entries],
            scale=next(iter(entries.values())).about["scale"],
        )
        listing[""] = command._replace(
            is_told_by_the_solution=holds_results(command, layout.trial.source)
        )._asdict()
        project = {**layout.project, LISTING: json.dumps(listing, indent=1).encode()}
        layout, found = layout._replace(project=project), list(python_tests.found_in(results))
    hidden = {path.stem for path in _scripts(recipe.hidden) if python_tests.holds_tests(path)}

    def is_hidden(test: Found) -> bool:
        """Tell whether it may be hidden, as any test may that does not tell its file."""
        file = results[test.test].about.get("file") if test.test in results else ""
        return bool(hidden) and (not file or not hidden.isdisjoint(re.findall(r"\w+", file)))

    return layout, [
        test._replace(visibility=AFTER_PUBLISHED)
        if test.visibility == "visible" and is_hidden(test)
        else test
        for test in found
    ]
