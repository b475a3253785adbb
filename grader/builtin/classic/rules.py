"""The eight Parts: five that keep the game's rules, and three shooters that the judge referees."""

from functools import partial
from typing import Any

from classic_support import (
    HIT,
    HIT_SYMBOL,
    HORIZONTAL,
    MISS,
    MISS_SYMBOL,
    SHIP_SYMBOL,
    SHIPS,
    SIZE,
    VERTICAL,
    WATER_SYMBOL,
    Cell,
    Fleet,
    Shot,
)

from grader import Call, Part, Seeded, Student

from . import cases, large, referee
from .sea import ON_BOARD, STEP, fired_at, is_cell, line, outcome, owner, played

BOTH = (True, False)
SMALL_FLEET = {"Destroyer": line((5, 5), 3, VERTICAL), **cases.BOAT}

# Part I

cells = Part("A Ship's Cells", "ship_cells(start, size, direction)")
cells.example((2, 3), 2, HORIZONTAL, returns=[(2, 3), (2, 4)], points=1)
cells.example((8, 10), 3, VERTICAL, returns=[(8, 10), (9, 10), (10, 10)], points=1)
cells.example((4, 7), 5, HORIZONTAL, returns=None, points=1)


def lists_cells(call: Call, start: Cell, size: int, direction: str) -> None:
    covered = line(start, size, direction)
    call.returns(covered if ON_BOARD.issuperset(covered) else None)


@cells.rule(points=2, cases=partial(cases.inner_ships, HORIZONTAL))
def across(call: Call, *args: Any) -> None:
    """A HORIZONTAL ship covers size cells, going right from start."""
    lists_cells(call, *args)


@cells.rule(points=2, cases=partial(cases.inner_ships, VERTICAL))
def down(call: Call, *args: Any) -> None:
    """A VERTICAL ship covers size cells, going down from start."""
    lists_cells(call, *args)


@cells.rule(points=1, cases=partial(cases.ships_near, "start"))
def top_and_left(call: Call, *args: Any) -> None:
    """A ship may start in row 1 or column 1; one that starts before them gives None."""
    lists_cells(call, *args)


@cells.rule(points=1, cases=partial(cases.ships_near, "end"))
def bottom_and_right(call: Call, *args: Any) -> None:
    """A ship may reach row 10 or column 10; one that goes past them gives None."""
    lists_cells(call, *args)


@cells.rule(points=1, cases=cases.all_ships)
def any_ship(call: Call, *args: Any) -> None:
    """The answer is right for every start, size and direction."""
    lists_cells(call, *args)


# Part II

fleets = Part("A Random Fleet", "random_fleet(rng)", seconds=1)


def has_five_ships(call: Call) -> None:
    fleet = call.result
    call.require(type(fleet) is dict and fleet.keys() == SHIPS.keys(), "a dict with SHIPS's keys")
    for name, ship in fleet.items():
        listed = type(ship) is list and bool(ship) and all(map(is_cell, ship))
        call.require(listed, f"a list of (row, col) tuples for the {name}")


@fleets.rule(points=3, cases=cases.seeds)
def straight_ships(call: Call, rng: Seeded) -> None:
    """Each of the five ships has its size, and lies in a line on the board."""
    has_five_ships(call)
    for name, ship in call.result.items():
        lines = [line(ship[0], SHIPS[name], direction) for direction in STEP]
        call.require(ship in lines, f"a {name} of {SHIPS[name]} cells, going right or down")
        call.require(ON_BOARD.issuperset(ship), f"a {name} that is on the board")


@fleets.rule(points=4, cases=cases.seeds)
def no_overlap(call: Call, rng: Seeded) -> None:
    """No two ships share a cell."""
    has_five_ships(call)
    for name, ship in call.result.items():
        for cell in ship:
            first = owner(call.result, cell)
            call.require(first == name, f"only one of the {first} and the {name} on {cell}")


def is_legal_fleet(call: Call, rng: Seeded) -> None:
    straight_ships(call, rng)
    no_overlap(call, rng)


for seed, points in ((1, 1), (2, 1), (3, 2)):
    fleets.example(Seeded(seed), claims=is_legal_fleet, points=points)


