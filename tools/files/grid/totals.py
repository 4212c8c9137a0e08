"""Find the rows of a table that are totals. A row is one if it adds up, and its label only lends weight."""

import datetime
import math
import re
import statistics
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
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
_ONLY_AVERAGE = re.compile(r"\W*(?:average|avg|mean)\W*", re.IGNORECASE)  # Average:
_NUMBER_TYPES = (int, float)

_LABEL_COLUMNS = 3
_AMOUNT_COLUMNS = 12
_MOST_ROWS_TRIED = 500  # in a longer table, only its ends and the rows that are named like totals are tried
_MOST_ROWS_OF_AN_ACCOUNT = 50  # whose subtotals and result may have no word for total
_SECTIONS_TRIED = 6  # how many sections back a total may reach
_ROUNDING_SHARE = 0.005  # the most by which rounded parts may miss their total
_SAME_SHARE = 0.05
_FLOAT_ERROR = 1e-12
_LARGEST_AMOUNT = 1e100
_DIGITS_BEYOND_CHANCE = 2.3  # 1 in 200; in 1, 2, 3 or 25, 50, 75 the sum is chance
_DIGITS_WITH_LABEL = 1.5
_MANY_PARTS = 4  # an ordinary row is seldom as large as so many others together
_NEIGHBOURS = 3  # rows on each side that show in what steps a column counts
_MOST_SUMMARY_ROWS = 4


@dataclass
class Totals:
    """What was found, as indexes of rows."""

    rows: set[int] = field(default_factory=set)
    unconfirmed: set[int] = field(default_factory=set)
    """The rows that are called a total, and do not add up."""
    averages: set[int] = field(default_factory=set)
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
    rows = [row for row in tried if row in named or row in (0, last) or not _is_dated(label_columns, row)]
    below_parts, above_parts = search.both_ways(rows, known=set())
    totals.rows = {*below_parts, *above_parts}
    lacks_grand_total = last < _MOST_ROWS_OF_AN_ACCOUNT and totals.rows.isdisjoint({0, last})
    if lacks_grand_total or (last <= _MOST_ROWS_TRIED and called - totals.rows):
        totals.rows |= _nested_totals(search, rows, totals.rows)
    totals.averages = _averages(label_columns, amounts, totals.rows | called) - totals.rows
    # In `Sales 900, Costs (200), Profit 700` the first row is also a sum, if the brackets mean nothing.
    totals.evidence = 2 * sum(below_parts.values()) + sum(above_parts.values())
    totals.unconfirmed = called - totals.rows - totals.averages
    if last in named - totals.rows and _is_largest(amounts, last):
        totals.unconfirmed.add(last)
    return totals


def _nested_totals(search: "_Search", rows: list[int], found: set[int]) -> set[int]:
    """Return the subtotals that could be chance, and the grand total that adds up only without them."""
    grand_totals = {rows[0], rows[-1], *search.called} - found
    below_parts, above_parts = replace(search, trusts_chance=True).both_ways(rows, known=set())
    subtotals = {*below_parts, *above_parts} - search.called - {rows[-1]}
    if subtotals <= found:
        return set()
    below_parts, above_parts = search.both_ways(rows, known=subtotals)
    confirmed = grand_totals & {*below_parts, *above_parts}
    return subtotals | confirmed if confirmed else set()


def _averages(labels: list[Sequence[Any]], amounts: list[Sequence[Any]], totals: set[int]) -> set[int]:
    """Return the rows at the end that are called an average, and are one. `Average` is also a rating."""
    if not labels or not amounts:
        return set()
    found = set()
    for row in range(len(labels[0]))[::-1][:_MOST_SUMMARY_ROWS]:
        if any(_ONLY_AVERAGE.fullmatch(str(column[row])) for column in labels):
            if any(_is_average(column, row, totals) for column in amounts):
                found.add(row)
        elif row not in totals:
            break
    return found


def _is_average(column: Sequence[Any], row: int, totals: set[int]) -> bool:
    parts = [cell for index, cell in enumerate(column[:row]) if index not in totals and _is_number(cell)]
    if len(parts) < 2 or not _is_number(column[row]):
        return False
    difference = abs(statistics.fmean(parts) - column[row])
    return bool(difference <= _last_digit(column[row]) / 2 + _FLOAT_ERROR * abs(column[row]))


