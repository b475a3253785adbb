"""How well a class is grouped by behaviour, and how well it checks its assignment.

    python -m benchmarks.groups [FOLDER]

FOLDER is a real course, as benchmarks/real_course.py describes it. Those of its exercises that
have ten passing files get bugs planted in their solution.
"""

import ast
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import combinations
from pathlib import Path

from benchmarks.common import GRADE
from grader.assignment.suite import load_suite
from grader.classroom.choices import Choices
from grader.classroom.folder import ClassFolder
from grader.classroom.manifest import Manifest
from grader.classroom.run import ClassRun
from grader.classroom.scores.results import Results
from grader.core.editing.mutants import mutants
from grader.core.sources import Sources
from grader.grading.pipeline import grade
from grader.grading.workers import cores
from grader.submission.intake import Submission, decode
from tests.corpus import CORRECT, MISTAKES

# The Part, its function, and an edit that is made wherever it fits in each solution's own code.
BUGS = (
    (1, "is_valid_", r"\.num_rows", ".num_cols"),
    (1, "is_valid_", r"\.num_cols", ".num_rows"),
    (1, "is_valid_", r"\.num_rows", ".num_rows - 1"),
    (2, "place_ship", r"\] = SHIP", "] = BOMB"),
    (2, "place_ship", r"return True", "return None"),
    (2, "place_ship", r"\[row - 1\]\[col - 1\] = ", "[col - 1][row - 1] = "),
    (3, "attack", r"\] = BOMB", "] = EMPTY"),
    (3, "attack", r"\] = EXPLORED", "] = FOG"),
    (3, "attack", r"return False", "return True"),
    (4, "game_status", r"\bCOMPUTER_LOST", "PLAYER_LOST"),
    (4, "game_status", r"\bSHIP", "BOMB"),
    (4, "game_status", r"return 0", "return None"),
    (5, "move_ship", r"move_ability = False", "move_ability = True"),
    (5, "move_ship", r"\] = EMPTY", "] = EXPLORED"),
    (5, "move_ship", r"\bEXPLORED", "EMPTY"),
    (6, "air_strike", r"\w+\.air_strike\w* = False", "pass"),
    (6, "air_strike", r"\] = BOMB", "] = EXPLORED"),
    (6, "air_strike", r"return True", "return False"),
)
RIGHT_FILES, FAULTY_FILES, BUGS_IN_A_SOLUTION, CLASSES = 12, 6, 6, 200


def graded_class(assignment: str, files: Mapping[str, str]) -> Results:
    with tempfile.TemporaryDirectory() as name:
        (source := Path(name, "class")).mkdir()
        for student, text in files.items():
            (source / f"{student}.py").write_text(text, encoding="utf-8")
        choices, folder = Choices(str(source), assignment), ClassFolder(Path(name, "out"))
        run = ClassRun(load_suite(assignment), choices, folder, None, None)
        return run.finish(cores()).results


def with_planted_bugs() -> Iterator[tuple[str, str]]:
    for number, (_, function, old, new) in enumerate(BUGS):
        for at, solution in enumerate(CORRECT.values()):
            pieces = list(map(ast.unparse, ast.parse(solution).body))
            edited = [
                re.sub(old, new, it) if it.startswith(f"def {function}") else it for it in pieces
            ]
            if edited != pieces:
                yield f"bug{number}x{at}", "\n".join(edited)


def pairs() -> None:
    labelled = []
    for group in graded_class("battleship", dict(with_planted_bugs())).groups:
        for member in group.members:
            bug = int(member.student.removeprefix("bug").partition("x")[0])
            if BUGS[bug][0] == group.part.number:
                labelled.append((bug, group.id))
    found = [(one[0] == two[0], one[1] == two[1]) for one, two in combinations(labelled, 2)]
    both = found.count((True, True))
    print(f"{len(BUGS)} bugs in {len(labelled)} files")
    print(f"pairs in one group that have one bug: {both / sum(it[1] for it in found):.1%}")
    print(f"pairs with one bug that are in one group: {both / sum(it[0] for it in found):.1%}")


