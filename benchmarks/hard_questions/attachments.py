"""Builds the questions' files. Each function returns a file's content, and the answer that it holds."""

import sqlite3
from collections import Counter

import networkx
import openpyxl
from PIL import Image

from benchmarks.hard_questions.facts import TOWNS, rng
from harness.practice import write_documents as write
from harness.practice.write_media import png

_LOAN_DAYS = 28
_STOP_CODONS = ("TAA", "TAG", "TGA")
_FASTA_LINE_CHARS = 60
_MAZE_ROOMS = 15  # along one side
_PIXELS_PER_SQUARE = 12


def workbook() -> tuple[bytes, int]:
    """A workbook whose formulas have no saved values, and what Excel would show in E1."""
    prices = {wood: rng.randint(3, 40) for wood in TOWNS}
    orders = [(rng.choice(TOWNS), rng.randint(1, 30)) for _ in range(60)]

    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["Wood", "Count", "Cost", None, '=SUMIF(B2:B61,">=10",C2:C61)-MAX(C2:C61)'])
    for row, (wood, count) in enumerate(orders, 2):
        sheet.append([wood, count, f"=B{row}*VLOOKUP(A{row},Prices!A:B,2,FALSE)-IF(B{row}>20,15,0)"])
    price_list = book.create_sheet("Prices")
    for wood, price in prices.items():
        price_list.append([wood, price])

    costs = []
    total_of_large_orders = 0
    for wood, count in orders:
        discount = 15 if count > 20 else 0
        cost = count * prices[wood] - discount
        costs.append(cost)
        if count >= 10:
            total_of_large_orders += cost
    return write.saved_bytes(book.save), total_of_large_orders - max(costs)


def database() -> tuple[bytes, str]:
    """A library's database, and the member who is not deleted and has the most overdue days."""
    members = [(member_id, name, rng.random() < 0.3) for member_id, name in enumerate(TOWNS)]
    loans = [(rng.randrange(len(TOWNS)), rng.randint(1, 60)) for _ in range(500)]

    library = sqlite3.connect(":memory:", isolation_level=None)
    library.executescript("CREATE TABLE members (id, name, deleted); CREATE TABLE loans (member, days)")
    library.executemany("INSERT INTO members VALUES (?, ?, ?)", members)
    library.executemany("INSERT INTO loans VALUES (?, ?)", loans)

    overdue_days: Counter[str] = Counter()
    for member_id, days in loans:
        _, name, deleted = members[member_id]
        if days > _LOAN_DAYS and not deleted:
            overdue_days[name] += days - _LOAN_DAYS
    [(latest_member, _)] = overdue_days.most_common(1)
    return library.serialize(), latest_member


def genome() -> tuple[bytes, int]:
    """A FASTA file, and the length of the longest protein on either strand."""
    strand = "".join(rng.choices("ACGT", k=9000))
    other_strand = strand[::-1].translate(str.maketrans("ACGT", "TGCA"))
    lines = [strand[start : start + _FASTA_LINE_CHARS] for start in range(0, len(strand), _FASTA_LINE_CHARS)]
    return write.lines([">sample", *lines]), max(_longest_protein(strand), _longest_protein(other_strand))


def _longest_protein(strand: str) -> int:
    longest = 0
    for start in range(len(strand)):
        if not strand.startswith("ATG", start):
            continue
        for end in range(start, len(strand), 3):
            if strand.startswith(_STOP_CODONS, end):
                longest = max(longest, (end - start) // 3)
                break
    return longest


def maze() -> tuple[bytes, int]:
    """A picture of a maze, and the moves from its green corner to its red one."""
    grid = networkx.grid_2d_graph(_MAZE_ROOMS, _MAZE_ROOMS)
    networkx.set_edge_attributes(grid, {edge: rng.random() for edge in grid.edges}, "weight")
    passages = networkx.minimum_spanning_tree(grid)

    # The room (x, y) is the square (2x + 1, 2y + 1). Between two rooms lies a wall or a passage.
    side = 2 * _MAZE_ROOMS + 1
    image = Image.new("RGB", (side, side))
    for (x1, y1), (x2, y2) in passages.edges:
        for square in ((2 * x1 + 1, 2 * y1 + 1), (x1 + x2 + 1, y1 + y2 + 1), (2 * x2 + 1, 2 * y2 + 1)):
            image.putpixel(square, (255, 255, 255))
    image.putpixel((1, 1), (0, 200, 0))
    image.putpixel((side - 2, side - 2), (220, 0, 0))
    pixels = side * _PIXELS_PER_SQUARE
    image = image.resize((pixels, pixels), Image.Resampling.NEAREST)

    last_room = (_MAZE_ROOMS - 1, _MAZE_ROOMS - 1)
    return png(image), 2 * networkx.shortest_path_length(passages, (0, 0), last_room)
