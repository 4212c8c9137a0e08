"""Questions that take more than reading a page or a file: HTTP from code, a browser, or a library."""

import contextlib
import itertools
import json
import re
import sqlite3
from random import Random
from typing import Any

from harness.practice import interactive
from harness.practice import write_documents as write
from harness.practice.catalog import Problem, question

_Board = dict[tuple[int, int], str]
"""The letter of the piece on each occupied square, by row and column. White's are capitals."""
_QUEEN_SQUARE = (3, 3)


@question(level=3)
def boat_lengths(rng: Random) -> Problem:
    return Problem(
        "According to the Varrow boat register, how many metres long are the boats of Isker in all? "
        "Answer in digits only.",
        sum(metres for _, island, metres in interactive.BOATS if island == "Isker"),
    )


@question(level=3)
def herring_landed(rng: Random) -> Problem:
    return Problem(
        "According to the Varrow fish landings API, how many kilograms of herring were landed in 2021? "
        "Answer in digits only.",
        sum(kg for species, kg in interactive.LANDINGS if species == "herring"),
    )


@question(level=3)
def highest_tide(rng: Random) -> Problem:
    return Problem(
        "According to the Varrow tide tables, how many centimetres is the highest tide at Gannsay? "
        "Answer in digits only.",
        interactive.TIDES_CM["Gannsay"],
    )


@question(level=3)
def most_puffins(rng: Random) -> Problem:
    return Problem(
        "On which island did the Varrow puffin survey count the most pairs? Answer with its name only.",
        max(interactive.PUFFINS, key=lambda name: interactive.PUFFINS[name]),
    )


@question(level=3, file="xlsx")
def unsaved_formula(rng: Random) -> Problem:
    sales = [(rng.choice(["rope", "tar", "nets"]), rng.randint(5, 95)) for _ in range(40)]
    formula = '=SUMIF(A2:A41,"tar",B2:B41)*2-COUNTIF(B2:B41,">50")'
    tar_total = sum(amount for item, amount in sales if item == "tar")
    large_sales = [amount for _, amount in sales if amount > 50]

    def add_formula(_book: Any, sheet: Any) -> None:
        sheet.write_formula("D1", formula, value="")

    return Problem(
        "Which number does cell D1 of the attached spreadsheet show in Excel? Answer in digits only.",
        2 * tar_total - len(large_sales),
        lambda: write.xlsx({"Sales": [("Item", "Crowns"), *sales]}, add_formula),
    )


@question(level=3, file="jsonl")
def port_tonnage(rng: Random) -> Problem:
    calls = [(rng.choice(["Ask", "Bren"]), rng.randint(2, 60)) for _ in range(300)]
    return Problem(
        "In the attached records, how many tons were unloaded at the port Ask in all? Answer in digits only.",
        sum(tons for port, tons in calls if port == "Ask"),
        lambda: write.lines(json.dumps({"port": port, "tons": tons}) for port, tons in calls),
    )


@question(level=3, file="sqlite")
def overdue_books(rng: Random) -> Problem:
    loans = [(number, rng.randint(1, 40), rng.random() < 0.5) for number in range(200)]

    def database() -> bytes:
        with contextlib.closing(sqlite3.connect(":memory:", isolation_level=None)) as library:
            library.execute("CREATE TABLE loans (id INTEGER, days_out INTEGER, returned INTEGER)")
            library.executemany("INSERT INTO loans VALUES (?, ?, ?)", loans)
            return library.serialize()

    return Problem(
        "In the attached database, how many loans have been out for more than 21 days and are not returned? "
        "Answer with a whole number.",
        sum(days > 21 and not returned for _, days, returned in loans),
        database,
    )


def _count_queen_moves(board: _Board) -> int:
    directions = set(itertools.product((-1, 0, 1), repeat=2)) - {(0, 0)}
    moves = 0
    for down, across in directions:
        row, column = _QUEEN_SQUARE
        while True:
            row += down
            column += across
            is_on_board = 0 <= row < 8 and 0 <= column < 8
            piece = board.get((row, column))
            if not is_on_board or piece == "K":
                break
            moves += 1
            if piece:  # she takes it, and can go no further
                break
    return moves


def _as_fen(board: _Board) -> str:
    """Write a board in FEN, where a digit counts empty squares and a slash ends a row."""
    rows = []
    for row in range(8):
        rows.append("".join(board.get((row, column), ".") for column in range(8)))
    return re.sub(r"\.+", lambda empty: str(len(empty[0])), "/".join(rows))


@question(level=3)
def queen_moves(rng: Random) -> Problem:
    squares = itertools.product(range(1, 6), range(8))
    free_squares = [square for square in squares if square != _QUEEN_SQUARE]
    board = dict.fromkeys(rng.sample(free_squares, 12), "p")
    board |= {_QUEEN_SQUARE: "Q", (7, 0): "K", (0, 7): "k"}
    return Problem(
        f"In the chess position {_as_fen(board)} w - - 0 1, how many legal moves does the white queen have? "
        "Answer with a whole number.",
        _count_queen_moves(board),
    )