@fleets.series(points=4)
def variety(student: Student) -> None:
    """The fleet follows from rng: each ship lies both ways and in many places, up to every edge."""
    drawn: list[Fleet] = []
    for (rng,) in cases.seeds():
        has_five_ships(call := student.call(rng))
        drawn.append(call.result)
    for seed, fleet in enumerate(drawn[:20]):
        same = student.call(Seeded(seed)).result == fleet
        student.require(same, f"random.Random({seed}) gave two different fleets. Use only rng.")
    among = f"In {len(drawn)} fleets, from random.Random(0) on,"
    for name in SHIPS:
        places = {tuple(fleet[name]) for fleet in drawn}
        ways = {ship[0][0] == ship[-1][0] for ship in places}
        student.require(len(ways) == 2, f"{among} the {name} always lay the same way.")
        student.require(len(places) >= 20, f"{among} the {name} had only {len(places)} places.")
    covered = {cell for fleet in drawn for cell in cases.cells_of(fleet)}
    for axis, word in enumerate(("row", "column")):
        for edge in (1, SIZE):
            reached = any(cell[axis] == edge for cell in covered)
            student.require(reached, f"{among} no ship reached {word} {edge}.")


# Part III

firing = Part("A Shot", "fire(fleet, shots, cell)")
firing.example(SMALL_FLEET, [], (6, 5), returns=HIT, leaves={"shots": [(6, 5, HIT)]}, points=1)
firing.example(
    SMALL_FLEET, [(2, 3, HIT)], (2, 4),
    returns="Patrol Boat", leaves={"shots": [(2, 3, HIT), (2, 4, "Patrol Boat")]}, points=2,
)  # fmt: skip
firing.example(SMALL_FLEET, [(9, 9, MISS)], (9, 9), returns=None, points=1)


def resolves(call: Call, fleet: Fleet, shots: list[Shot], cell: Cell) -> None:
    if cell in ON_BOARD - (fired := fired_at(shots)):
        call.returns(result := outcome(fleet, fired, cell))
        call.leaves(shots=[*shots, (*cell, result)])
    else:
        call.returns(None)
        call.changes_nothing()


@firing.rule(points=2, cases=cases.hits_and_misses)
def hit_or_miss(call: Call, *args: Any) -> None:
    """A shot at a ship is a HIT and one at water a MISS; either is appended to shots."""
    resolves(call, *args)


@firing.rule(points=3, cases=cases.sinkings)
def sinking(call: Call, *args: Any) -> None:
    """Only the shot at a ship's last unhit cell gives the ship's name, in any order of hits."""
    resolves(call, *args)


@firing.rule(points=2, cases=cases.repeats)
def no_repeats(call: Call, *args: Any) -> None:
    """Unlike a new cell, one that is already in shots gives None and changes nothing."""
    resolves(call, *args)


@firing.rule(points=2, cases=cases.shots_near_edges)
def on_the_board(call: Call, *args: Any) -> None:
    """Rows and columns 1 to 10 can be fired at; any other gives None and changes nothing."""
    resolves(call, *args)


@firing.rule(points=2, cases=cases.any_shots, drawn=large.shot)
def any_shot(call: Call, *args: Any) -> None:
    """A shot is resolved right at any point of any game."""
    resolves(call, *args)


# Part IV

status = Part("Sunk Ships and Game Over", "fleet_status(fleet, shots)")
for targets, answer in (
    ([(2, 3), (9, 9)], ([], False)),
    ([(2, 3), (2, 4), (5, 5)], (["Patrol Boat"], False)),
    ([(2, 3), (2, 4), (5, 5), (6, 5), (7, 5)], (["Destroyer", "Patrol Boat"], True)),
):
    status.example(SMALL_FLEET, played(SMALL_FLEET, targets), returns=answer, points=1)


def counts_losses(call: Call, fleet: Fleet, shots: list[Shot]) -> None:
    sunk = [name for name, ship in fleet.items() if fired_at(shots).issuperset(ship)]
    call.returns((sunk, sunk == list(fleet)))
    call.changes_nothing()


@status.rule(points=2, cases=cases.single_ships)
def sunk(call: Call, *args: Any) -> None:
    """A ship is sunk when all of its cells have been hit, and not before."""
    counts_losses(call, *args)


@status.rule(points=2, cases=cases.whole_games)
def game_over(call: Call, *args: Any) -> None:
    """The game is over when every ship is sunk, and not before."""
    counts_losses(call, *args)


