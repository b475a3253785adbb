"""Scripted games against the driver, each in its own process."""

import os
import random
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

REFERENCE = Path(__file__).parents[2] / "reference"
DRIVER = "course_project_driver.py"
SOLUTION = (REFERENCE / "course_project.py").read_text(encoding="utf-8")
NAMES = ["is_valid_location", "place_ship", "attack", "game_status", "move_ship", "air_strike"]
CELLS = [f"{row} {col}" for row in range(1, 5) for col in range(1, 7)]
FLEET = ["1 1", "2 2", "3 3"]


def play(lines, seed=1, folder=REFERENCE, status=0, **environment):
    done = subprocess.run(
        [sys.executable, "-S", "-B", str(folder / DRIVER), "--seed", str(seed)],
        input="".join(line + "\n" for line in lines).encode(),
        capture_output=True,
        env=os.environ | environment,
        timeout=60,
    )
    assert (done.returncode, done.stderr) == (status, b"")
    return done.stdout.decode("utf-8")


def computer_ships(seed):
    return random.Random(seed).sample(CELLS, 3)


def attacks(cells):
    return [line for cell in cells for line in ("a", cell)]


def misses(count, seed=1):
    water = next(cell for cell in CELLS if cell not in computer_ships(seed))
    return attacks([water] * count)


def shots(output):
    return re.findall(r"The computer fires at (\d \d)", output)


def stubs(names):
    return "".join(f"\ndef {name}(*arguments):\n    return None\n" for name in names)


@pytest.fixture
def student(tmp_path):
    def folder_with(source):
        shutil.copy(REFERENCE / DRIVER, tmp_path)
        shutil.copy(REFERENCE / "battleship.py", tmp_path)
        (tmp_path / "course_project.py").write_text(source, encoding="utf-8")
        return tmp_path

    return folder_with


def test_sinking_three_ships_wins_before_the_computer_replies():
    output = play(FLEET + attacks(computer_ships(1)))
    assert output.count("You sank a ship!") == 3
    assert len(shots(output)) == 2
    assert output.endswith(f"You win!{os.linesep}")


def test_the_computer_never_repeats_and_wins_in_the_end():
    output = play(FLEET + misses(24))
    assert len(set(shots(output))) == len(shots(output))
    assert output.count("sinks your ship") == 3
    assert "The computer wins." in output


def test_the_computers_ships_stay_hidden():
    hidden, own = play(FLEET).split("Your board:")
    assert (hidden.count("\u25a0"), hidden.count("\u26f5"), own.count("\u26f5")) == (24, 0, 3)


def test_a_seed_fixes_the_game():
    script = FLEET + misses(6)
    assert play(script, seed=1) == play(script, seed=1) != play(script, seed=2)


def test_a_win_by_air_strike_is_noticed_at_once():
    *first, last = computer_ships(1)
    output = play([*FLEET, *attacks(first), "s", last[-1]])
    assert "You win!" in output
    assert shots(output.split("Ships sunk by your air strike: 1")[1]) == []


def test_a_ship_moved_to_a_cell_already_fired_at_can_be_hit():
    tried = shots(play(FLEET + misses(1)))[0]
    assert tried not in FLEET
    output = play([*FLEET, *misses(1), "m", "1 1", tried, *misses(25)])
    assert f"fires at {tried} and sinks your ship" in output
    assert "The computer wins." in output


@pytest.mark.parametrize(
    ("ability", "left"), [(["s", "1"], "a, m"), (["m", "1 1", "4 6"], "a, s")], ids=["s", "m"]
)
def test_the_driver_allows_an_ability_once_and_it_takes_the_turn(student, ability, left):
    never_spent = SOLUTION.replace("_ability = False", "_ability = True")
    output = play([*FLEET, *ability, ability[0]], folder=student(never_spent))
    assert len(shots(output)) == 1
    assert f"Please type one of these letters: {left}." in output


def test_typing_mistakes_are_asked_again_and_cost_nothing():
    first, *rest = computer_ships(1)
    placing = ["", "one two", "1", "1 2 3", "0 1", "5 1", "1,1", "1 1", " (2, 2) ", "3 3"]
    fumbles = ["x", "", "s", "two", "7", "m", "4 4", "4 5", "m", "1 1", "2 2", "ATTACK", "1.5 2"]
    output = play([*placing, *fumbles, "9 9", first, "a", first, *attacks(rest)])
    assert output.count("Please type two numbers") == 5
    assert output.count("Rows run from 1 to 4") == 3
    assert output.count("You can only move") == 2
    for advice in ("cell is taken", "type one number", "Columns run", "already sunk", "You win!"):
        assert output.count(advice) == 1
    assert len(shots(output)) == 2


@pytest.mark.parametrize("lines", [[], FLEET, [*FLEET, "a"], [*FLEET, "m", "1 1"]])
def test_the_end_of_input_leaves_cleanly(lines):
    assert play(lines).rstrip().endswith("Goodbye!")


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_leaves_cleanly():
    with subprocess.Popen(
        [sys.executable, "-B", str(REFERENCE / DRIVER)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as game:
        assert b"Welcome" in game.stdout.readline()
        game.send_signal(signal.SIGINT)
        assert game.wait(timeout=60) == 0
        assert b"Goodbye!" in game.stdout.read()
        assert game.stderr.read() == b""


@pytest.mark.parametrize(
    ("source", "unwritten"),
    [
        (stubs(NAMES), NAMES),
        ("", NAMES),
        (SOLUTION + stubs(["move_ship"]), ["move_ship"]),
    ],
    ids=["template", "empty", "one left"],
)
def test_unwritten_functions_are_named(student, source, unwritten):
    output = play(FLEET, folder=student(source), status=1)
    assert re.findall(r"(\w+)\(\) is not written yet", output) == unwritten


@pytest.mark.parametrize("stub_too", [False, True])
@pytest.mark.parametrize("name", ["is_valid_location", "is_valid_position"])
def test_part_one_may_have_either_name(student, name, stub_too):
    source = re.sub("is_valid_(location|position)", name, SOLUTION)
    if stub_too:
        source += stubs({"is_valid_location", "is_valid_position"} - {name})
    assert "You win!" in play(FLEET + attacks(computer_ships(1)), folder=student(source))


@pytest.mark.parametrize(("answer", "advice"), [(0, "nobody has lost"), ("0", "returned '0'")])
def test_a_wrong_game_status_ends_the_game_with_advice(student, answer, advice):
    source = f"{SOLUTION}\ndef game_status(player, computer):\n    return {answer!r}\n"
    assert advice in play(FLEET + misses(24), folder=student(source))


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_boards_print_under_another_default_encoding(encoding):
    assert "\u26f5" in play(FLEET, PYTHONIOENCODING=encoding)
