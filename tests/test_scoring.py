from datetime import date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.stages.answer_form import form_problems, form_suspicions
from scoring import course_match, gaia_match, normalize_answer

LIST = "Give the lockers as a comma-separated list."
TWO = "What did it cost? Give two decimal places."
COUNT = "How many crates are there?"

CLEANED = [
    ("FINAL ANSWER: 58", "", "58"),
    ("Some reasoning.\n\n**Final Answer:** Oslo\nI hope this helps.", "", "Oslo"),
    ("**FINAL ANSWER: Oslo**", "", "Oslo"),
    ("<think>FINAL ANSWER: 11</think>58", "", "58"),
    ("maybe 11</think>\n58", "", "58"),
    ("The answer is 'Oslo'.", "", "Oslo"),
    ("I added them up, so the answer is 12.", "", "12"),
    ("```text\nOslo\n```", "", "Oslo"),
    ('final_answer("Oslo")', "", "Oslo"),
    (r"$\boxed{\text{Oslo}}$", "", "Oslo"),
    (r"\boxed{\frac{3}{8}}", "", "3/8"),
    (r"\boxed{1{,}200\text{ km}}", "How far is it?", "1200"),
    ("fig【1†L2】, kiwi 【2†source】", "", "fig, kiwi"),
    (2.9999999999999996, COUNT, "3"),
    (1.2e10, COUNT, "12000000000"),
    ("“Oslo.”", "", "Oslo"),
    ("`Oslo`", "", "Oslo"),
    ("1,234,567", "", "1234567"),
    ("$1,200.75", "", "1200.75"),
    ("17 km", "", "17"),
    ("45%", "What percentage? Do not include the % sign.", "45"),
    ("58 crates", COUNT, "58"),
    ("−4", "", "-4"),
    ("3.0", "", "3"),
    (0.1 + 0.2, "", "0.3"),
    ("2.9999999999999996", "", "3"),
    (1e-7, "", "0.0000001"),
    (3.5, TWO, "3.50"),
    (7.0, TWO, "7.00"),
    (["fig", "kiwi"], "", "fig, kiwi"),
    ([101, 202.0], "", "101, 202"),
    ("['fig', 'kiwi']", "", "fig, kiwi"),
    ("[101,202]", "", "101, 202"),
    ("[Altair 8800].", "Which computer came first?", "Altair 8800"),
    ("[PDF @2]", "", "PDF"),
    ("[Portland, Oregon @3]", "", "Portland, Oregon"),
    ("[fig], [kiwi @2], [lime]", LIST, "fig, kiwi, lime"),
    ("fig,kiwi ,  lime", "", "fig, kiwi, lime"),
    ("- fig\n- kiwi", "", "fig, kiwi"),
    ("fig; kiwi", LIST, "fig, kiwi"),
    ("fig, kiwi, and lime.", LIST, "fig, kiwi, lime"),
    ('"fig", "kiwi"', LIST, "fig, kiwi"),
    ("**fig**, **kiwi**", LIST, "fig, kiwi"),
    ("101,202,303", LIST, "101, 202, 303"),
    ("1,000, 2,500", LIST, "1000, 2500"),
    ("a, b", "Give a comma-separated list with no spaces.", "a,b"),
    (3.0, "How many albums are in the 2022 version of the page?", "3"),
    (1200.0, "In the sheet named Sales, what is the highest price?", "1200"),
    ("1,234 m", "In the 2020 version of the page, what is the elevation in metres?", "1234"),
    (12.0, "Prices are given to two decimal places. How many items are there?", "12"),
    ("4 stores", "How many stores with more than 100 units sold are there?", "4"),
    (["Ann", "Bob"], "Give a comma-separated list of pilots who did not fly in space.", "Ann, Bob"),
    ("101,202,303", "What are the page numbers, in ascending order?", "101, 202, 303"),
    ("1,060", "List the primes below 100. What is their sum?", "1060"),
    ([1, 2], "Give a semicolon-separated list.", "1; 2"),
    (None, "", ""),
    ("1,234,567", "In the attached comma-separated file, what is the total revenue?", "1234567"),
    ("1,234,567", "The file is comma-separated; what is the total revenue?", "1234567"),
    ("1,234,567", "What were the sales in 2020?", "1234567"),
    ("1,234,567", "What is the number of visitors in total?", "1234567"),
    ("a, b", "Give the letters comma-separated, don't use spaces.", "a,b"),
    (3.0, "What is the sum, rounded to the nearest 0.01?", "3.00"),
    (-0.0, "", "0"),
    ("**Final Answer**\nOslo", "", "Oslo"),
    (True, "Did it sail? Answer yes or no.", "yes"),
    ("False", "Did it sail (yes/no)?", "no"),
    (datetime(2021, 3, 4), "When did it sail? Give it as YYYY-MM-DD.", "2021-03-04"),
    (date(2021, 3, 4), "When did it sail? Use MM/DD/YY.", "03/04/21"),
    ("2021-03-04T00:00:00", "When, as D.M.YYYY?", "4.3.2021"),
    ("450 L", "How many litres does it hold?", "450"),
    ("90 minutes", "How long is it, in minutes?", "90"),
    ("1 204 331", "How many people live there?", "1204331"),
    (r"\frac{3}{8}", "What share is left?", "3/8"),
    ("No.", "Did it sail?", "No"),
    ("3.5.", "Wie lang ist es?", "3.5"),
    ("1,200.5", "Wie lang ist es?", "1200.5"),
]
KEPT = [
    *[(answer, "") for answer in ("St. Louis", "Acme Inc.", "007", "Nf3+", "O-O-O", "e8=Q#", "3.10", "1/2")],
    *[(answer, "") for answer in ("Washington, D.C.", "Martin Luther King Jr.", "5 p.m.", "Wait...", "C++")],
    *[(answer, "") for answer in ("__init__", "2**3**2", "a*b*c", "1,3-butadiene", "(3,4)", "3,14", "3M")],
    *[
        (answer, "")
        for answer in ("12 Angry Men", "50 Cent", "1.2.3", "10:30", "2020-01-02", "1e3", "5'11\"")
    ],
    *[(answer, "") for answer in ("rock 'n' roll", "[citation needed]", "March 3, 2001", "Yahoo!", "1990s")],
    ("https://example.org/a,b", ""),
    ("20,000 Leagues Under the Seas", ""),
    ("3.141592653589793", ""),
    ("1000000000000001", ""),
    ("3.50", TWO),
    ("45%", "Which discount did she choose?"),
    ("100m", "Which race did she win?"),
    ("35mm", "What film format was it shot on?"),
    ("2.0", "Which release of the library added it?"),
    ("17 km", "How far is it, with units?"),
    ("17 km", "How far is it? Include the unit in your answer."),
    ("7", "Round each price to two decimals. How many are above one?"),
    ("2.0", "Which version added it?"),
    ("28 days", "What is the title of the film?"),
    ("17 km", "How far is it? Include the unit."),
    ("$5.20", "How much? Answer with a dollar sign."),
    ("45%", "What share? Use the format XX%."),
    ("1,234", "How many? Use commas as thousands separators."),
    ("101,202,303", "List the lockers, separated by commas without spaces."),
    ("Trinidad and Tobago, Peru", LIST),
    ("Doe, J; Roe, K", "Give a semicolon-separated list."),
    ("It was late.", "What is the first sentence, including punctuation?"),
    *[(answer, "What is it?") for answer in ("[H+]", "[Ar] 3d6", "benzo[ghi]perylene", "the [sic] end")],
    ("[1, 2]", "Give the list exactly as written."),
    ("[Intro]", "What is the first line, with its brackets?"),
    ("[0, 1]", "Give the closed interval."),
    ("[1, 2, 3]", "What is the output of the attached code?"),
    ("1,234,567", "What is the population? Separate thousands with commas."),
    ("Oslo, Rome", "Which cities in the semicolon-delimited file grew? Give a comma-separated list."),
    ("Oslo, Rome", "Which cities grew? Give a comma-separated list, not semicolons."),
    ("a.txt, b.txt", "Which files have no spaces in their names? Give a comma-separated list."),
    ("3.0", "What is the final output of the attached script?"),
    ("400 m", "In which event did she win gold?"),
    ("127 hours", "What film did he direct next?"),
    ("50 mg", "What was the dose? Specify the unit."),
    ("50 mg", "What was the dose? Give the value and its unit."),
    ("3.00, 4.50", "Give the prices as a comma-separated list."),
    ("Smith, J.", "Who is the author, as cited?"),
    # Each of these could mean something else once it was cleaned.
    ("100,200", "Where is it? Give the coordinates x,y."),
    ("100,200", "Where is the dot?"),
    ("101,202,303", "Which rooms were empty?"),
    ("1,250", "Wie viel Kilogramm wiegt es?"),
    ("113 511", "What is the postcode?"),
    ("90 minutes", "How long did it take, in hours?"),
    ("90 minutes", "How many hours did it take?"),
    ("4200 m", "How far is it, in furlongs?"),
    ("$120", "How much is that in euros?"),
    ("24 eggs", "How many dozen eggs are there?"),
    ("2.5 million", "How many people, in thousands?"),
    ("$120", "¿Cuánto costó? Incluye el símbolo."),
    ("a,b", "Nenne die Buchstaben ohne Leerzeichen."),
    ("Gov.", "What was her office? Give its abbreviation."),
    ("Calif.", "How is the state abbreviated?"),
    ("Avda.", "¿Cuál es la abreviatura?"),
    ("DAMN.", "Which album won?"),
    ("Enough.", "What is the poem's title?"),
    ("No. The answer is that gas costs less.", "Is the heat pump cheaper?"),
    ("No. The answer is gas.", "Is the heat pump cheaper?"),
    ("There are not 58", COUNT),
    ("It is not the one below.\nOslo", "Which port?"),
    ("True", "What does the script print?"),
    ("2021-04-03", "When? Use YYYY-DD-MM."),
    ("2021-03-04 09:30:00", "When? Use YYYY-MM-DD."),
    (r"\frac{3}{8}", "Give the fraction in LaTeX."),
]
# Only the model can say what these come to.
QUERIED = [
    ("After much searching I believe it is **58** crates.", ""),
    ("I checked both of the tables.\nOslo", ""),
    ("Oslo\n\nIt is the only capital in the table.", ""),
    ("The total number of crates is 1,058.", COUNT),
    ("There are 58 crates.", COUNT),
    ("2.5 million", COUNT),
    ("2.5 million", "How many people, in millions?"),
    ("1.2 million", "How many people moved, if the country had 5 million?"),
    ("58 (approximately)", COUNT),
    ("About 1,058", COUNT),
]


