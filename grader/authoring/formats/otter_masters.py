"""Let `otter assign` make the tests, the solution and the student's notebook of a master."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from grader.authoring.formats import markers, notebooks
from grader.authoring.formats.notebooks import Notebook, text_of
from grader.core.errors import InputError

_QUESTION = r"#\s+begin\s+question"
_STARTS = {"raw": rf"(?i)\A{_QUESTION}", "markdown": rf"(?i)```otter\s+{_QUESTION}"}


def is_a_master(notebook: Notebook) -> bool:
    cells = (cell for cell in notebook["cells"] if cell["cell_type"] in _STARTS)
    return any(re.search(_STARTS[cell["cell_type"]], text_of(cell)) for cell in cells)


class Master:
    """A master notebook, as otter reads it.

    `config` is otter's own reading of its settings, and `questions` that of its questions.
    `included` has what its `config_file` holds. Unless that is given, the file is read.
    """

    def __init__(self, path: Path, included: Mapping[str, Any] | None = None) -> None:
        self._path, self._notebook, self.included = path, notebooks.read(path), dict(included or {})
        with notebooks.read_by("otter-grader", path):
            import yaml
            from otter.assign import Assignment
            from otter.assign.notebook_transformer import NotebookTransformer
            from otter.assign.tests_manager import AssignmentTestsManager

            def include(name: str) -> None:
                if included is None:
                    self.included = dict(yaml.safe_load((path.parent / name).read_bytes()))
                config.update(self.included)

            self.config = config = Assignment(require_valid_keys=True)
            config.master, config.lang, config.load_config_file = path, "python", include
            self._tests = AssignmentTestsManager(config)
            transformer = NotebookTransformer(config, self._tests)
            self._made = transformer.transform_notebook(notebooks.as_node(self._notebook))
        self.questions = list(self._tests._questions.values())
        config.tests.files = False

    def grading(self) -> dict[str, Any]:
        """Return the settings that it would write into otter_config.json."""
        config, seed = self.config, self.config.seed
        settings = dict(config.generate.get_user_config() if config.generate else {})
        if seed and seed.variable:
            settings |= {"seed": seed.autograder_value, "seed_variable": seed.variable}
        if config.seed_required and settings.get("seed") is None:
            raise InputError(f"{self._path} has a line that ends in # SEED, and states no seed")
        return settings | ({"plugins": config.plugins} if config.plugins else {})

    def tests(self, with_hidden: bool = True) -> dict[str, Any]:
        """Return each question's tests, as a notebook's metadata holds them."""
        with notebooks.read_by("otter-grader", self._path):
            self._made.write_tests("", with_hidden, False)
        return dict(self._made.nbmeta_config.tests)

    def solution(self) -> Notebook:
        return notebooks.with_cells(self._notebook, self._made.transformed_nb.cells)

    def for_students(self, hidden: Collection[str] = ()) -> Notebook:
        """Return the students' notebook.

        The `hidden` tests are left out too, and so is a solution outside a solution's block.
        """
        from otter.assign.solutions import replace_solutions

        for question, cases in self._tests._tests_by_question.items():
            for number, case in enumerate(cases, 1):
                case.hidden = case.hidden or f"otter.json::{question} - {number}" in hidden
        self.tests(with_hidden=False)
        with notebooks.read_by("otter-grader", self._path):
            cells = self._made._get_sanitized_nb().cells
            for cell in (cell for cell in cells if cell.cell_type == "code"):
                cell.source = "\n".join(replace_solutions(text_of(cell).split("\n"), "python"))
                if markers.has_markers(cell.source):
                    raise ValueError(f"it would publish this. Mend its markers:\n{cell.source}")
        about = self._made.nbmeta_config.get_user_config()
        return notebooks.with_cells(self._notebook, cells, otter=about)
