"""The two ways in which a command can end without a result."""


class InputError(Exception):
    """The user's call or file is wrong. The message names the cause; the exit status is 2."""


class GraderFault(Exception):
    """The grader or an assignment's rule broke. Never the student's zero; the exit status is 3."""