@pytest.mark.parametrize(("raw", "question", "clean"), CLEANED)
def test_cleans(raw, question, clean):
    assert normalize_answer(raw, question) == clean


@pytest.mark.parametrize(("answer", "question"), KEPT)
def test_a_right_answer_is_left_alone(answer, question):
    assert normalize_answer(answer, question) == answer


@pytest.mark.parametrize(("raw", "question"), QUERIED)
def test_what_needs_understanding_is_asked_of_the_model(raw, question):
    answer = normalize_answer(raw, question)
    assert form_problems(answer, question) or form_suspicions(answer, question)


PIECES = [
    *"\"'*`$%,.;:[]()-\n 019aZ",
    "**",
    ", ",
    "000",
    " km",
    "Inc",
    "FINAL ANSWER:",
    "</think>",
    " and ",
    ".0",
]


@settings(max_examples=1500)
@given(
    st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=20) | st.floats(),
    st.sampled_from(sorted({question for _, question in KEPT} | {COUNT})),
)
def test_twice_is_the_same_as_once(answer, question):
    once = normalize_answer(answer, question)
    assert normalize_answer(once, question) == once


def test_the_course_compares_strings():
    assert course_match(" Oslo ", "oslo")
    assert not any(course_match(a, b) for a, b in [("1,000", "1000"), ("3.0", "3"), ("a,b", "a, b")])


@pytest.mark.parametrize(
    ("answer", "truth", "matches"),
    [
        *[(a, t, True) for a, t in [("$1,000", "1000"), ("17.0", "17"), ("1e3", "1000"), ("a; b", "a, b")]],
        ("12", "1/2", True),
        *[(a, t, False) for a, t in [("17 km", "17"), ("50%", "0.5"), ("1000", "1,000"), ("a, b.", "a, b")]],
        *[(a, t, False) for a, t in [("cafe", "café"), ("the fig", "fig"), ("a, b,", "a, b"), ("−1", "-1")]],
    ],
)
def test_gaia_rules(answer, truth, matches):
    assert gaia_match(answer, truth) is matches
