"""Gradescope's submission_metadata.json, which a course's tests may read."""

import json
from datetime import UTC, datetime, timedelta


def plausible() -> bytes:
    """Return the metadata of a first submission, which comes an hour before its deadline."""

    def time(hours: int) -> str:
        return (now + timedelta(hours=hours)).isoformat(timespec="microseconds")

    now = datetime.now(UTC)
    dates = {"release_date": time(-7 * 24), "due_date": time(1), "late_due_date": None}
    assignment = {"id": 1, "course_id": 1, "title": "Assignment", "total_points": "100.0"}
    user = {"id": 1, "name": "A Student", "email": "student@example.invalid", "sid": "1"}
    return json.dumps(
        {
            "id": 1,
            "created_at": time(0),
            "assignment_id": 1,
            "assignment": assignment | dates | {"group_submission": False, "group_size": None},
            "submission_method": "upload",
            "users": [user | {"assignment": dates}],
            "previous_submissions": [],
        }
    ).encode()


def without_secrets(metadata: bytes, keeps_scores: bool) -> bytes:
    """Keep only the visible tests of earlier results, since a student's code can read them."""
    stored = json.loads(metadata)
    for earlier in stored.get("previous_submissions") or ():
        results = earlier.get("results") or {}
        usual = results.get("visibility") or "visible"
        if tests := results.get("tests"):
            results["tests"] = [t for t in tests if (t.get("visibility") or usual) == "visible"]
        for owner in (earlier, results):
            if not keeps_scores and "score" in owner:
                owner["score"] = 0.0
    return json.dumps(stored).encode()
