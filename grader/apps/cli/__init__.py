"""The `grade` command. Each subcommand imports what it needs, so that --help stays quick."""

import atexit
import gc
import io
import os
import sys

import click

from grader.apps.cli import author, common, course, instructor, student
from grader.core.errors import GraderFault, InputError
from grader.core.version import VERSION


class _FileOrCommand(click.Group):
    """Anything that is not a subcommand is a file to grade."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.commands, "--help", "-h", "--version"):
            self._catch_misplaced_command(args)
            args = [student.FILE_COMMAND, *args]
        return super().parse_args(ctx, args)

    def _catch_misplaced_command(self, args: list[str]) -> None:
        if not args[0].startswith("-") and not os.path.exists(args[0]):
            import difflib

            for near in difflib.get_close_matches(args[0], self.commands, n=1, cutoff=0.8):
                raise InputError(f"there is no file or command {args[0]!r}. Did you mean {near!r}?")
        if args[0] in ("-a", "--assignment") and args[2:] and args[2] in self.commands:
            raise InputError(f"put {args[0]} last: grade {' '.join(args[2:] + args[:2])}")

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [*student.grade_file.params[1:], *self.get_params(ctx)]
        with formatter.section("Options"):
            formatter.write_dl([row for option in options if (row := option.get_help_record(ctx))])
        self.format_commands(ctx, formatter)


@click.group(
    "grade",
    cls=_FileOrCommand,
    commands=[*student.COMMANDS, *instructor.COMMANDS, course.course, *author.COMMANDS],
    subcommand_metavar="FILE | COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(VERSION, message="grade %(version)s")
def cli() -> None:
    """Grade FILE, and report the points for each Part with a call to try for each one lost.

    Exit status: 0 when a report was made; 1 under --fail-under, when diff differs or audit finds
    a gap; 2 for a wrong call or a missing file; 3 for a fault of the grader.
    """


def main() -> None:
    # Collect garbage seldom, and not at exit.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        sys.exit(cli.main(prog_name="grade", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except click.Abort:
        _fail("Stopped.", 130)
    except InputError as error:
        _fail(f"Error: {error}", 2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"Error: {place}{error.strerror or error}", 2 if error.filename else 3)
    except Exception as error:
        reason = error if isinstance(error, GraderFault) else repr(error)
        _fail(f"The grader failed, which is not the student's fault: {reason}", 3)


def _fail(message: str, status: int) -> None:
    common.show([message], sys.stderr)
    sys.exit(status)
