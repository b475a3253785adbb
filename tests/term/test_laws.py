"""What must hold for any term. Nothing is run: the classes are made from scores and times."""

import itertools
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

from hypothesis import given, settings
from hypothesis import strategies as st

from grader.classroom.course.classes import Owners, TermClass
from grader.classroom.course.course_file import Course, CourseEntry, WeightedGroup
from grader.classroom.course.totals import Score, Term, best_to_drop, limits_in
from grader.classroom.instructor.decisions import Decision
from grader.classroom.instructor.rulings import Ruled
from grader.classroom.lms import Learner, Person
from grader.classroom.scores.grade import Graded, final_grade

DUE, SAM = datetime(2026, 1, 5), Person("sam", "Sam Sample", "")
seeded = settings(max_examples=200, derandomize=True, deadline=None, database=None)


class Work(NamedTuple):
    group: str
    most: int
    percent: int
    days_late: int
    extension: int = 0
    excused: bool = False


class Rules(NamedTuple):
    penalties: tuple
    late_days: int
    drops: dict


works = st.lists(
    st.builds(
        Work,
        st.sampled_from(["weighted", "pooled", ""]),
        st.sampled_from([10, 100]),
        st.sampled_from([1, 40, 90, 100]),
        st.integers(0, 4),
        st.sampled_from([0, 0, 1]),
        st.just(False),
    ),
    min_size=2,
    max_size=5,
)
rules = st.builds(
    Rules,
    st.sampled_from([(), (10, 50)]),
    st.integers(0, 3),
    st.fixed_dictionaries({"weighted": st.integers(0, 2), "pooled": st.integers(0, 2)}),
)
places = st.integers(0, 1)


def class_of(name, work, penalties, left):
    due = DUE + timedelta(work.extension) if work.extension else None

    def grade_with(student, free_days, with_extension=True):
        days = max(0, work.days_late - work.extension * with_extension)
        learner = Learner("sam", "", None, "submitted", None, [], time=DUE, days_late=days)
        points = Decimal(work.most * work.percent) / 100
        summary = SimpleNamespace(status="graded", score=float(points))
        graded = Graded(learner, summary, Ruled()._replace(score=points), "")
        decision = Decision(due, excused=work.excused)
        return final_grade(graded, [], penalties, [], decision, False, work.most, free_days)

    grades = [grade_with("sam", left)]
    results = SimpleNamespace(most=Decimal(work.most), grades=grades, grade_with=grade_with)
    entry = CourseEntry(name, "", None, None, work.group, None, None)
    return TermClass(entry, results, owners=Owners({"sam": [SAM]}, [], set()))


def total(works, rules):
    groups = {
        "weighted": WeightedGroup(Decimal(60), rules.drops["weighted"]),
        "pooled": WeightedGroup(None, rules.drops["pooled"]),
        "": WeightedGroup(),
    }
    course = Course(Path(), "", None, None, rules.late_days, 0, groups, [])

    def term(limits):
        classes, left = [], rules.late_days
        for name, work in zip("abcde", works, strict=False):
            most = min(left, limits.get(name, {}).get("sam", left))
            classes.append(class_of(name, work, rules.penalties, most))
            left -= classes[-1].results.grades[0].free_days
        return Term(course, classes, [SAM])

    return term(limits_in(term({}))).rows[0].total


def changed(works, place, **fields):
    return [*works[:place], works[place]._replace(**fields), *works[place + 1 :]]


@seeded
@given(works, rules, places, st.integers(1, 3))
def test_an_extension_never_lowers_a_total(works, rules, place, days):
    without, extended = (changed(works, place, extension=given) for given in (0, days))
    assert total(extended, rules) >= total(without, rules)


@seeded
@given(works, rules, st.sampled_from(["weighted", "pooled"]))
def test_one_more_drop_never_lowers_a_total(works, rules, group):
    more = rules._replace(drops=rules.drops | {group: rules.drops[group] + 1})
    assert total(works, more) >= total(works, rules)


@seeded
@given(works, rules, places)
def test_a_higher_mark_never_lowers_a_total(works, rules, place):
    assert total(changed(works, place, percent=100), rules) >= total(works, rules)


@seeded
@given(works, rules, places)
def test_excused_work_is_as_if_it_had_not_been_set(works, rules, place):
    others = works[:place] + works[place + 1 :]
    assert total(changed(works, place, excused=True), rules) == total(others, rules)


@seeded
@given(st.lists(st.tuples(st.integers(-2, 12), st.integers(1, 10)), min_size=2, max_size=6), places)
def test_no_other_drop_is_better(pairs, more):
    scores = [Score(str(at), *map(Fraction, pair)) for at, pair in enumerate(pairs)]

    def share(kept):
        return sum(score.points for score in kept) / sum(score.most for score in kept)

    dropped = best_to_drop([(1 + more, scores)])
    ways = itertools.combinations(scores, max(1, len(scores) - 1 - more))
    assert share([score for score in scores if score.name not in dropped]) == max(map(share, ways))


def test_a_large_poor_score_is_dropped_before_a_small_zero():
    works = [Work("weighted", *pair, 0) for pair in ((10, 0), (10, 100), (10, 100), (100, 50))]
    assert total(works, Rules((), 0, {"weighted": 1, "pooled": 0})) == Decimal("66.67")
