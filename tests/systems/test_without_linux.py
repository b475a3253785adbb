"""What macOS lacks is taken away here, one thing at a time. The scores stay those of Linux."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.conftest import unavailable
from tests.helpers import ROOT, scores, text

# The command, with short limits. Its first lines also run in each Python that it starts.
GRADE = """
from grader.sandbox.runner import limits, starting
from grader.apps.cli import main

limits.TEST_SECONDS, limits.TEST_WALL = 0.5, {wall}
python = starting.python
starting.python = lambda code, *rest, **named: python({first!r} + code, *rest, **named)
main()
"""
# Only Linux has prctl, and so the grader must ask for it nowhere else.
ANOTHER_SYSTEM = """
import ctypes, sys
sys.platform = "freebsd14"
ctypes.CDLL.prctl = property(lambda library: sys.exit("There is no prctl."))
"""
# psutil and sysconfig must know the real system.
KNOWN_BEFORE = "import psutil, sysconfig; sysconfig.get_config_vars()\n"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """Its students' files are right, wrong, endless, and end their process."""
    folder = tmp_path_factory.mktemp("systems")
    shutil.unpack_archive(ROOT / "tests/released/0d8b792.zip", folder)
    return folder / "formats" / "pytest"


def record_of(course, student, first="", hidden=None, wall=40):
    code = KNOWN_BEFORE + first if first else ""
    command = [sys.executable, "-c", code + GRADE.format(first=first, wall=wall)]
    if hidden:
        if os.geteuid() or subprocess.run(["unshare", "--mount", "true"]).returncode:
            unavailable("root, to hide a folder")
        hiding = f'mount -t tmpfs -o ro none {hidden} && exec "$@"'
        command = ["unshare", "--mount", "sh", "-c", hiding, "sh", *command]
    arguments = [f"class/{student}", "-a", "assignment", "--json"]
    ran = subprocess.run([*command, *arguments], cwd=course, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    record = json.loads(ran.stdout)
    assert record["faults"] == []
    assert scores(record) == json.loads(text(course / "made.json"))["scores"][student]
    return record


@pytest.mark.parametrize("student", ["loops", "exits"])
def test_without_prctl_a_test_still_has_its_own_cpu_time(course, student):
    record = record_of(course, student, first=ANOTHER_SYSTEM)
    assert record["protections"] == ["process", "wall_clock", "cpu_timer"]
    assert ("CPU time" in json.dumps(record)) == (student == "loops")


def test_without_proc_the_clock_ends_a_loop(course):
    record = record_of(course, "loops", hidden="/proc", wall=6)
    assert record["protections"] == ["process", "wall_clock", "cpu_timer"]


def test_without_a_disk_in_memory_the_temporary_folder_serves(course, confined):
    assert "landlock" in record_of(course, "wrong", hidden="/dev/shm")["protections"]
