"""Making, updating and starting leave the old state or the new one, and lose no edit."""

import ast
import contextlib
import errno
import itertools
import json
import os
import shutil
from pathlib import Path

import pytest

from grader.assignment.assignment import folder_of
from grader.assignment.checks_file import Checks, CheckSetting, PartSetting, read_checks
from grader.authoring.checks_writing import merge_checks, path_in, write_checks
from grader.authoring.writing import read_files, staged, write_files, written_whole
from grader.core.errors import InputError
from grader.core.staging import Stage
from grader.sandbox.runner.packages import usable
from tests.commands import run
from tests.courses.helpers import by_name, made, record_of, told, write

OLD = {
    "assignment.toml": b"old",
    "reference/checks.toml": b"edited",
    "tests/deep/test_gone.py": b"gone",
    "tests/data": b"a file, and then a folder",
    "kept.txt": b"same",
}
NEW = {
    "assignment.toml": b"new",
    "reference/checks.toml": b"merged",
    "reference/tests/test_hidden.py": b"quokka",
    "tests/data/one.txt": b"one",
    "kept.txt": b"same",
}


class Killed(BaseException):
    pass


@contextlib.contextmanager
def failing(folder, step, is_a_kill):
    """Fail at that change inside the folder. After a kill, no later change happens either."""
    steps, errors = itertools.count(), []

    def guarded(real):
        def call(path, *args, **options):
            if real is removing and not (errors and is_a_kill):
                return real(path, *args, **options)
            is_reading = real is opening and "w" not in (*args, options.get("mode", "r"))[0]
            is_inside = str(path).startswith(str(folder))
            if is_inside and not is_reading and (next(steps) == step or (errors and is_a_kill)):
                if real is opening and not errors:
                    real(path, *args, **options).close()  # it is cut short
                full = OSError(errno.ENOSPC, "No space left on device", str(path))
                errors.append(Killed() if is_a_kill else full)
                raise errors[-1]
            return real(path, *args, **options)

        return call

    opening, removing = Path.open, shutil.rmtree
    with pytest.MonkeyPatch.context() as patch:
        for name in ("replace", "unlink", "mkdir", "rmdir"):
            patch.setattr(os, name, guarded(getattr(os, name)))
        patch.setattr(shutil, "rmtree", guarded(shutil.rmtree))
        patch.setattr(Path, "open", guarded(opening))
        try:
            yield errors
        except Killed:
            pass
        except OSError as error:
            assert error.filename.startswith(str(folder))
            assert ".next" not in error.filename and "unfinished" not in error.filename


def each_failure(tmp_path, before, change, is_a_kill):
    """Give the folder after the change has failed at each step, and last after it has not."""
    for step in itertools.count():
        write_files(folder := tmp_path / str(step), before)
        with failing(folder, step, is_a_kill) as errors:
            change(folder)
        yield folder
        if not errors:
            return


def update(folder):
    with staged(folder, []) as copy:
        shutil.rmtree(copy)
        write_files(copy, NEW)


def make(folder):
    with written_whole(folder) as copy:
        write_files(copy, NEW)


@pytest.mark.parametrize("is_a_kill", [True, False], ids=["a kill", "a full disk"])
@pytest.mark.parametrize(("before", "change"), [(OLD, update), ({}, make)], ids=["update", "new"])
def test_an_assignment_is_the_old_or_the_new_one(tmp_path, before, change, is_a_kill):
    states = []
    for folder in each_failure(tmp_path, before, change, is_a_kill):
        everything = read_files(folder, with_hidden=True)
        assert all(it.startswith("reference/") for it in everything if everything[it] == b"quokka")
        with contextlib.suppress(InputError):
            folder_of(str(folder))
        states.append([before, NEW].index(read_files(folder)))
        if not states[-1]:
            change(folder)
            assert read_files(folder, with_hidden=True) == NEW
        assert not (folder / "tests" / "deep").exists() or not is_a_kill
    assert 0 in states and states[-1] == 1 and len(states) > 20
    assert not (folder / "tests" / "deep").exists()


