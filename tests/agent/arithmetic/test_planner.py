"""The rules, through the whole solver: the right number or none."""

import operator
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent import GaiaAgent
from agent.task import Question
from settings import Settings

AGENT = GaiaAgent(Settings(solver="arithmetic"))


def answer(problem):
    return AGENT.solve(Question(problem))


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("2 + 3 * 4 =", "14"),
        ("What's 2 plus 3, times 4?", "20"),
        ("What is (2+3) times (4 x 2)?", "40"),
        ("-2^2", "-4"),
        ("2**3**2", "512"),
        ("8/4/2", "1"),
        ("What is 10 divided by 1/2?", "20"),
        ("What is 16 to the power of 1/2?", "4"),
        ("What is the cube root of 27?", "3"),
        ("What is 7 less than 3?", "-4"),
        ("Take 3 from 10. Answer with the number only.", "7"),
        ("What is the difference between 3 and 10?", "7"),
        ("What is two-thirds of twenty-seven?", "18"),
        ("What is 2.5 million divided by a thousand?", "2500"),
        ("What is 20% of 50 percent of $1,200?", "120"),
        ("Start with 80 and add 25% of it.", "100"),
        ("Take 30, then subtract it from 100, and halve the result. What do you get?", "35"),
        ("Round 2.345 to two decimal places.", "2.35"),
        ("Round -0.001 to 2 decimal places.", "0.00"),
        ("What is 7 / 2, rounded to 2 decimal places?", "3.50"),
        ("What is the square root of 2 to 4 decimal places?", "1.4142"),
        ("Take the square root of 2, then square it.", "2"),
        ("Ada has 9 pears. She gives 2 pears to Bo. How many pears does Ada have left?", "7"),
        ("I had a dozen eggs. I ate one egg and bought 6 more. How many eggs do I have now?", "17"),
    ],
)
def test_what_it_understands(problem, expected):
    assert answer(problem).answer == expected


@pytest.mark.parametrize(
    "problem",
    [
        "What is the capital of Peru?",
        "What is 911?",
        "What is half of 10 plus 2?",
        "What is the sum of 2 and 3 times 4?",
        "What is the sum of 2 and 3 squared?",
        "Multiply 2 by 3 plus 4.",
        "What is -3 squared?",
        "What is 100 plus 10%?",
        "Take 80, then reduce it by 1/4.",
        "Take 1, then add two hundred and five.",
        "What is 3 times more than 4?",
        "What is 2 + 2 in base 3?",
        "What is 3 + 5!",
        "What is 1,5 + 2?",
        "What is 2 1/2 times 2?",
        "What is 6 / 2(1 + 2)?",
        "What is 5² + 1?",
        "What is 0x10 + 1?",
        "2 x - 3 =",
        "What is 12/25/2026?",
        "What is 10 minus 2+3?",
        "What is 6 divided by 1.5/3?",
        "Ada has 3 dozen. She eats 1. How many does she have?",
        "Ada has 5 potatoes. She bakes 2. How many potatoes does she have?",
        "Ada has 5 cats. She loses half of them. How many cats does she have?",
        "A shop has 20 pens. He buys 5 pens. How many pens are left?",
        "Take 9, then subtract a third.",
        "Ada has 9 pears. She gives 2 to everybody. How many pears does Ada have?",
        "Ada has $9. She buys 2 dozen for $0.10 each. How much is left?",
        "Do not add 2 and 3.",
        "What is 2 + 3? What is 4 + 5?",
        "Take 5. Add 3. First multiply by 2.",
        "Multiply it by 3.",
        "Divide 17 by 5. What is the remainder?",
        "What is -7 mod 3?",
        "Divide 5 by 0.",
        "What is 0^0?",
        "What is 9^9^9?",
        "What is 2^200?",
        "Take the square root of 2, square it, then subtract 2.",
        "Ada has 9 pears. She eats 2 plums. How many pears does she have left?",
        "Ada has 9 pears. Bo eats 2. How many pears does Ada have left?",
        "Ada has 9 pears. She eats 2. How many pears did she eat?",
        "Ada has 9 pears. She eats 12. How many pears does she have left?",
        "Ada has 9 pears. She gives 2 to Bo. How many pears does she have?",
        "Ada has 9 pears. She gives 2 to Bo. How many pears are left?",
        "Ada has 9 pears. She buys 3. She eats half of them. How many pears does she have?",
        "Ada has $9. She buys 2 pears. How much money does she have left?",
        "A box holds 6 eggs. How many eggs are in 2 bags?",
        "1 + " * 40 + "1",
        "Add 1 and 1. " * 200,
    ],
)
def test_what_it_declines(problem):
    declined = answer(problem)
    assert (declined.stop_reason, declined.answer) == ("no_answer", "")
    assert declined.error.startswith("The solver declines: ")


numbers = st.integers(1, 99_999).map(lambda cents: Decimal(cents) / 100)
DEEDS = {
    "add {}": operator.add,
    "subtract {}": operator.sub,
    "subtract it from {}": lambda held, number: number - held,
    "multiply the result by {}": operator.mul,
    "divide by {}": operator.truediv,
    "increase it by {}%": lambda held, number: held * (1 + number / 100),
    "take {} percent of that": lambda held, number: held * number / 100,
}
links = st.sampled_from([", then ", ". After that, ", " and then ", ". Next ", "; ", " and "])
chains = st.lists(st.tuples(links, st.sampled_from(sorted(DEEDS)), numbers), min_size=1, max_size=6)


def told(start, chain):
    return f"Start with {start}" + "".join(link + deed.format(number) for link, deed, number in chain) + "."


def assert_right(text, value):
    assert abs(Fraction(text) - value) <= abs(value) / 10**49


@given(numbers, chains)
def test_chains_agree_with_fractions(start, chain):
    value = Fraction(start)
    for _, deed, number in chain:
        value = DEEDS[deed](value, Fraction(number))
    assert_right(answer(told(start, chain)).answer, value)


SIGNS = {"+": "+", "plus": "+", "-": "-", "minus": "-", "×": "*", "times": "*", "/": "/", "divided by": "/"}


terms = st.one_of(
    st.lists(st.tuples(st.sampled_from(list(SIGNS)[style::2]), numbers), min_size=1, max_size=8)
    for style in (0, 1)
)


@given(numbers, terms)
def test_precedence_agrees_with_fractions(first, rest):
    problem = f"What is {first} " + " ".join(f"{sign} {number}" for sign, number in rest) + "?"
    python = f"F('{first}')" + "".join(f"{SIGNS[sign]}F('{number}')" for sign, number in rest)
    assert_right(answer(problem).answer, eval(python, {"F": Fraction}))


@given(numbers, chains, st.sampled_from(["not", "never", "almost", "backwards", "km", "if"]), st.data())
def test_one_word_that_it_does_not_know_is_enough_to_decline(start, chain, stranger, data):
    words = told(start, chain).split()
    words.insert(data.draw(st.integers(0, len(words))), stranger)
    assert answer(" ".join(words)).stop_reason == "no_answer"


SOUP = "0 2.5 1/0 007 a half of it the sum and , . ( ) ^ - / % mod round to 2 decimal places then add {it} ٣"


@given(st.lists(st.sampled_from(SOUP.split()), min_size=1, max_size=9))
def test_any_text_is_answered_or_declined(words):
    assert answer(" ".join(words)).stop_reason in ("final", "no_answer")
