"""Turn each reader's texts into tables of scores."""

from statistics import mean, median
from typing import NamedTuple

from benchmarks.readers.corpus import Entry
from benchmarks.readers.readings import OURS, PEERS, Reading, Readings
from benchmarks.readers.scores import Comparison, Reference, compare, words

_MEASURES = ("words", "order", "cells", "values")
_FEWEST_ITEMS = 5  # with fewer runs, pairs of cells or rows than this, a file has no score for them
_LONG_ARTICLE_WORDS = 1000
_SAMPLE_ITEMS = 6
_ERROR_CHARS = 200


class FileScore(NamedTuple):
    """How well one reader read one file."""

    entry: Entry
    reading: Reading
    measures: dict[str, Comparison]

    @property
    def characters(self) -> int:
        return len(self.reading.text)

    @property
    def lowest_share(self) -> float:
        return min((comparison.share_kept for comparison in self.measures.values()), default=1)


def print_report(
    readings: dict[str, Readings], references: dict[Entry, Reference], worst_count: int | None
) -> None:
    """Score each reader on those of the files that it was given, and print the results."""
    scores = {reader: _scores(readings[reader], references) for reader in readings}
    start_up = {reader: readings[reader].start_up for reader in readings}
    _print_by_kind(scores)
    _print_totals(scores, start_up)
    for peer in PEERS:
        if peer in scores:
            _print_beside_peer(peer, scores, start_up)
    for reader in scores:
        if reader not in PEERS:
            _print_phrases_found(reader, scores[reader])
            _print_article_lengths(reader, scores, references)
    if worst_count:
        _print_worst(scores[OURS], worst_count)
        _print_phrases_not_found(scores[OURS])


def _scores(readings: Readings, references: dict[Entry, Reference]) -> list[FileScore]:
    """Score each file that a reader was given. One that it could not read scores 0."""
    scores = []
    for entry, reference in references.items():
        reading = readings.files.get(entry.name)
        if reading is None:
            continue
        measures = {}
        for name, comparison in compare(reference, reading.text).items():
            if comparison.expected.total() >= _FEWEST_ITEMS:
                measures[name] = comparison
        scores.append(FileScore(entry, reading, measures))
    return scores


def _print_by_kind(scores: dict[str, list[FileScore]]) -> None:
    measures = "".join(f"{name:>8}" for name in _MEASURES)
    print(f"{'':26}{'files':>6}{'read':>6}{measures}{'characters':>12}{'CPU s':>8}")
    kinds = dict.fromkeys(score.entry.kind for score in scores[OURS])
    for kind in kinds:
        for reader in scores:
            _print_row(kind, reader, [score for score in scores[reader] if score.entry.kind == kind])


def _print_totals(scores: dict[str, list[FileScore]], start_up: dict[str, float]) -> None:
    print(f"\nAll that each was given{'with start-up':>81}")
    for reader in scores:
        _print_row("all", reader, scores[reader], start_up[reader])


def _print_beside_peer(peer: str, scores: dict[str, list[FileScore]], start_up: dict[str, float]) -> None:
    """Print our scores and a peer's, on the files that the peer can read."""
    print(f"\nThe files that {peer} reads")
    read_by_peer = {score.entry for score in scores[peer] if score.characters}
    for reader in scores:
        if reader == peer or reader not in PEERS:
            on_those_files = [score for score in scores[reader] if score.entry in read_by_peer]
            _print_row("", reader, on_those_files, start_up[reader])


def _print_row(kind: str, reader: str, scores: list[FileScore], start_up: float | None = None) -> None:
    """Print the mean of the files' scores, with their total length and time."""
    if not scores:
        return
    read_count = sum(score.characters > 0 for score in scores)
    line = f"{kind:12}{reader:14}{len(scores):6}{read_count:6}"
    for name in _MEASURES:
        shares = [score.measures[name].share_kept for score in scores if name in score.measures]
        if shares:
            line += f"{mean(shares):8.1%}"
        else:
            line += " " * 8
    characters = sum(score.characters for score in scores)
    seconds = sum(score.reading.seconds for score in scores)
    line += f"{characters:12,}{seconds:8.2f}"
    if start_up:
        line += f"{seconds + start_up:14.2f}"
    print(line)


def _print_phrases_found(reader: str, scores: list[FileScore]) -> None:
    found: list[bool] = []
    for score in scores:
        found += score.reading.found.values()
    if found:
        print(f"\n{reader}: find= found {sum(found)} of {len(found)} phrases.")


def _print_article_lengths(
    reader: str, scores: dict[str, list[FileScore]], references: dict[Entry, Reference]
) -> None:
    """Print how long a reader's texts of long articles are, beside trafilatura's."""
    their_lengths = {score.entry: score.characters for score in scores.get("trafilatura", [])}
    our_total = 0
    their_total = 0
    ratios = []
    for score in scores[reader]:
        their_length = their_lengths.get(score.entry)
        if their_length and _is_long_article(score.entry, references[score.entry]):
            our_total += score.characters
            their_total += their_length
            ratios.append(score.characters / their_length)
    if ratios:
        print(
            f"{reader}: {our_total / their_total:.2f} times trafilatura's characters "
            f"on {len(ratios)} long articles (median {median(ratios):.2f})."
        )


def _is_long_article(entry: Entry, reference: Reference) -> bool:
    if entry.kind != "article":
        return False
    text = "\n".join(reference.passages)
    return len(words(text)) >= _LONG_ARTICLE_WORDS


def _print_worst(scores: list[FileScore], count: int) -> None:
    """Print the files with the lowest scores, and a sample of what each lacks."""
    worst_first = sorted(scores, key=lambda score: score.lowest_share)
    for score in worst_first[:count]:
        folder_and_name = "/".join(score.entry.path.split("/")[-2:])
        print(f"\n{score.entry.name} ({folder_and_name}) {score.reading.error[:_ERROR_CHARS]}")
        for name, comparison in score.measures.items():
            separator = "|" if name in ("cells", "values") else " "
            missed = [separator.join(item) for item in comparison.missed]
            step = len(missed) // _SAMPLE_ITEMS + 1
            print(f"  {name} {comparison.share_kept:.1%}", *missed[::step], sep="; ")


def _print_phrases_not_found(scores: list[FileScore]) -> None:
    for score in scores:
        for phrase, was_found in score.reading.found.items():
            if not was_found:
                print(f"Not found in {score.entry.name}: {phrase!r}")
