"""Questions with no attachment and no web: arithmetic, text, dates and logic."""

import itertools
from datetime import date, timedelta
from fractions import Fraction
from random import Random

from harness.practice.catalog import Problem, question


@question(level=1)
def jam_jars(rng: Random) -> Problem:
    crates = rng.randint(21, 49)
    jars = rng.randint(12, 36)
    broken = rng.randint(11, 59)
    return Problem(
        f"A shop receives {crates} crates with {jars} jars of jam in each. {broken} of the jars are broken. "
        "How many jars are not broken? Answer with a whole number.",
        crates * jars - broken,
    )


@question(level=1)
def letter_count(rng: Random) -> Problem:
    sentence = "seventeen eager beekeepers entered the greenhouse before eleven"
    return Problem(
        f'How many times does the letter e occur in "{sentence}"? Answer with a whole number.',
        sentence.count("e"),
    )


@question(level=1)
def sorted_words(rng: Random) -> Problem:
    words = rng.sample(["anchor", "beacon", "compass", "harbour", "keel", "mast", "rudder", "tiller"], 5)
    return Problem(
        f"Put these words in alphabetical order: {', '.join(words)}. "
        "Answer with the words separated by a comma and a space.",
        ", ".join(sorted(words)),
    )


@question(level=1)
def sum_of_multiples(rng: Random) -> Problem:
    step = rng.choice([7, 11, 13])
    top = rng.randint(300, 600)
    return Problem(
        f"What is the sum of all multiples of {step} from 1 to {top}? Answer in digits only.",
        sum(range(step, top + 1, step)),
    )


@question(level=1)
def cheese_date(rng: Random) -> Problem:
    start = date(2023, 11, rng.randint(1, 28))
    days = rng.randint(130, 220)
    return Problem(
        f"A cheese goes into the cellar on {start} and is taken out {days} days later. "
        "On which date is it taken out? Answer as YYYY-MM-DD.",
        str(start + timedelta(days)),
    )


@question(level=2)
def three_bells(rng: Random) -> Problem:
    periods = sorted(rng.sample([12, 14, 18, 20, 21, 30], 3))
    moments_with_two = 0
    for minute in range(1, 24 * 60 + 1):
        ringing = [period for period in periods if minute % period == 0]
        if len(ringing) == 2:
            moments_with_two += 1
    return Problem(
        f"Three bells ring every {periods[0]}, {periods[1]} and {periods[2]} minutes, and all ring together "
        "at noon. From just after that until noon the next day, inclusive, at how many moments do exactly "
        "two of the bells ring? Answer with a whole number.",
        moments_with_two,
    )


@question(level=2)
def regatta_order(rng: Random) -> Problem:
    [order] = [
        boats
        for boats in itertools.permutations(["Avocet", "Curlew", "Dunlin", "Petrel", "Skua"])
        if boats.index("Dunlin") == boats.index("Skua") + 1
        and boats.index("Avocet") == boats.index("Petrel") + 3
        and boats.index("Curlew") not in (0, 2)
        and boats.index("Curlew") > boats.index("Skua")
    ]
    return Problem(
        "Five boats finished a race with no ties. Dunlin finished directly after Skua. Avocet finished "
        "three places after Petrel. Curlew was neither first nor third, and finished later than Skua. "
        "List the boats from first to last, separated by a comma and a space.",
        ", ".join(order),
    )


def _has_no_multiple_of_3(tickets: tuple[int, ...]) -> bool:
    return all(ticket % 3 != 0 for ticket in tickets)


@question(level=3)
def raffle_odds(rng: Random) -> Problem:
    tickets = rng.randint(20, 26)
    total = rng.randint(30, 36)
    draws = [draw for draw in itertools.combinations(range(1, tickets + 1), 3) if sum(draw) == total]
    wanted = [draw for draw in draws if _has_no_multiple_of_3(draw)]
    odds = Fraction(len(wanted), len(draws))
    return Problem(
        f"Three different tickets are drawn at random from tickets numbered 1 to {tickets}. Given that their "
        f"numbers add up to {total}, what is the probability that none of them is a multiple of 3? "
        "Answer with a fraction in lowest terms, written as a/b without spaces.",
        f"{odds.numerator}/{odds.denominator}",
    )