def _is_dated(labels: list[Sequence[Any]], row: int) -> bool:
    """Return whether a row is an event, such as a payment that settles the rows before it."""
    return any(isinstance(column[row], datetime.date) for column in labels)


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
    trusts_chance: bool = False
    """Whether a row that adds up in most columns is a total, however small its numbers are."""

    def both_ways(self, rows: list[int], known: set[int]) -> tuple[dict[int, int], dict[int, int]]:
        """Return the totals that stand below their parts, and those that stand above them."""
        below_parts = self._run(rows, known)
        return below_parts, self._run(rows[::-1], known | set(below_parts))

    def _run(self, rows: list[int], known: set[int]) -> dict[int, int]:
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
        most_parts = 0
        agreeing = {}
        for index, (column, now, before) in enumerate(zip(self.amounts, sums, earlier, strict=True)):
            total = column[row]
            part_count = now.count - before.count
            if part_count < fewest_parts or not _is_number(total):
                continue
            compared_count += 1
            most_parts = max(most_parts, part_count)
            difference = abs(now.amount - before.amount - total)
            if difference <= _FLOAT_ERROR * (abs(now.amount) + abs(total) + 1):
                agreeing[index] = True
            elif row in self.named and difference <= _rounding(total, part_count):
                agreeing[index] = False
        if not agreeing or row in self.called or row in self.unlabelled:
            return agreeing
        is_total = self._is_beyond_chance(row, list(agreeing), compared_count, most_parts, is_end)
        return agreeing if is_total else {}

    def _is_beyond_chance(
        self, row: int, agreeing: list[int], compared_count: int, part_count: int, is_end: bool
    ) -> bool:
        """Return whether it means something that a row adds up in these of the compared columns."""
        most_agree = len(agreeing) >= compared_count / 2
        if most_agree and (row in self.named or self.trusts_chance):
            return True
        digits = _independent_digits([self.amounts[index] for index in agreeing], row)
        if row in self.named:
            return digits >= _DIGITS_WITH_LABEL
        digits += math.log10(min(part_count, _MANY_PARTS) - 1)
        chances = math.comb(compared_count, len(agreeing))  # any other columns might have agreed
        if not is_end:  # and so might any row in between
            chances *= len(self.amounts[0])
        return most_agree and digits >= _DIGITS_BEYOND_CHANCE + math.log10(chances)


def _independent_digits(columns: list[Sequence[Any]], row: int) -> float:
    """Return how many digits of a row add up. A count and its percentage always agree, so only one counts."""
    neighbour = row - 1 if row else 1
    digits_by_share: dict[float, float] = {}
    for column in columns:
        total = column[row]
        share = column[neighbour] / total if total and _is_number(column[neighbour]) else 0
        share = next(
            (seen for seen in digits_by_share if math.isclose(seen, share, rel_tol=_SAME_SHARE)), share
        )
        digits = math.log10(_step_count(column, row))
        digits_by_share[share] = min(digits, digits_by_share.get(share, digits))
    return sum(digits_by_share.values())


def _step_count(column: Sequence[Any], row: int) -> int:
    """Return a number in the steps that its column counts in. Among 250 and 500, 750 is only 3."""
    if column.count(column[row]) > 1:  # as in 45.99, 12.50, -12.50, 45.99
        return 1
    nearby = column[max(row - _NEIGHBOURS, 0) : row + _NEIGHBOURS + 1]
    decimals = [_decimal(cell) for cell in nearby if _is_number(cell)]
    places = -min(int(number.as_tuple().exponent) for number in decimals)
    step = math.gcd(*(int(number.scaleb(places)) for number in decimals))
    total = abs(int(_decimal(column[row]).scaleb(places)))
    return total // step if total else 1


def _rounding(total: float, part_count: int) -> float:
    """Return by how much the sum of rounded parts may differ from their rounded total."""
    return min(_last_digit(total) * (part_count + 1) / 2, abs(total) * _ROUNDING_SHARE)


def _last_digit(number: float) -> float:
    """Return 0.01 for 1.25, and 1 for a whole number."""
    return 10.0 ** min(int(_decimal(number).as_tuple().exponent), 0)


def _decimal(number: float) -> Decimal:
    """Return a number without the zeros at its end."""
    return Decimal(f"{number:.12g}").normalize()
