"""The class of examples/review, graded against a solution with a bug."""

import shutil

import pytest

from grader.assignment.suite import load_suite
from grader.classroom.choices import Choices
from grader.classroom.folder import ClassFolder
from grader.classroom.lms import Gradebook
from grader.classroom.manifest import last_run
from grader.classroom.run import ClassRun
from tests.helpers import ROOT, table
from tests.making import made_once

EXAMPLE = ROOT / "examples" / "review"
RIGHT = ["eexample", "iinvented", "mmadeup", "ssample"]


class Term:
    def __init__(self, path):
        self.path, self.out = path, path / "out"

    def run(self, **options):
        folder = ClassFolder(self.out)
        choices = Choices(str(self.path / "class"), str(self.path / "stats"), **options)
        book = Gradebook.open(self.path / choices.gradebook, None) if choices.gradebook else None
        run = ClassRun(load_suite(choices.assignment), choices, folder, last_run(folder), book)
        result = run.finish(1)
        folder.told()
        return result

    def write(self, name, text):
        (self.out / name).parent.mkdir(exist_ok=True)
        (self.out / name).write_text(text, encoding="utf-8")

    def column(self, name):
        return {row["student"]: row[name] for row in table(self.out / "grades.csv")}

    def group(self, student, part="1"):
        rows = table(self.out / "groups.csv")
        return next(it["group"] for it in rows if (it["student"], it["part"]) == (student, part))

    def page(self, student):
        return (self.out / "students" / f"{student}.html").read_text(encoding="utf-8")


@pytest.fixture(scope="session")
def first_run(tmp_path_factory, confined):
    path = tmp_path_factory.mktemp("review")
    shutil.copytree(EXAMPLE / "class", path / "class")
    made_once(path / "stats", EXAMPLE / "stats.py")
    Term(path).run()
    return path


@pytest.fixture
def term(first_run, tmp_path):
    return Term(shutil.copytree(first_run, tmp_path / "term"))
