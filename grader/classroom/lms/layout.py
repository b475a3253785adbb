"""Tell which LMS made a download, and sort its members into attempts."""

from collections import defaultdict
from collections.abc import Collection

from grader.classroom.lms import blackboard, brightspace, canvas, folder, moodle
from grader.classroom.lms.model import Attempt, Lms, Tops
from grader.submission.intake import Member


def find_attempts(
    members: list[Member], functions: Collection[str], file_name: str
) -> tuple[Lms, list[Attempt]]:
    """Return the kind of download, and its attempts.

    It is an LMS's if those names outnumber the other work at the top or inside one wrapping folder.
    """
    root = plain_root = ""
    # A folder that holds one of these is a student's, and wraps no class.
    own = {file_name.partition("/")[0], file_name.rpartition("/")[2]}
    while True:
        tops = _tops(members, root)
        folders = [top for top, inside in tops.items() if inside[0].path != root + top]
        if found := _as_lms(tops, set(folders)):
            return found
        if len(folders) != 1:
            break
        inside = _tops(members, inner := f"{root}{folders[0]}/")
        if root == plain_root and len(tops) == 1 and inside and own.isdisjoint(inside):
            plain_root = inner
        root = inner
    return "folder", folder.attempts(_tops(members, plain_root), plain_root, functions, file_name)


def _tops(members: list[Member], root: str) -> Tops:
    tops = defaultdict(list)
    for member in members:
        if member.path.startswith(root) and member.path != root:
            tops[member.path[len(root) :].partition("/")[0]].append(member)
    return dict(tops)


def _as_lms(tops: Tops, folders: set[str]) -> tuple[Lms, list[Attempt]] | None:
    work = folders | {top for top in tops if top.lower().endswith((".py", ".zip"))}

    def own(names: list[str]) -> Tops:
        outnumbered = len(names) < len(work.difference(names))
        return {} if outnumbered else {name: tops[name] for name in names}

    if found := own(blackboard.recognise(tops)):
        return "blackboard", blackboard.attempts(found)
    if found := own(moodle.recognise(tops)):
        return "moodle", moodle.attempts(found)
    if found := own(brightspace.recognise(tops)):
        return "brightspace", brightspace.attempts(found)
    if found := own(canvas.recognise(tops)):
        return "canvas", canvas.attempts(found)
    return None