@status.rule(points=2, cases=cases.sinking_orders)
def fleet_order(call: Call, *args: Any) -> None:
    """Sunk ships are listed in the fleet's order, whichever sank first."""
    counts_losses(call, *args)


@status.rule(points=1, cases=partial(cases.damaged, cases.CROWD), drawn=large.game)
def any_game(call: Call, *args: Any) -> None:
    """The answer is right for any fleet, with ships that touch too."""
    counts_losses(call, *args)


# Part V

drawing = Part("A Cell's Symbol", "cell_symbol(fleet, shots, cell, reveal)")
drawing.example(SMALL_FLEET, [(2, 3, HIT)], (2, 3), True, returns=HIT_SYMBOL, points=1)
drawing.example(SMALL_FLEET, [(2, 3, HIT)], (2, 4), True, returns=SHIP_SYMBOL, points=1)
drawing.example(SMALL_FLEET, [(2, 3, HIT)], (2, 4), False, returns=WATER_SYMBOL, points=1)


def draws(call: Call, fleet: Fleet, shots: list[Shot], cell: Cell, reveal: bool) -> None:
    ship = owner(fleet, cell)
    if cell in fired_at(shots):
        call.returns(HIT_SYMBOL if ship else MISS_SYMBOL)
    else:
        call.returns(SHIP_SYMBOL if ship and reveal else WATER_SYMBOL)
    call.changes_nothing()


@drawing.rule(points=2, cases=partial(cases.symbols, fired=BOTH, ship=(True,), reveal=(True,)))
def hit_over_ship(call: Call, *args: Any) -> None:
    """A revealed ship is O, but * where it has been hit, sunk or not."""
    draws(call, *args)


@drawing.rule(points=2, cases=partial(cases.symbols, fired=BOTH, ship=(True,), reveal=(False,)))
def hidden_ships(call: Call, *args: Any) -> None:
    """A hidden ship is ~ like water, but * where it has been hit."""
    draws(call, *args)


@drawing.rule(points=2, cases=partial(cases.symbols, fired=BOTH, ship=(False,), reveal=BOTH))
def miss_over_water(call: Call, *args: Any) -> None:
    """Water is ~, but X where it has been fired at."""
    draws(call, *args)


@drawing.rule(points=1, cases=cases.whole_boards, drawn=large.symbol)
def any_cell(call: Call, *args: Any) -> None:
    """Every cell of any board is drawn right."""
    draws(call, *args)


# Parts VI to VIII


def shooter(title: str, function: str) -> Part:
    part = Part(title, f"{function}(shots, rng)", seconds=2)
    for last in ((1, 1), (2, 4), (10, 10)):
        part.example(cases.all_but(last), Seeded(1), returns=last, points=1)

    @part.series(points=4)
    def legal_shots(student: Student) -> None:
        """In 100 games, every shot is on the board and new."""
        referee.mean_shots(student)

    return part


def wins_within(student: Student, most: int) -> None:
    mean = referee.mean_shots(student)
    student.require(mean <= most, f"It took {mean:.2f} shots a game; the most allowed is {most}.")


at_random = shooter("Firing at Random", "random_shot")
hunting = shooter("Hunting", "hunt_shot")
density = shooter("Density", "density_shot")


@at_random.series(points=3)
def follows_rng(student: Student) -> None:
    """The shot follows from rng, and can be any cell not yet fired at."""
    for shots in ([], played(cases.WHOLE, [(1, 1), (5, 5), (10, 10), (1, 2)])):
        fired, chosen = fired_at(shots), []
        # A fair shooter misses some cell in this many draws less than once in a million.
        for seed in range(2000):
            referee.is_legal(call := student.call(shots, Seeded(seed)), fired)
            chosen.append(call.result)
        for seed, cell in enumerate(chosen[:20]):
            same = student.call(shots, Seeded(seed)).result == cell
            student.require(same, f"random.Random({seed}) gave two different cells. Use only rng.")
        never = sorted(ON_BOARD - fired - set(chosen))
        student.require(not never, f"With shots = {shots}, 2000 seeds never chose {never[:3]}.")


@hunting.series(points=8)
def hunts_well(student: Student) -> None:
    """The 100 games take at most 72 shots on average."""
    wins_within(student, 72)


@density.series(points=8)
def counts_well(student: Student) -> None:
    """The 100 games take at most 55 shots on average."""
    wins_within(student, 55)
