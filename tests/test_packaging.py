"""The package as a user installs it, away from the checkout."""

import subprocess
import sys
import zipfile

import pytest

from tests.helpers import CLASSIC, REFERENCE, ROOT, TWO_SLIPS

pytestmark = [pytest.mark.slow, pytest.mark.full]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, ROOT], check=True
    )
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_no_solution(wheel):
    with zipfile.ZipFile(wheel) as zipped:
        files = {name: zipped.read(name) for name in zipped.namelist()}
    for definition in (b"def place_ship(", b"def density_shot("):
        (template,) = (name for name in files if definition in files[name])
        assert "student_template" in template and b"Write your code here" in files[template]
    assert not any("best_shot" in name for name in files)


def test_the_installed_commands_work_and_leave_nothing_behind(wheel, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    python = tmp_path / "venv" / "bin" / "python"
    subprocess.run(
        [sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-compile", wheel],
        check=True,
    )
    (work := tmp_path / "work").mkdir()

    def run(program, *args):
        ran = subprocess.run(
            [python.with_name(program), *args], cwd=work, capture_output=True, text=True
        )
        return ran.stdout + ran.stderr

    assert "92 / 100" in run("grade", TWO_SLIPS)
    assert "matches" in run("grade", "diff", REFERENCE)
    assert "matches" in run("grade", "diff", CLASSIC, "-a", "classic")
    assert '".[serve]"' in run("grade", "serve")
    assert list(work.iterdir()) == []
    assert "53 passed" in run("pytest", "--submission", REFERENCE)
    assert "wrote" in run("grade", "gradescope", "bundle.zip", "-a", "classic")
    run("grade", "start", "mine")
    assert "  0 / 100" in run("grade", "mine")
    run("grade", "new", "own")
    assert "30 / 30" in run("grade", "own/reference/homework.py", "-a", "own")
