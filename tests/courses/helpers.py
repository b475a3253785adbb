"""Make assignments from a course's files. All of those in these tests are model-written."""

import contextlib
import json

from grader.assignment.suite import load_suite
from grader.authoring.writing import write_files
from grader.core.record import checks_of
from grader.grading.pipeline import Options, grade
from grader.sandbox.runner.confined import ConfinedRunner
from grader.submission.intake import uploaded
from tests.making import made_once

HOMEWORK = """\
VOWELS = "aeiou"


def largest(numbers):
    best = numbers[0]
    for number in numbers:
        if number > best:
            best = number
    return best


def count_vowels(text):
    return len([letter for letter in text.lower() if letter in VOWELS])
"""
WEIGHTED = """\
import inspect
import unittest

from gradescope_utils.autograder_utils.decorators import number, partial_credit, visibility, weight

from hw import count_vowels, largest

# The quokka is only for the hidden test.
QUOKKA = "QUOKKA Area"


def shouted(text):
    return text + "!" * 7193


class TestHomework(unittest.TestCase):
    def setUp(self):
        self.marks = [13, 59, 24]
        self.wombats = [-7351, -2846]

    @weight(2)
    @number("1.1")
    def test_largest(self):
        '''The largest of three'''
        self.assertEqual(largest(self.marks), 59, "Look at every item")
        self.assertEqual(largest([77, 31]), 77)
        self.assertEqual(largest([12, 45, 86]), 86)

    @weight(1.5)
    @number("1.2")
    def test_no_max(self):
        self.assertNotIn("max(", inspect.getsource(largest))

    @weight(3)
    @number("1.3")
    @visibility("after_published")
    def test_wombats(self):
        self.assertEqual(largest(self.wombats), -2846)

    @partial_credit(4)
    @number("2.1")
    def test_vowels(self, set_score=None):
        set_score(sum(count_vowels(it) == 2 for it in ("apple", "pear", "kiwi", "lemon")))

    @weight(5)
    @number("2.2")
    @visibility("hidden")
    def test_quokka(self):
        '''Quokkas shout'''
        self.assertEqual(count_vowels(shouted(QUOKKA)), 6, "Mind the quokka")

    @number("2.3")
    def test_without_points(self):
        self.assertEqual(count_vowels("a"), 1)
"""
# Of its hidden tests, in small letters.
SECRETS = ("quokka", "wombat", "7351", "2846", "7193", "shouted")


def notebook(*cells, **metadata):
    """A cell is its code, or (kind, text, metadata, what it showed)."""
    stored = []
    for cell in cells:
        given = ("code", cell) if isinstance(cell, str) else cell
        kind, text, about, shown = *given, *("", "", {}, "")[len(given) :]
        outputs = [{"output_type": "execute_result", "data": {"text/plain": [shown]}}] * bool(shown)
        stored.append({"cell_type": kind, "source": text, "metadata": about, "outputs": outputs})
    return json.dumps({"cells": stored, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4})


def write(folder, files):
    write_files(
        folder, {name: it if type(it) is bytes else it.encode() for name, it in files.items()}
    )


def made(folder, files, solution="hw.py", tests=("test_hw.py",), **options):
    """The assignment is `folder / "out"`. Returns what the author is told."""
    write(folder, files)
    for key in options.keys() & {"hidden", "given"}:
        options[key] = [folder / it for it in options[key]]
    for key in options.keys() & {"starter", "handout"}:
        options[key] = folder / options[key]
    solutions = [folder / it for it in ([solution] if type(solution) is str else solution)]
    with contextlib.chdir(folder):
        said = made_once(folder / "out", solutions, [folder / it for it in tests], **options)
    return "\n".join([*said.lines, *said.ending])


def record_of(folder, text, name="hw.py", runner=ConfinedRunner, **options):
    suite = load_suite(str(folder / "out"))
    files = text if isinstance(text, dict) else {name: text}
    given = [(name, it if type(it) is bytes else it.encode()) for name, it in files.items()]
    submission = uploaded(given, *suite.assignment.wanted)
    record = grade(suite, submission, Options(**options), runner(suite.assignment.setup))
    assert record["faults"] == []
    return record


def by_name(record):
    """Its tests, by the last part of their ids."""
    return {it["id"].rpartition("::")[2]: it for it in checks_of(record) if it["kind"] == "test"}


def passed(record):
    return [name for name, it in by_name(record).items() if it["outcome"] == "passed"]


def advice(record):
    return [it["failure"] for it in checks_of(record) if it["kind"] == "added" and it["failure"]]


def told(*things):
    """Which secrets these texts, and the files in these folders, hold."""
    texts = [it for it in things if isinstance(it, str)]
    for folder in (it for it in things if not isinstance(it, str)):
        files = [it for it in folder.rglob("*") if it.is_file()]
        assert files
        texts += [f"{it.name} {it.read_bytes().decode(errors='replace')}" for it in files]
    return [it for it in SECRETS if it in "\n".join(texts).lower()]
