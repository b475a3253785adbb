"""The classic game: its reference functions, its shooters and its driver."""

import ast
import copy
import doctest
import importlib
import io
import random
import shutil
import statistics
import subprocess
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.core.record import part_name

ROOT = Path(__file__).resolve().parents[2]
GAME = ROOT / "reference" / "classic"
BOARD = [(row, col) for row in range(1, 11) for col in range(1, 11)]
SHOOTERS = ["random_shot", "hunt_shot", "density_shot", "best_shot"]
PARTS = ["ship_cells", "random_fleet", "fire", "fleet_status", "cell_symbol", *SHOOTERS[:3]]
SMALL_FLEET = {"Patrol Boat": [(1, 1), (1, 2)], "Destroyer": [(2, 1), (2, 2), (2, 3)]}
SEEDED = settings(database=None, deadline=None, derandomize=True, max_examples=25)


@pytest.fixture(scope="module")
def game():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(GAME)
        modules = {path.stem: importlib.import_module(path.stem) for path in GAME.glob("*.py")}
        yield SimpleNamespace(
            **{name.removeprefix("classic_"): module for name, module in modules.items()}
        )
    for name in modules:
        del sys.modules[name]


def shooter_named(game, name):
    return getattr(game.best_shot if name == "best_shot" else game.project, name)


def record(game, fleet, cells):
    shots = []
    for cell in cells:
        game.project.fire(fleet, shots, cell)
    return shots


def name_of(cell):
    return f"{'ABCDEFGHIJ'[cell[0] - 1]}{cell[1]}"


@pytest.mark.parametrize("size", [2, 3, 4, 5])
def test_ships_fit_exactly_where_they_stay_on_the_board(game, size):
    for row in range(-1, 13):
        for col in range(-1, 13):
            for direction, cells in [
                ("horizontal", [(row, c) for c in range(col, col + size)]),
                ("vertical", [(r, col) for r in range(row, row + size)]),
            ]:
                expected = cells if set(cells) <= set(BOARD) else None
                assert game.project.ship_cells((row, col), size, direction) == expected


@SEEDED
@given(seed=st.integers())
def test_fleets_are_legal(game, seed):
    fleet = game.project.random_fleet(random.Random(seed))
    assert {name: len(cells) for name, cells in fleet.items()} == game.support.SHIPS
    assert len({cell for cells in fleet.values() for cell in cells}) == 17
    for cells in fleet.values():
        lines = [
            game.project.ship_cells(cells[0], len(cells), d) for d in ("horizontal", "vertical")
        ]
        assert cells in lines


def test_an_overlap_redraws_the_whole_fleet(game, monkeypatch):
    def ships(rows):
        sizes = game.support.SHIPS.values()
        return [[(r, c + 1) for c in range(size)] for r, size in zip(rows, sizes, strict=True)]

    second = ships([6, 7, 8, 9, 10])
    draws = iter(ships([1, 2, 3, 4, 4]) + second)
    monkeypatch.setattr(game.project, "random_ship", lambda size, rng: next(draws))
    assert list(game.project.random_fleet(random.Random(0)).values()) == second


def test_every_place_for_a_ship_is_equally_likely(game):
    rng = random.Random(0)
    counts = Counter(tuple(game.project.random_ship(5, rng)) for _ in range(6000))
    assert len(counts) == 120
    chi_squared = sum((count - 50) ** 2 / 50 for count in counts.values())
    assert chi_squared < 173  # The 99.9th percentile for 119 degrees of freedom.


@SEEDED
@given(seed=st.integers(), order=st.permutations(BOARD))
def test_shots_status_and_symbols_agree_through_a_game(game, seed, order):
    fleet = game.project.random_fleet(random.Random(seed))
    untouched, unhit, shots = copy.deepcopy(fleet), copy.deepcopy(fleet), []
    for cell in order:
        ship = next((name for name in fleet if cell in fleet[name]), None)
        assert game.project.cell_symbol(fleet, shots, cell, False) == "~"
        assert game.project.cell_symbol(fleet, shots, cell, True) == ("O" if ship else "~")
        if ship:
            unhit[ship].remove(cell)
        result = "miss" if ship is None else "hit" if unhit[ship] else ship
        before = list(shots)
        assert game.project.fire(fleet, shots, cell) == result
        assert game.project.fire(fleet, shots, cell) is None
        assert shots == [*before, (*cell, result)]
        for reveal in (True, False):
            assert game.project.cell_symbol(fleet, shots, cell, reveal) == ("*" if ship else "X")
        sunk = [name for name in fleet if not unhit[name]]
        assert game.project.fleet_status(fleet, shots) == (sunk, len(sunk) == 5)
    assert fleet == untouched


