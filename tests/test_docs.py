"""Follow the docs: run each `sh` block, find the output that is shown, and make each edit."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT, TWO_SLIPS, run, text

pytestmark = pytest.mark.slow

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
STEP = re.compile(
    r"<!-- append to (\S+) -->\n```python\n(.*?)```|```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?",
    re.DOTALL,
)
PLAIN_COMMAND = re.compile(r"grade( [\w./,:-]+)*( +#.*)?")
INSTALL = "python3 -m venv "  # The README's two lines that install. CI runs the one that tests.


def typed(command, folder):
    """Run a line of a page. Only one that is more than `grade` and plain words needs a shell."""
    if PLAIN_COMMAND.fullmatch(command):
        return run(*command.partition("#")[0].split()[1:], cwd=folder)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path}
    return subprocess.run(
        command, shell=True, cwd=folder, env=environment, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```sh" in text(page)], ids=lambda page: page.name
)
def test_a_page_can_be_followed(page, tmp_path, confined):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)  # As in a clone, where pytest would read it.
    folder, ran = tmp_path, 0
    for file, code, commands, shown in STEP.findall(text(page)):
        said = ""
        if file:
            (folder / file).write_text(f"{text(folder / file)}\n\n{code}", encoding="utf-8")
        for command in commands.splitlines():
            if command.startswith("cd "):
                folder /= command.removeprefix("cd ")
            elif not command.startswith(INSTALL):
                result = typed(command, folder)
                assert result.returncode == ("# exits with 1" in command), (command, result.stderr)
                assert "Traceback" not in result.stderr and "grader failed" not in result.stdout
                said, ran = said + result.stdout, ran + 1
        for piece in shown.split("...\n"):
            assert " ".join(piece.split()) in " ".join(said.split()), commands
    assert ran


def test_the_readme_shows_the_real_report():
    shown = re.search(r"```text\n(.*?)```", text(PAGES[0]), re.DOTALL)[1]
    for piece in shown.split("...\n"):
        assert piece in text(TWO_SLIPS.with_suffix(".txt"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_within_the_project_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https://)([^)#]+)[^)]*\)", text(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_each_screenshot_is_small_and_shown_in_a_guide():
    shown = {name for page in PAGES for name in re.findall(r"\]\(images/(.+?)\)", text(page))}
    pictures = list((ROOT / "docs" / "images").glob("*.png"))
    assert {picture.name for picture in pictures} == shown
    assert all(picture.stat().st_size <= 100_000 for picture in pictures)
