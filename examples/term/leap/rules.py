"""Each rule holds a student to the solution's answers on one group of cases.

Change the sentences and points as you like, and take out a rule that is unfair. A rule with 0
points is an open question. After a change to the solution, run `grade freeze`.
"""

from grader import Part

is_leap_part = Part("Is leap", "is_leap(year)")
is_leap_part.like_solution(
    "when_year_is_a_multiple_of_100_and_a_multiple_of",
    "When year is a multiple of 100 and a multiple of 400",
    points=2.5,
)
is_leap_part.like_solution(
    "when_year_is_not_a_multiple_of_4", "When year is not a multiple of 4", points=2.5
)
is_leap_part.like_solution(
    "when_year_is_a_multiple_of_4_and_not_a_multiple",
    "When year is a multiple of 4 and not a multiple of 100",
    points=2.5,
)
is_leap_part.like_solution(
    "when_year_is_a_multiple_of_100_and_not_a_multipl",
    "When year is a multiple of 100 and not a multiple of 400",
    points=2.5,
)