@pytest.mark.parametrize("cell", [(0, 1), (1, 0), (11, 1), (1, 11), (-1, -1)])
def test_a_shot_off_the_board_is_refused(game, cell):
    shots = []
    assert game.project.fire(SMALL_FLEET, shots, cell) is None
    assert shots == []


def test_a_small_fleet_is_sunk_in_its_own_order(game):
    shots = record(game, SMALL_FLEET, SMALL_FLEET["Destroyer"] + SMALL_FLEET["Patrol Boat"])
    assert game.project.fleet_status(SMALL_FLEET, shots) == (["Patrol Boat", "Destroyer"], True)


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("random_shot", 90, 100),
        ("hunt_shot", 45, 58),
        ("density_shot", 39, 50),
        ("best_shot", 39, 50),
    ],
)
def test_shooters_win_with_legal_shots(game, name, low, high):
    counts = [game.compare.shots_to_win(shooter_named(game, name), str(seed)) for seed in range(20)]
    assert low < statistics.mean(counts) < high


@pytest.mark.parametrize("name", SHOOTERS)
def test_shooters_depend_on_their_arguments_alone(game, name):
    shooter, fleet = shooter_named(game, name), game.project.random_fleet(random.Random(1))
    shots, global_state = [], random.getstate()
    while not game.project.fleet_status(fleet, shots)[1]:
        handed = list(shots)
        cell = shooter(handed, random.Random(len(shots)))
        assert handed == shots
        assert [type(value) for value in (cell, *cell)] == [tuple, int, int]
        assert game.project.fire(fleet, shots, cell)
    for turn, (row, col, _) in reversed(list(enumerate(shots))):
        assert shooter(shots[:turn], random.Random(turn)) == (row, col)
    assert random.getstate() == global_state
    assert len({shooter([], random.Random(seed)) for seed in range(20)}) > 1


@pytest.mark.parametrize("name", SHOOTERS[1:])
def test_shooters_follow_a_line_of_hits(game, name):
    shots = [(5, 4, "miss"), (5, 5, "hit"), (5, 6, "hit")]
    assert shooter_named(game, name)(shots, random.Random(0)) == (5, 7)


def test_hunting_returns_to_the_checkerboard_after_a_sinking(game):
    shots = [(5, 5, "hit"), (5, 6, "Patrol Boat")]
    cells = {game.project.hunt_shot(shots, random.Random(seed)) for seed in range(50)}
    assert len(cells) > 20
    assert all((row + col) % 2 == 0 for row, col in cells)


def test_every_position_of_a_sunk_ship_is_kept(game):
    shots = [(5, 4, "hit"), (5, 6, "hit"), (5, 5, "Patrol Boat"), (4, 5, "hit")]
    wrecks = sorted(sorted(wreck) for wreck in game.project.possible_wrecks(shots))
    assert wrecks == [[(5, 4), (5, 5)], [(5, 5), (5, 6)]]


