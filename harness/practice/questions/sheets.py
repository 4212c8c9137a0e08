"""Questions about CSV files and spreadsheets."""

import itertools
from random import Random
from typing import Any

from harness.practice import write_documents as write
from harness.practice.catalog import Problem, distinct_numbers, question

DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"]

_Cell = tuple[int, int]


@question(level=1, file="csv")
def egg_total(rng: Random) -> Problem:
    eggs = {day: rng.randint(20, 90) for day in DAYS}
    return Problem(
        "What is the sum of the eggs column in the attached CSV file? Answer in digits only.",
        sum(eggs.values()),
        lambda: write.delimited([("day", "eggs"), *eggs.items()]),
    )


@question(level=1, file="xlsx")
def busiest_day(rng: Random) -> Problem:
    visitors = distinct_numbers(rng, DAYS, 100, 900)
    return Problem(
        "On which day did the museum in the attached spreadsheet have the most visitors? "
        "Answer with the day's full name only.",
        max(visitors, key=lambda name: visitors[name]),
        lambda: write.xlsx({"Visitors": [("Day", "Visitors"), *visitors.items()]}),
    )


@question(level=2, file="csv")
def cafe_receipts(rng: Random) -> Problem:
    shops = ["Café Möwe", "Café Süd", "Bäckerei"]
    receipts = [(rng.choice(shops), rng.randint(900, 250_000)) for _ in range(40)]
    german = str.maketrans(",.", ".,")
    rows = [(shop, f"{cents / 100:,.2f}".translate(german)) for shop, cents in receipts]
    total_cents = sum(cents for shop, cents in receipts if shop == "Café Süd")
    return Problem(
        "The attached export comes from a German accounts program. What is the total amount for Café Süd? "
        "Answer with a decimal point and exactly two decimals, with no thousands separator or currency.",
        f"{total_cents / 100:.2f}",
        lambda: write.delimited([("Belege März",), (), ("Filiale", "Betrag (€)"), *rows], ";", "cp1252"),
    )


@question(level=2, file="xlsx")
def green_invoices(rng: Random) -> Problem:
    green = "#00B050"
    yellow = "#FFFF00"
    red = "#FF0000"
    invoices = [(rng.randint(40, 900), rng.choice([green, yellow, red])) for _ in range(24)]

    def paint(book: Any, sheet: Any) -> None:
        for row, (amount, colour) in enumerate(invoices, 1):
            sheet.write(row, 0, f"INV-{row:03}")
            sheet.write(row, 1, amount, book.add_format({"bg_color": colour}))

    return Problem(
        "In the attached spreadsheet, the amounts of paid invoices are filled green. What is the total of "
        "the paid invoices? Answer in digits only.",
        sum(amount for amount, colour in invoices if colour == green),
        lambda: write.xlsx({"Invoices": [("Invoice", "Amount")]}, paint),
    )


@question(level=2, file="xlsx")
def freight_by_code(rng: Random) -> Problem:
    codes = {"Namibia": "NA", "Nepal": "NP", "Niger": "NE", "Norway": "NO"}
    countries = rng.choices(list(codes), k=30)
    parcels = [(codes[country], rng.randint(500, 9000) / 100) for country in countries]
    total = sum(charge for code, charge in parcels if code == "NA")
    sheets: dict[str, write.Rows] = {
        "Freight": [(), (), ("To", "Charge"), *parcels],
        "Codes": [("Country", "Code"), *codes.items()],
    }

    def lay_out(book: Any, sheet: Any) -> None:
        sheet.merge_range("A1:B1", "Freight charges, first quarter", book.add_format({"bold": True}))
        sheet.set_column("B:B", 16, book.add_format({"num_format": "#,##0.00 [$€-1]"}))

    return Problem(
        "According to the attached workbook, what was charged in all for freight to Namibia? "
        "Answer with exactly two decimals, with no thousands separator or currency.",
        f"{total:.2f}",
        lambda: write.xlsx(sheets, lay_out),
    )


@question(level=2, file="ods")
def seed_shortage(rng: Random) -> Problem:
    seeds = ["barley", "clover", "flax", "lupin", "millet", "oats", "rye", "vetch"]
    stock = {seed: rng.randint(10, 90) for seed in rng.sample(seeds, len(seeds))}
    needed = {seed: rng.randint(10, 80) for seed in rng.sample(seeds, len(seeds))}
    sheets = {"Stock": [("Seed", "kg"), *stock.items()], "Needed": [("Seed", "kg"), *needed.items()]}
    return Problem(
        "In the attached workbook, of which seeds is more needed than is in stock? List them in "
        "alphabetical order, separated by a comma and a space.",
        ", ".join(seed for seed in seeds if needed[seed] > stock[seed]),
        lambda: write.ods(sheets),
    )


def _ponds(water: set[_Cell]) -> list[set[_Cell]]:
    """Group cells that share an edge. In reading order, each joins the ponds above it and to its left."""
    ponds: list[set[_Cell]] = []
    for row, column in sorted(water):
        neighbours = {(row - 1, column), (row, column - 1)}
        touching = [pond for pond in ponds if pond & neighbours]
        ponds = [pond for pond in ponds if pond not in touching]
        ponds.append({(row, column)}.union(*touching))
    return ponds


@question(level=3, file="xlsx")
def largest_pond(rng: Random) -> Problem:
    cells = list(itertools.product(range(14), range(14)))
    water = {cell for cell in cells if rng.random() < 0.42}

    def paint(book: Any, sheet: Any) -> None:
        blue = book.add_format({"bg_color": "#0070C0"})
        sand = book.add_format({"bg_color": "#FFE699"})
        for row, column in cells:
            fill = blue if (row, column) in water else sand
            sheet.write_blank(row, column, None, fill)

    return Problem(
        "The attached spreadsheet is a map in which blue cells are water. Blue cells that share an edge "
        "belong to the same pond. How many cells does the largest pond have? Answer with a whole number.",
        max(len(pond) for pond in _ponds(water)),
        lambda: write.xlsx({"Map": []}, paint),
    )
