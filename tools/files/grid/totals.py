"""Find the rows of a table that are totals. A row is one if it adds up, and its label only lends weight."""

import math
import re
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

_TOTAL_WORDS = (
    *("total", "totals", "subtotal", "sum", "totale", "totalt", "totaal", "suma", "summe", "zwischensumme"),
    *(
        "gesamt",
        "insgesamt",
        "razem",
        "celkem",
        "toplam",
        "yhteensä",
        "итого",
        "всего",
        "合計",
        "合计",
        "小計",
    ),
    *("小计", "総計", "总计", "합계"),
)
_WEAK_WORDS = ("all", "overall")  # these are often ordinary labels
_ONLY_TOTAL = re.compile(rf"\W*(?:grand |sub[- ]|sous-)?(?:{'|'.join(_TOTAL_WORDS)})\W*")  # grand total:
_WITH_TOTAL = re.compile(rf"\b(?:{'|'.join(_TOTAL_WORDS + _WEAK_WORDS)})\b")  # total sales, or total ltd
_NUMBER_TYPES = (int, float)

_LABEL_COLUMNS = 3
_AMOUNT_COLUMNS = 12
_MOST_ROWS_TRIED = 500  # in a longer table, only its ends and the rows that are named like totals are tried
_SECTIONS_TRIED = 6  # how many sections back a total may reach
_ROUNDING_SHARE = 0.005  # the most by which rounded parts may miss their total
_SAME_SHARE = 0.05
_FLOAT_ERROR = 1e-12
_LARGEST_AMOUNT = 1e100
_DIGITS_BEYOND_CHANCE = 3  # in 1, 2, 3 or 10, 20, 30 the sum is chance


@dataclass
class Totals:
    """What was found, as indexes of rows."""

    rows: set[int] = field(default_factory=set)
    unconfirmed: set[int] = field(default_factory=set)
    """The rows that are called a total, and do not add up."""
    evidence: int = 0
    """Grows with each cell that adds up exactly. It tells which reading of the numbers is right."""
    is_complete: bool = True


def find_totals(columns: Sequence[Sequence[Any]], footer: set[int]) -> Totals:
    """Return the totals among a table's typed columns. One may stand below its parts, or above them.

    A row with numbers in the `footer`, which the file sets apart, counts as if it were labelled `Total`.
    """
    if not columns or len(columns[0]) < 2:
        return Totals()
    last = len(columns[0]) - 1
    amounts = [column for column in columns if _holds_amounts(column)][:_AMOUNT_COLUMNS]
    label_columns = [column for column in columns if not _holds_amounts(column)][:_LABEL_COLUMNS]
    labels = _labels_like_totals(label_columns)
    called = {row for row, label in labels if _ONLY_TOTAL.fullmatch(label)}
    called |= {row for row in footer if any(_is_number(column[row]) for column in amounts)}
    named = {row for row, _ in labels} | called
    totals = Totals(is_complete=len(named) <= _MOST_ROWS_TRIED)

    tried: Iterable[int] = range(last + 1)
    if last > _MOST_ROWS_TRIED:
        tried = sorted({0, last, *sorted(named)[:_MOST_ROWS_TRIED]})
    unlabelled = {
        row for row in tried if label_columns and all(cells[row] is None for cells in label_columns)
    }
    search = _Search(amounts, called, named, unlabelled & {last})
    below_parts = search.run(list(tried), known=set())
    above_parts = search.run(list(tried)[::-1], known=set(below_parts))
    totals.rows = {*below_parts, *above_parts}
    # In `Sales 900, Costs (200), Profit 700` the first row is also a sum, if the brackets mean nothing.
    totals.evidence = 2 * sum(below_parts.values()) + sum(above_parts.values())
    totals.unconfirmed = called - totals.rows
    if last in named - totals.rows and _is_largest(amounts, last):
        totals.unconfirmed.add(last)
    return totals


def _is_number(value: Any) -> bool:
    return type(value) in _NUMBER_TYPES and abs(value) < _LARGEST_AMOUNT


def _holds_amounts(column: Sequence[Any]) -> bool:
    """Return whether a column has numbers, and no `Total` among them as a column of years may."""
    sample = [*column[:_MOST_ROWS_TRIED], column[-1]]
    texts = {cell.lower() for cell in sample if isinstance(cell, str)}
    return sum(map(_is_number, sample)) > len(texts) and not any(map(_WITH_TOTAL.search, texts))


def _labels_like_totals(label_columns: list[Sequence[Any]]) -> list[tuple[int, str]]:
    """Return each label that has a word for total, in lower case, with its row."""
    found = []
    for column in label_columns:
        texts = [cell for cell in set(column) if isinstance(cell, str)]
        all_text = " ".join(texts).lower()
        if not any(word in all_text for word in _TOTAL_WORDS + _WEAK_WORDS):  # far quicker than the pattern
            continue
        labels = {text for text in texts if _WITH_TOTAL.search(text.lower())}
        found += [(row, cell.lower()) for row, cell in enumerate(column) if cell in labels]
    return found


