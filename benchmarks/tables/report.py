"""Print each reader's scores, and what it got wrong."""

from collections import Counter
from statistics import mean

from benchmarks.tables.corpus import Entry
from benchmarks.tables.scores import FAULTS, Score

_FORMATS = {"sheet": "sheets", "docx": "DOCX", "html": "HTML", "csv": "CSV", "article": "PDF", "pdf": "PDF"}
_EXAMPLE_CHARS = 260


def print_scores(scores: dict[str, dict[Entry, Score]]) -> None:
    """Print a row for each format and reader. Headers and cells are means over files."""
    print("Wrong numbers are unmarked + marked. A clean file has no unmarked one.")
    faults = "".join(f"{kind:>12}" for kind in FAULTS)
    print(f"{'':20}{'files':>6}{'clean':>6}{'headers':>9}{'cells':>8}{'numbers':>9}{faults}")
    for name in dict.fromkeys(_FORMATS.values()):
        for reader, by_file in scores.items():
            _print_row(name, reader, [by_file[entry] for entry in by_file if _FORMATS[entry.kind] == name])
    for reader, by_file in scores.items():
        _print_row("all", reader, list(by_file.values()))


def print_misses(scores: dict[Entry, Score], count: int) -> None:
    """Print, for each file, `count` examples of each kind of miss."""
    for entry, score in scores.items():
        misses = {"other": score.other_misses}
        for fault in score.faults:
            kind = f"{fault.kind}, marked" if fault.is_marked else fault.kind.upper()
            misses.setdefault(kind, []).append(fault.detail)
        if any(misses.values()):
            print(f"\n{entry.name} ({score.number_count} numbers)")
        for kind, details in misses.items():
            step = max(len(details) // count, 1)
            for detail in details[::step][:count]:
                print(f"  {kind} ({len(details)}): {detail[:_EXAMPLE_CHARS]}")


def _print_row(name: str, reader: str, scores: list[Score]) -> None:
    if not scores:
        return
    clean_count = sum(not score.unmarked for score in scores)
    headers = mean(mean(score.headers) for score in scores if score.headers)
    cells = mean(mean(score.cells) for score in scores)
    number_count = sum(score.number_count for score in scores)
    line = f"{name:8}{reader:12}{len(scores):6}{clean_count:6}{headers:9.1%}{cells:8.1%}{number_count:9,}"
    counts: Counter[tuple[str, bool]] = Counter()
    for score in scores:
        counts.update((fault.kind, fault.is_marked) for fault in score.faults)
    for kind in FAULTS:
        line += f"{counts[kind, False]} + {counts[kind, True]}".rjust(12)
    print(line)