def test_a_killed_start_leaves_no_short_file_and_replaces_none(tmp_path):
    run("start", tmp_path / "whole")
    files = read_files(tmp_path / "whole")
    for folder in each_failure(tmp_path, {}, lambda folder: run("start", folder), True):
        assert read_files(folder).items() <= files.items()
        write_files(folder, own := {max(files): b"my work"})
        assert run("start", folder).returncode == 0
        assert read_files(folder, with_hidden=True) == files | own


def test_a_file_in_the_way_is_named_before_anything_changes(tmp_path):
    write_files(tmp_path, {"data": b"mine"})
    with pytest.raises(InputError, match="data is a file"):
        Stage(tmp_path, ".next").switch_to({"a.py": b"", "data/b.txt": b""})
    assert os.listdir(tmp_path) == ["data"]


def test_loading_writes_nothing_and_leaves_a_running_update_alone(tmp_path):
    write_files(tmp_path, OLD)
    Stage.of_assignment(tmp_path).add("assignment.toml", b"new")
    with failing(tmp_path, 0, is_a_kill=True) as errors:
        folder_of(str(tmp_path))
    assert not errors


def test_a_journal_reaches_nothing_outside_its_folder(tmp_path):
    journal = json.dumps(["../mine.txt", str(tmp_path / "mine.txt")])
    write(tmp_path, {"mine.txt": "", "a/.next/ready.json": journal, "a/.next/gone.json": journal})
    Stage(tmp_path / "a", ".next").finish()
    assert read_files(tmp_path, with_hidden=True) == {"mine.txt": b""}


@pytest.mark.parametrize("writer", [written_whole, lambda folder: staged(folder, [])])
def test_errors_name_the_authors_path(tmp_path, writer):
    with pytest.raises(InputError) as refusal, writer(tmp_path / "out") as copy:
        read_checks(path_in(copy))
    assert str(path_in(tmp_path / "out")) in str(refusal.value)
    with pytest.raises(FileNotFoundError) as failure, writer(tmp_path / "out") as copy:
        (copy / "plan.json").read_bytes()
    assert failure.value.filename == str(tmp_path / "out" / "plan.json")
    assert os.listdir(tmp_path) == []


OPTIONAL = "try:\n    import chardet\nexcept ImportError:\n    chardet = None\n"
SOLUTION = OPTIONAL + "def double(n):\n    return 2 * n\n"
TESTS = "import unittest, hw\nclass Test(unittest.TestCase):\n" + "".join(
    f"    def test_{name}(self): self.assertEqual(hw.double({n}), {2 * n})\n"
    for name, n in (("one", 1), ("secret", 7351))
)


@pytest.mark.slow
def test_a_renamed_test_stops_the_update_until_its_row_follows(tmp_path):
    """The solution also imports a package with a compiled module whose name starts with a digit."""
    made(tmp_path, {"hw.py": SOLUTION, "test_hw.py": TESTS})
    checks, row = path_in(tmp_path / "out"), 'title = "test_secret"\npoints = {}\nvisibility = "{}"'
    edited = checks.read_text().replace(row.format(5, "visible"), row.format(20, "hidden"))
    checks.write_text(edited)
    write(tmp_path, {"test_hw.py": TESTS.replace("secret", "large")})
    before = read_files(tmp_path, with_hidden=True)
    said = run("new", "out", "--update", cwd=tmp_path).stderr
    assert f"changes in {path_in(Path('out'))} would" in said and "set its row's `test`" in said
    assert "::test_secret\nNew:\n  test_hw.py::Test::test_large\n" in said
    assert read_files(tmp_path, with_hidden=True) == before
    checks.write_text(edited.replace("::test_secret", "::test_large"))
    assert run("new", "out", "--update", cwd=tmp_path).returncode == 0
    large = by_name(record_of(tmp_path, SOLUTION))["test_large"]
    assert (large["score"], large["hidden"]) == (20, True)
    shutil.rmtree(tmp_path / "out" / "reference")
    assert told(tmp_path / "out") == []