def _is_largest(amounts: list[Sequence[Any]], row: int) -> bool:
    """Return whether a row is as large as a total would be, in some column."""
    for column in amounts:
        others = [cell for cell in column[:row] if _is_number(cell)]
        if len(others) > 1 and _is_number(column[row]) and column[row] > max(others):
            return True
    return False


@dataclass
class _Sum:
    """The running sum of one column, and how many of its numbers were not 0."""

    amount: float = 0
    count: int = 0


@dataclass
class _Search:
    """Goes through the rows in one direction, and compares each with the sums of those before it."""

    amounts: list[Sequence[Any]]
    called: set[int]
    """The rows whose whole label is a word for total."""
    named: set[int]
    """The rows that have such a word in their label."""
    unlabelled: set[int]

    def run(self, rows: list[int], known: set[int]) -> dict[int, int]:
        """Return each total among the rows with the number of its cells that add up exactly."""
        found: dict[int, int] = {}
        sums = [_Sum() for _ in self.amounts]
        start = sums
        section_starts: deque[list[_Sum]] = deque(maxlen=_SECTIONS_TRIED)
        previous = rows[0]
        for row in rows:
            sums = self._plus(sums, slice(min(previous, row) + 1, max(previous, row)))
            previous = row
            if row not in known:
                starts = [start, *section_starts]
                is_end = row == rows[-1]
                for earlier in starts:
                    if agreeing := self._agreeing(row, sums, earlier, is_end):
                        found[row] = max(found.get(row, 0), sum(agreeing.values()))
            is_heading = not any(_is_number(column[row]) for column in self.amounts)
            if row in found or row in known or row in self.called or is_heading:
                section_starts.append(sums)
            else:
                sums = self._plus(sums, slice(row, row + 1))
        return found

    def _plus(self, sums: list[_Sum], rows: slice) -> list[_Sum]:
        if rows.start >= rows.stop:
            return sums
        added = []
        for running, column in zip(sums, self.amounts, strict=True):
            numbers = [cell for cell in column[rows] if type(cell) in _NUMBER_TYPES and cell]
            try:
                amount = running.amount + math.fsum(numbers)
            except (OverflowError, ValueError):
                amount = math.nan
            added.append(_Sum(amount, running.count + len(numbers)))
        return added

    def _agreeing(self, row: int, sums: list[_Sum], earlier: list[_Sum], is_end: bool) -> dict[int, bool]:
        """Return the columns in which a row is the sum of the rows since `earlier`, unless that is chance.

        Each comes with whether the sum is exact.
        """
        fewest_parts = 1 if row in self.called else 2
        compared_count = 0
        agreeing = {}
        for index, (column, now, before) in enumerate(zip(self.amounts, sums, earlier, strict=True)):
            total = column[row]
            part_count = now.count - before.count
            if part_count < fewest_parts or not _is_number(total):
                continue
            compared_count += 1
            difference = abs(now.amount - before.amount - total)
            if difference <= _FLOAT_ERROR * (abs(now.amount) + abs(total) + 1):
                agreeing[index] = True
            elif row in self.named and difference <= _rounding(total, part_count):
                agreeing[index] = False
        if not agreeing or row in self.named or row in self.unlabelled:
            return agreeing

        digits_needed = float(_DIGITS_BEYOND_CHANCE)
        if not is_end:  # every row in between has the same chance
            digits_needed += math.log10(len(self.amounts[0]))
        digits = _independent_digits([self.amounts[index] for index in agreeing], row)
        if digits >= digits_needed and len(agreeing) >= compared_count / 2:
            return agreeing
        return {}


def _independent_digits(columns: list[Sequence[Any]], row: int) -> int:
    """Return how many digits of a row add up. A count and its percentage always agree, so only one counts."""
    neighbour = row - 1 if row else 1
    digits_by_share: dict[float, int] = {}
    for column in columns:
        total = column[row]
        share = column[neighbour] / total if total and _is_number(column[neighbour]) else 0
        share = next(
            (seen for seen in digits_by_share if math.isclose(seen, share, rel_tol=_SAME_SHARE)), share
        )
        digits = len(_decimal(total).as_tuple().digits)
        digits_by_share[share] = min(digits, digits_by_share.get(share, digits))
    return sum(digits_by_share.values())


def _rounding(total: float, part_count: int) -> float:
    """Return by how much the sum of rounded parts may differ from their rounded total."""
    last_digit = 10.0 ** min(int(_decimal(total).as_tuple().exponent), 0)
    return min(last_digit * (part_count + 1) / 2, abs(total) * _ROUNDING_SHARE)


def _decimal(number: float) -> Decimal:
    """Return a number without the zeros at its end."""
    return Decimal(f"{number:.12g}").normalize()
