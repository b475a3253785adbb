"""A small invented course, whose one assignment is set four times."""

import shutil
from datetime import datetime, timedelta

import pytest

from grader.classroom.course.course_file import read_course
from grader.classroom.course.run import TermRun
from grader.classroom.folder import ClassFolder
from tests.helpers import table
from tests.making import made_once

HALF = "def double(n: int):\n    return 2 * n\n"
FULL = f"{HALF}def square(n: int):\n    return n * n\n"
NAMES = ("hw1", "hw2", "hw3", "exam")
DUE = {name: datetime(2026, 1, 5 + 7 * at, 12) for at, name in enumerate(NAMES)}
PEOPLE = {"dee": "Dee Demo", "pat": "Pat Test", "sam": "Sam Sample"}
TOP = """title = "CS 0"
gradebook = "book.csv"
late = [10, 50]
late_days = 2
grace_minutes = 15
[groups.homework]
weight = 60
drop_lowest = 1
[groups.exams]
weight = 40
"""


@pytest.fixture(scope="session")
def assignment(tmp_path_factory, confined):
    folder = tmp_path_factory.mktemp("task")
    (folder / "task.py").write_text(FULL)
    made_once(folder / "task", folder / "task.py")
    return folder / "task"


class Blackboard:
    extra = ""

    def __init__(self, path, assignment):
        self.path, self.out, self.file = path, path / "out", path / "course.toml"
        shutil.copytree(assignment, path / "task")
        self.write("book.csv", self.gradebook())
        # The exam stands first, since the order of the deadlines counts and not that of the file.
        entries = (
            f'[[assignments]]\nname = "{name}"\nassignment = "task"\ndownload = "in/{name}"\n'
            f'due = {DUE[name].isoformat()}\ncolumn = "{name.upper()}"\n'
            f'group = "{"exams" if name == "exam" else "homework"}"\n{self.extra.format(name)}'
            for name in reversed(NAMES)
        )
        self.write("course.toml", TOP + "".join(entries))

    def gradebook(self):
        columns = (
            f"{name.upper()} [Total Pts: {25 if name == 'exam' else 10} Score] |{at}"
            for at, name in enumerate(NAMES, 1)
        )
        rows = (f"{name.split()[1]},{login},,,,\n" for login, name in PEOPLE.items())
        return f"Last Name,Username,{','.join(columns)}\n{''.join(rows)}"

    def id_of(self, name, login):
        return login

    def hand_in(self, name, login, source, hours_late=-1):
        time = DUE[name] + timedelta(hours=hours_late)
        self.write(f"in/{name}/P_{login}_attempt_{time:%Y-%m-%d-%H-%M-%S}_task.py", source)

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text, encoding="utf-8")

    def run(self):
        self.said, folder = [], ClassFolder(self.out)
        with folder.locked(lambda: None):
            report = TermRun(read_course(self.file), folder, 1, False).finish(self.said.append)
            folder.told()
        return report

    def rows(self):
        """By the start of each student's identifier."""
        columns = (*NAMES, "late_days_used", "total")
        rows = table(self.out / "term.csv")
        return {it["student"].partition("@")[0]: [it[name] for name in columns] for it in rows}

    def filled(self):
        return [list(it.values())[-4:] for it in table(self.out / "gradebook_filled.csv")]


class Moodle(Blackboard):
    """Each download numbers the students anew, and has only their last attempt."""

    extra = 'worksheet = "in/{}.csv"\n'

    def __init__(self, path, assignment):
        super().__init__(path, assignment)
        self.times = {}

    def gradebook(self):
        columns = ",".join(f"Assignment: {name.upper()} (Real)" for name in NAMES)
        rows = (
            f"{name.replace(' ', ',')},{login}@example.edu,-,-,-,-\n"
            for login, name in PEOPLE.items()
        )
        return f"First name,Last name,Email address,{columns}\n{''.join(rows)}"

    def id_of(self, name, login):
        return 11 + (list(PEOPLE).index(login) + NAMES.index(name)) % 3

    def hand_in(self, name, login, source, hours_late=-1):
        time = DUE[name] + timedelta(hours=hours_late)
        self.times[name, login] = f'"{time:%A, %d %B %Y, %I:%M %p}"'
        folder = f"{PEOPLE[login]}_{self.id_of(name, login)}_assignsubmission_file"
        self.write(f"in/{name}/{folder}/task.py", source)
        rows = (
            f"Participant {self.id_of(name, it)},{PEOPLE[it]},{it}@example.edu,,20.00,Yes,"
            f"{self.times.get((name, it), '-')}\n"
            for it in PEOPLE
        )
        header = "Identifier,Full name,Email address,Grade,Maximum Grade,Grade can be changed"
        self.write(f"in/{name}.csv", f"{header},Last modified (submission)\n{''.join(rows)}")
