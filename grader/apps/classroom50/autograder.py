"""Install the grader from the files beside this one, and grade the checkout that it is run in.

It writes release-body.md there, and under Classroom 50 also result.json. A fault exits with an
error, and writes neither.
"""

import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

BUNDLE = Path(__file__).resolve().parent


def main() -> int:
    for name in ("result.json", "release-body.md"):  # the student may have committed their own
        Path(name).unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as home:
        with zipfile.ZipFile(BUNDLE / "grader.zip") as package:
            package.extractall(Path(home, "source"))
        # The assignment's libraries stay open to the student's code, and the grader's do not.
        for needs in (BUNDLE / "requirements.txt", BUNDLE / "libraries.txt"):
            pip = [sys.executable, "-P", "-m", "pip", "install", "--quiet", "--target", needs.stem]
            if (
                needs.exists()
                and subprocess.run([*pip, "--requirement", needs], cwd=home).returncode
            ):
                print(f"The packages of {needs.name} could not be installed.", file=sys.stderr)
                return 1
        folders = (os.path.join(home, name) for name in ("source", "libraries", "requirements"))
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(folders)}
        command = [sys.executable, "-s", "-P", "-m", "grader.apps.classroom50.run", str(BUNDLE)]
        return subprocess.run(command, env=environment).returncode


if __name__ == "__main__":
    sys.exit(main())
