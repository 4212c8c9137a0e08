"""The questions, each with an answer that is computed from the same data as its page or file."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from benchmarks.hard_questions import attachments, facts
from harness.practice import write_documents as write


@dataclass(frozen=True)
class HardQuestion:
    text: str
    answer: str | int
    attachments: dict[str, bytes] = field(default_factory=dict)


def questions() -> list[HardQuestion]:
    return [*_about_the_site(), *_about_files(), *_for_computing()]


def _about_the_site() -> Iterator[HardQuestion]:
    in_birch = [permit for permit in facts.PERMITS if permit.town == "Birch"]
    yield HardQuestion(
        "By the Tarn county permit search, how many m2 were permitted in Birch from 2018 to 2020?",
        sum(permit.area for permit in in_birch if 2018 <= permit.year <= 2020),
    )
    yield HardQuestion(
        "By the Tarn shop API, what are all orders that were not refunded worth, in NOK?",
        sum(facts.NOK_RATES[order.currency] * order.amount for order in facts.ORDERS if not order.refunded),
    )
    yield HardQuestion(
        "By the Tarn well survey API, how many metres deep are all wells deeper than 50 m together?",
        sum(depth for depth in facts.WELL_DEPTHS if depth > 50),
    )
    hundredths_of_kwh = sum(meter.hundredths_of_kwh for meter in facts.METERS if meter.town == "Cedar")
    yield HardQuestion(
        "Use the login in the attached note to get the Tarn power company's meter readings. "
        "How many kWh did Cedar use, to two decimals?",
        f"{hundredths_of_kwh / 100:.2f}",
        {"note.txt": b"Log in as guest. It was otter, but is now heron."},
    )
    ranking = sorted(facts.RUNNERS, key=lambda runner: runner.seconds + runner.penalty)
    yield HardQuestion("Which team came third in the Tarn hill race, by final time?", ranking[2].team)
    _corrected, *other_spans = sorted(facts.SPANS.values(), reverse=True)  # the errata shorten the longest
    yield HardQuestion(
        "By the Tarn bridge inspection report as corrected, how many metres do the three longest spans "
        "add up to?",
        sum(other_spans[:3]),
    )
    yield HardQuestion(
        "How many maps has the atlas on whichever Tarn atlas mirror was modified most recently?",
        max(facts.MIRRORS.values(), key=lambda mirror: mirror.modified).maps,
    )
    yield HardQuestion(
        "Follow the Tarn moor trail to its end. What do the stamps add up to?", sum(facts.STAMPS.values())
    )
    contract = ["The boat is [-9-][+12+] metres long.", "It stays for [-five-][+seven+] months; one is free."]
    yield HardQuestion(
        "With its tracked changes accepted, how many crowns does the attached berth contract cost at the "
        "Tarn marina's current fees?",
        12 * 6 * facts.BERTH_FEE,
        {"contract.docx": write.docx("Berth", contract)},
    )


def _about_files() -> Iterator[HardQuestion]:
    content, total = attachments.workbook()
    yield HardQuestion(
        "Which number does Excel show in E1 of the attached workbook's first sheet?",
        total,
        {"wood.xlsx": content},
    )
    content, member = attachments.database()
    yield HardQuestion(
        "Loans may last 28 days. Which member who is not deleted has the most overdue days in all?",
        member,
        {"library.db": content},
    )
    content, amino_acids = attachments.genome()
    yield HardQuestion(
        "How many amino acids has the longest protein, from ATG to a stop codon, on either strand of the "
        "attached sequence?",
        amino_acids,
        {"sample.fasta": content},
    )
    content, moves = attachments.maze()
    yield HardQuestion(
        "The attached maze is 31 squares wide. How many moves from square to square does the shortest way "
        "from green to red take?",
        moves,
        {"maze.png": content},
    )


def _for_computing() -> Iterator[HardQuestion]:
    position = "r3k2r/1pq2ppp/p1n2n2/3pP3/1b4P1/2N2N1P/PPPBQP2/R3KB1R w KQkq d6 0 12"
    yield HardQuestion(
        f"How many different sequences of three half-moves are legal from {position}?",
        67_774,  # counted with python-chess
    )
    yield HardQuestion(
        "Of the starting numbers below 3,000,000 that are multiples of 7, which has the longest Collatz "
        "chain? If several do, give the smallest.",
        max(range(7, 3_000_000, 7), key=_collatz_steps),
    )


def _collatz_steps(number: int) -> int:
    steps = 0
    while number > 1:
        if number % 2 == 0:
            number //= 2
        else:
            number = 3 * number + 1
        steps += 1
    return steps
