"""Write a report as Markdown. It stands in one block of code, so a student's text stays text."""

import re
from collections.abc import Sequence

import click

# GitHub takes 125,000 characters as a release's text.
MOST_CHARACTERS = 100_000


def as_markdown(report: str, own_words: Sequence[str] = ()) -> str:
    """Return the report in a block of code, after a paragraph for each of our `own_words`."""
    text = click.unstyle(report).rstrip().encode(errors="replace").decode()
    if len(text) > MOST_CHARACTERS:
        text = f"{text[:MOST_CHARACTERS]}\n... The rest is left out."
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n\n".join([*own_words, f"{fence}text\n{text}\n{fence}\n"])