def false_alarms(assignment: str, right: list[str], faulty: list[str]) -> Counter[str]:
    """By the kind of doubt shown first, in classes of 10 to 60 with a tenth to a half faulty."""
    files = {f"right{at}": it for at, it in enumerate(right)}
    files |= {f"faulty{at}": it for at, it in enumerate(faulty)}
    everyone, rng, alarms = graded_class(assignment, files), random.Random(0), Counter[str]()
    good, bad = (
        [it for it in everyone.graded.works if it[0].student.id.startswith(kind)]
        for kind in ("right", "faulty")
    )
    for _ in range(CLASSES):
        size = rng.randint(10, 60)
        wrong = round(size * rng.uniform(0.1, 0.5))
        students = [*rng.choices(good, k=size - wrong), *rng.choices(bad, k=wrong)]
        some = everyone.graded._replace(works=students)
        doubts = Results(some, everyone.decided.files, Manifest("", everyone.choices)).doubts
        alarms.update(it.kind for it in doubts[:1])
    return alarms


def made(exercise: Path, solution: str | None, work: Path) -> str | None:
    settings = json.loads((exercise / "exercise.json").read_bytes())
    project = shutil.copytree(exercise / "project", work / "project")
    if solution:
        (project / settings["new"][1]).write_text(solution, encoding="utf-8")
    options = [*settings["new"], "--added-points", "10"]
    ran = subprocess.run([GRADE, "new", "../made", *options], cwd=project, capture_output=True)
    return None if ran.returncode else str(work / "made")


def solution_bugs(exercise: Path, fair: str, right: list[str], faulty: list[str]) -> Iterator[bool]:
    """For each bug that costs the right files points, whether their group is shown first."""
    suite, rng = load_suite(fair), random.Random(0)
    path = json.loads((exercise / "exercise.json").read_bytes())["new"][1]
    source = decode((exercise / "project" / path).read_bytes())
    slips = list(
        mutants(Sources.of({suite.assignment.file_name: source}), suite.assignment.functions, {})
    )
    left = BUGS_IN_A_SOLUTION
    for slip in rng.sample(slips, len(slips)):
        record = grade(suite, Submission.of_sources(slip.source))
        if record["score"] in (0, record["max_score"]) or not left:
            continue
        with tempfile.TemporaryDirectory() as name:
            if not (assignment := made(exercise, slip.source.sections[0].text, Path(name))):
                continue
            files = {f"right{at}": it for at, it in enumerate(rng.sample(right, RIGHT_FILES))}
            files |= {f"faulty{at}": it for at, it in enumerate(rng.sample(faulty, FAULTY_FILES))}
            found = graded_class(assignment, files)
        wronged = {
            it.student.id
            for it in found.grades
            if it.student.id.startswith("right") and it.score != found.most
        }
        if len(wronged) > RIGHT_FILES / 2:
            left -= 1
            first = [it for it in found.groups if found.doubts and it.id == found.doubts[0].group]
            members = {member.student for it in first for member in it.members}
            yield len(members & wronged) > len(members) / 2


def real_course(folder: Path) -> None:
    shown, alarms = list[bool](), list[Counter[str]]()
    for exercise in sorted(it.parent for it in folder.glob("*/exercise.json")):
        right, faulty = (
            [decode(it.read_bytes()) for it in sorted(exercise.glob(f"{kind}/*.py"))]
            for kind in ("passing", "failing")
        )
        if len(right) < RIGHT_FILES or len(faulty) < FAULTY_FILES:
            continue
        with tempfile.TemporaryDirectory() as name:
            if fair := made(exercise, None, Path(name)):
                alarms.append(false_alarms(fair, right, faulty))
                shown += solution_bugs(exercise, fair, right, faulty)
                print(f"{exercise.name}: shown first {dict(alarms[-1])}", flush=True)
    print(f"a bug in the solution is shown first: {sum(shown)} of {len(shown)}")
    every = sum(alarms, Counter[str]())
    print(f"with the right solution, in {CLASSES * len(alarms)} classes: {dict(every)}")


def main() -> None:
    if sys.argv[1:]:
        real_course(Path(sys.argv[1]))
        return
    pairs()
    alarms = false_alarms("battleship", list(CORRECT.values()), [it.source for it in MISTAKES])
    print(f"false alarms on Battleship: {alarms.total()} in {CLASSES} classes")


if __name__ == "__main__":
    main()
