"""Questions that take more than reading a page or a file: HTTP from code, a browser, or a library."""

import contextlib
import itertools
import json
import sqlite3
from random import Random

from harness.practice import services
from harness.practice import write_documents as write
from harness.practice.catalog import Problem, question


@question(level=3)
def boat_lengths(rng: Random) -> Problem:
    return Problem(
        "According to the Varrow boat register, how many metres long are the boats of Isker in all? "
        "Answer in digits only.",
        sum(metres for _, island, metres in services.BOATS if island == "Isker"),
    )


@question(level=3)
def herring_landed(rng: Random) -> Problem:
    return Problem(
        "According to the Varrow fish landings API, how many kilograms of herring were landed in 2021? "
        "Answer in digits only.",
        sum(kg for species, kg in services.LANDINGS if species == "herring"),
    )


@question(level=3)
def highest_tide(rng: Random) -> Problem:
    return Problem(
        "According to the Varrow tide tables, how many centimetres is the highest tide at Gannsay? "
        "Answer in digits only.",
        services.TIDES_CM["Gannsay"],
    )


@question(level=3)
def most_puffins(rng: Random) -> Problem:
    return Problem(
        "On which island did the Varrow puffin survey count the most pairs? Answer with its name only.",
        max(services.PUFFINS, key=services.PUFFINS.__getitem__),
    )


@question(level=3, file="xlsx")
def unsaved_formula(rng: Random) -> Problem:
    sales = [(rng.choice(["rope", "tar", "nets"]), rng.randint(5, 95)) for _ in range(40)]
    formula = '=SUMIF(A2:A41,"tar",B2:B41)*2-COUNTIF(B2:B41,">50")'
    return Problem(
        "Which number does cell D1 of the attached spreadsheet show in Excel? Answer in digits only.",
        2 * sum(amount for item, amount in sales if item == "tar") - sum(amount > 50 for _, amount in sales),
        lambda: write.xlsx(
            {"Sales": [("Item", "Crowns"), *sales]},
            lambda _, sheet: sheet.write_formula("D1", formula, None, ""),
        ),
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


@question(level=3)
def queen_moves(rng: Random) -> Problem:
    free = [(row, column) for row in range(1, 6) for column in range(8) if (row, column) != (3, 3)]
    board = dict.fromkeys(rng.sample(free, 12), "p") | {(3, 3): "Q", (7, 0): "K", (0, 7): "k"}
    moves = 0
    for down, across in set(itertools.product((-1, 0, 1), repeat=2)) - {(0, 0)}:
        row, column = 3 + down, 3 + across
        while 0 <= row < 8 and 0 <= column < 8 and board.get((row, column)) != "K":
            moves += 1
            if (row, column) in board:
                break
            row, column = row + down, column + across
    rows = ("".join(board.get((row, column), "1") for column in range(8)) for row in range(8))
    fen = "/".join(
        "".join(str(len([*run])) if key == "1" else "".join(run) for key, run in itertools.groupby(row))
        for row in rows
    )
    return Problem(
        f"In the chess position {fen} w - - 0 1, how many legal moves does the white queen have? "
        "Answer with a whole number.",
        moves,
    )
