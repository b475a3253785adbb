"""Make invented students' repositories."""

import os
import subprocess


def git(folder, *arguments, time="2026-01-01T12:00:00Z", text=None):
    who = {f"GIT_{role}_NAME": "Sam Sample" for role in ("AUTHOR", "COMMITTER")}
    who |= {f"GIT_{role}_EMAIL": "sam@example.edu" for role in ("AUTHOR", "COMMITTER")}
    who |= {f"GIT_{role}_DATE": time for role in ("AUTHOR", "COMMITTER")}
    environment = os.environ | who | {"GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", "-C", folder, *map(str, arguments)]
    ran = subprocess.run(
        command, env=environment, input=text, capture_output=True, text=True, check=True
    )
    return ran.stdout.strip()


def commit(folder, day, files, clock="12:00:00Z"):
    """Commit on that day of January 2026, and return the commit's short id."""
    if not folder.exists():
        folder.mkdir(parents=True)
        git(folder, "init", "-b", "main")
    for name, text in ({"task.py": files} if isinstance(files, str) else files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "-m", "Work", time=f"2026-01-{day:02}T{clock}")
    return git(folder, "rev-parse", "--short=7", "HEAD")


def with_history(folder, name, versions):
    """Make a clone with a commit for each pair of a time in seconds and a text of the file."""
    folder.mkdir(parents=True)
    git(folder, "init", "-b", "main")
    commits = (
        f"commit refs/heads/main\ncommitter Sam Sample <sam@example.edu> {seconds} +0000\n"
        f"data 4\nWork\nM 644 inline {name}\ndata {len(text.encode())}\n{text}\n"
        for seconds, text in versions
    )
    git(folder, "fast-import", "--quiet", text="".join(commits))
    git(folder, "reset", "--hard")