def test_a_broken_package_that_is_only_tried_is_not_needed(tmp_path, monkeypatch):
    for name, code, needs in (
        ("made_up_sound", "", ""),
        ("made_up_broken", "raise ImportError", ""),
        ("made_up_lacking", "", "Requires-Dist: made-up-absent\n"),
    ):
        about = {"METADATA": f"Name: {name}\nVersion: 1\n{needs}", "RECORD": f"{name}.py,,\n"}
        write(tmp_path / f"{name}-1.dist-info", about)
        write(tmp_path, {f"{name}.py": code})
    monkeypatch.syspath_prepend(tmp_path)
    names = ["made_up_broken", "made_up_lacking", "made_up_sound"]
    imports = ", ".join(every := [*names, "made_up_absent", "__main__"])
    assert usable(every, [ast.parse(OPTIONAL.replace("chardet\n", f"{imports}\n"))]) == names[2:]
    assert usable(every, [ast.parse(f"import {imports}")]) == names


def checks_of(*parts):
    """A Part is its title and rows. A row may be only its test."""
    return Checks(
        [
            PartSetting(
                title, [CheckSetting(it, "A test", 1) if type(it) is str else it for it in rows]
            )
            for title, *rows in parts
        ],
        [],
    )


def merged(folder, before, own, now):
    """Return each test's visibility after an update, and what that said."""
    (folder / "reference").mkdir()
    write_checks(folder, checks_of(*own))
    said = merge_checks(folder, *(checks_of(("P", *rows)).as_table() for rows in (before, now)))
    return {it.test: it.visibility for it in read_checks(path_in(folder)).rows}, "\n".join(said)


@pytest.mark.parametrize(
    "own",
    [
        [("P", "a", CheckSetting("b", "A test", 1, "after_due_date"))],
        [("P", "a", CheckSetting("b", "A test", 20))],
        [("P", "a", CheckSetting("b", "My title", 1))],
        [("P", "a"), ("Mine", "b")],
    ],
)
def test_every_kind_of_edit_stops_a_renaming(tmp_path, own):
    with pytest.raises(InputError, match="gone:\n  b\nNew:\n  c\n"):
        merged(tmp_path, "ab", own, "ac")


SECRET = CheckSetting("f[1]", "A test", 1, "after_published")


@pytest.mark.parametrize(
    ("before", "own", "now", "added", "says"),
    [
        ("ab", ["Retitled", *"ab"], "ac", {"c": "visible"}, "Gone: b"),
        (
            "ab",
            ["P", "a", CheckSetting("b", "A test", 20)],
            "a",
            {},
            "Your changes to b went with it",
        ),
        ("ab", ["P", "a"], "ac", {"c": "hidden"}, "it may be b, which you took out"),
        ("ab", ["P", "a"], "abc", {"c": "visible"}, "New: c"),
        ("ab", ["P", *"ac"], "acd", {"c": "visible", "d": "visible"}, "New: d"),
        (["a", "f[1]"], ["P", "a"], ["a", "f[1]", "f[2]"], {"f[2]": "hidden"}, "its case f[1]"),
        (
            ["a", "f[1]"],
            ["P", "a", SECRET],
            ["a", "f[1]", "f[2]", "ff[1]"],
            {"f[1]": "after_published", "f[2]": "after_published", "ff[1]": "visible"},
            "its case f[1]",
        ),
    ],
)
def test_a_new_test_is_as_secret_as_what_it_may_stand_for(tmp_path, before, own, now, added, says):
    visibilities, said = merged(tmp_path, before, [own], now)
    assert visibilities == {"a": "visible"} | added and says in said