def test_the_instructions_examples_hold(game):
    text = (GAME / "INSTRUCTIONS.md").read_text(encoding="utf-8")
    examples = doctest.DocTestParser().get_doctest(text, vars(game.project), "", None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted and not failed


@pytest.mark.parametrize(
    ("text", "cell"),
    [("B7", (2, 7)), (" j 10 ", (10, 10))]
    + [(text, None) for text in ("", "K1", "A0", "A11", "7B")],
)
def test_cells_are_typed_as_a_letter_and_a_number(game, text, cell):
    assert game.display.parse_cell(text) == cell


@pytest.fixture
def drive(game, monkeypatch, capsys):
    """Run the driver on typed lines, with each answer echoed as a terminal would."""

    def run(options, lines=()):
        typed = iter(lines)

        def answer(question):
            line = next(typed, EOFError)
            if not isinstance(line, str):
                raise line
            print(question + line)
            return line

        monkeypatch.setattr("builtins.input", answer)
        monkeypatch.setattr(
            sys, "argv", ["driver", "--seed", "1", "--games", "2", *options.split()]
        )
        game.driver.main()
        output = capsys.readouterr().out
        assert "\033" not in output
        assert max(map(len, output.splitlines())) <= 80
        return output

    return run


def enemy_cells(game):
    fleet = game.project.random_fleet(random.Random("enemy 1"))
    return [cell for cells in fleet.values() for cell in cells]


def test_a_won_game_is_set_beside_the_shooters(game, drive):
    first, *rest = map(name_of, enemy_cells(game))
    output = drive("", ["clever", "r", "", "Z9", first, first, *rest])
    assert "Please type one of: random, hunt, density, best." in output
    assert "Type a row from A to J" in output
    assert f"You have already fired at {first}." in output
    assert "You win in 17 shots." in output
    rows = [line.split() for line in output.splitlines()[-5:]]
    assert [row[0] for row in rows] == ["random", "hunt", "density", "best", "you"]
    assert rows[-1][1] == "17"


def test_a_lost_game_is_marked_unfinished(game, drive):
    ships = enemy_cells(game)
    output = drive("--opponent best", ["n", *(name_of(c) for c in BOARD if c not in ships)])
    assert "The enemy wins" in output
    assert "(unfinished)" in output


def test_placing_ships_asks_again_after_a_mistake(drive):
    lines = ["y", "", "A1", "A7 H", "a1h", "A3 V", "B1 H", "C1 H", "D1 H", "I10 V", "q"]
    output = drive("--opponent random", lines)
    assert output.count("Type its first cell") == 2
    assert "That runs off the board." in output
    assert "That overlaps another ship." in output
    assert output.partition("Enemy fleet")[2].count("  O") == 17 + 1  # One is in the key.


def test_reveal_shows_the_enemy_ships(drive):
    hidden, shown = (drive(f"--opponent hunt {flag}", ["n"]) for flag in ("", "--reveal"))
    assert shown.count("O") - hidden.count("O") == 17


@pytest.mark.parametrize("stop", [EOFError, KeyboardInterrupt, "q"])
def test_the_driver_leaves_cleanly(drive, stop):
    assert drive("--opponent hunt", ["n", "A1", stop]).endswith("Goodbye.\n")


def test_a_seed_repeats_a_comparison(drive):
    assert drive("--compare") == drive("--compare") != drive("--compare --seed 2")


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_it_is_declined(game, monkeypatch, no_color, coloured):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stdout", terminal)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", no_color)
    assert ("\033" in game.display.paint("*", game.display.RED)) == coloured


@pytest.mark.parametrize(
    ("name", "wrong", "message"),
    [
        ("hunt_shot", lambda shots, rng: None, "hunt_shot is not written yet"),
        ("hunt_shot", lambda shots, rng: (1, 1), "fire refused that shot"),
        ("hunt_shot", lambda shots, rng: [1, 1], r"not a \(row, col\) tuple"),
        ("fire", lambda fleet, shots, cell: "miss", "did not append"),
        ("random_fleet", lambda rng: [], "five names"),
        ("fleet_status", lambda fleet, shots: ([], False), "says that the game goes on"),
    ],
)
def test_a_wrong_function_is_named(game, drive, monkeypatch, name, wrong, message):
    monkeypatch.setattr(game.project, name, wrong)
    with pytest.raises(SystemExit, match=message):
        drive("--opponent hunt", ["n", *map(name_of, BOARD)])


def test_the_handout_runs_with_nothing_written(tmp_path):
    for path in GAME.glob("classic_*.py"):
        shutil.copy(path, tmp_path)
    source = ast.parse((GAME / "classic_project.py").read_text(encoding="utf-8"))
    imports = [node for node in source.body if isinstance(node, ast.Import | ast.ImportFrom)]
    stubs = [f"def {name}(*arguments): pass" for name in PARTS]
    lines = [*map(ast.unparse, imports), *stubs, ast.unparse(source.body[-1])]
    (tmp_path / "classic_project.py").write_text("\n".join(lines), encoding="utf-8")

    def run(*arguments):
        command = [sys.executable, "-E", *arguments]
        return subprocess.run(command, cwd=tmp_path, input="", capture_output=True, text=True)

    examples, driver = run("classic_project.py"), run("classic_driver.py")
    assert examples.returncode == 0
    assert examples.stdout.count("Testing") == 24
    assert driver.returncode == 1
    for number, name in enumerate(PARTS[:6], 1):
        assert f"{part_name(number)}: {name}" in driver.stderr
    assert "{random,hunt,density}" in run("classic_driver.py", "--help").stdout


def test_the_benchmark_referee_agrees_with_the_game(game, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    benchmark = importlib.import_module("shooters")
    ship_at = benchmark.draw_fleet(random.Random(0))
    fleet = {name: [c for c in ship_at if ship_at[c] == name] for name in game.support.SHIPS}

    def in_order(shots, rng):
        assert shots == record(game, fleet, BOARD[: len(shots)])
        return BOARD[len(shots)]

    assert benchmark.play(in_order, ship_at, random.Random(0))[0] == BOARD.index(max(ship_at)) + 1
    with pytest.raises(ValueError, match="illegal shot"):
        benchmark.play(lambda shots, rng: (1, 1), ship_at, random.Random(0))
