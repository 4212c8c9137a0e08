"""Build small PDFs for the tests, and read them without the sandbox."""

import io
from pathlib import Path

from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import SimpleDocTemplate

from tools.files import worker

STOCK = [
    ["Item", "Count", "Price"],
    ["Green tea", "0", "146,982.50"],
    ["Figs", "", "7.25"],
    ["Oats", "12", "3"],
]
STOCK_LINES = [f"|{'|'.join(row)}|" for row in STOCK]
GRID = [("GRID", (0, 0), (-1, -1), 0.5, "black")]


def drawn(*pages):
    canvas = Canvas(saved := io.BytesIO())
    for draw in pages:
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return saved.getvalue()


def flowed(*parts):
    SimpleDocTemplate(saved := io.BytesIO()).build(list(parts))
    return saved.getvalue()


def stock_by_column(canvas):
    for column in range(3):
        for index, row in enumerate(STOCK):
            draw = canvas.drawRightString if column else canvas.drawString
            draw(72 + 130 * column, 500 - 18 * index, row[column])


def text_in_process(pdf):
    """Return what `read` gives after the first page's heading."""
    Path("a.pdf").write_bytes(pdf)
    (text,) = worker.text("a.pdf", 60, None, None)
    return text.split("\n", 2)[2]


def tables_in_process(pdf):
    Path("a.pdf").write_bytes(pdf)
    return worker.tables("a.pdf", 60, None, None)
