"""A right answer is neither changed nor questioned, and one that is questioned can be given again."""

import threading

import pytest

from agent import GaiaAgent
from agent.models.router import Router
from agent.runtime.replay import Recording
from agent.stages import form_reviewer
from agent.stages.answer_form import form_problems, form_suspicions
from agent.task import Question
from scoring import normalize_answer
from settings import Settings
from tests.fakes.model import code, error, final, text_of

PAID = "It shows how much each country paid. Name the country that paid most."
LAST_TWO = "The source is alphabetical. Give the last two, last first."
STARS = "How many stars does it have, as printed on the box?"
FIRST_NAME = "Who kept it? First name only."
FRUIT = "Which fruits does the shop sell?"

RIGHT = [
    (PAID, "Ireland"),
    (LAST_TWO, "pear, fig"),
    ("i need to know how many people came, but first tell me who hosted. just the surname", "Okafor"),
    ("Which club, going by how many members it has, is the largest?", "Rowing"),
    ('The report asks "How much is enough?" on its cover. Who wrote it?', "Ann Lee"),
    ("What is the total running time? Use minutes:seconds.", "41:07"),
    ("How much of the cake is left? Simplest form please.", "3/8"),
    ("How many did each side score? Like 2-1.", "3-0"),
    ("How many moons does it have? Spell it out.", "two"),
    ("How many atoms are there? Use the form 1.2e5.", "6.0e23"),
    ("How tall is he, in feet and inches?", "5'11\""),
    ("What is the average colour of the picture, as a hex code?", "#a0b1c2"),
    ("What is the number of the bus that goes to the airport?", "X90"),
    ("From the alphabetical index, give me the last two entries in the order they were added.", "yew, ash"),
    ("Sort the years in descending order of rainfall, comma separated.", "1999, 2004, 1987"),
    ("List the planets in ascending order by mass.", "Mercury, Mars, Venus"),
    ("The pages are in ascending order. Which did she read, in the order that she read them?", "12, 4, 9"),
    ("What firmware fixed the bug?", "2.10"),
    ("What's the price on the tag?", "5.00"),
    ("What section of the manual covers fuses?", "4.20"),
    ("What were her three scores? Comma separated.", "9.0, 8.5, 10.0"),
    ("What Dewey class is it shelved under?", "020"),
    ("What is the ZIP code?", "02134"),
    ("What are the coordinates of the lighthouse?", "59.91, 10.70"),
    ("Who published it?", "Little, Brown and Co."),
    ("What time does the last ferry go?", "9:40 p.m."),
    ("What album came next?", "good kid, m.A.A.d city"),
    ("What's the winning move for black?", "Qxf2#"),
    ("What glob does the script use?", "*.tar.*"),
    ("What cell does the formula lock?", "$B$2"),
    ("What's the shell variable for the process id?", "$$"),
    ("What character is missing from line 3?", "."),
    ("What does the sign on the door say?", "No entry"),
    ("What did the reviewer reply?", "Not enough salt"),
    ("What is the song called?", "I Can't Get No"),
    ("What is the first line of the chorus?", "we don't need no map to find the sea"),
    ("What status does the API return for that id?", "Not Found"),
    ("What is the ratio of teachers to pupils?", "1:12"),
    ("When did the mill close? Use DD.MM.YYYY.", "01.02.1990"),
    ("What was the temperature range?", "-5 to 12"),
    ("What is the compound's name?", "2,4-dinitrophenol"),
    ("How many is that, written the German way?", "1.200,50"),
    ("¿Cuántas estrellas tiene, según la caja?", "4.50"),
    ("Prices are in the sheet, to 2 decimal places. Tell me the number of rows.", "14"),
]
UNCLEAR = [
    (STARS, "2.0"),
    ("What marks did the two judges hold up?", "9.0, 10.0"),
    ("List the stops from north to south, not alphabetically.", "Wick, Perth, Ayr"),
    ("What is the difference between the two flags? One word.", "star"),
    ("Work out how much each driver earned and tell me who earned the least", "Priya"),
    ("What is the shelf life?", "2 years"),
    ("What did she win gold in?", "400 m"),
    ("How many goals did he score, in the commentator's phrase?", "a hat-trick"),
    ("What did he write on the wall?", "all that we are is the result of what we have thought and done here"),
]


@pytest.mark.parametrize(("question", "answer"), RIGHT)
def test_a_right_answer_passes_unchanged(question, answer):
    assert (normalize_answer(answer, question), form_problems(answer, question)) == (answer, [])


@pytest.mark.parametrize(("question", "answer"), UNCLEAR)
def test_where_the_wording_is_unclear_the_answer_is_queried_and_not_changed(question, answer):
    assert normalize_answer(answer, question) == answer
    assert "?" in (form_problems(answer, question) or form_suspicions(answer, question))[0]


def test_the_model_may_insist_and_is_then_not_doubted(model, solve):
    fake = model(code("final_answer(f'{4 / 2}')"))
    result = solve(fake.settings(), STARS)
    assert (result.answer, result.doubts, len(fake.bodies)) == ("2.0", (), 2)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Who kept it? Give only the first name.", "Tomasz Wilk"),
        ("Where was it cast? No abbreviations.", "St. Petersburg"),
        ("Which country? Give the IOC code.", "Malta (MLT)"),
        ("What does the tank hold?", "450 L"),
        ("What is the figure?", "1 204 331"),
        ("When was it built?", "In 1820"),
        ("Which ports?", "Bergen and Oslo"),
        ("Which town?", "Tromsø[3]"),
        ("Wie viele Einwohner hat der Ort?", "12.480 Einwohner"),
        ("How long did it take, in hours?", "90 minutes"),
        ("Which rooms were empty?", "101,202,303"),
        ("Fuhr die Fähre? Ja oder nein.", "True"),
        ("When did it sail?", "2021-03-04 00:00:00"),
        ("Which town?", "Ayr."),
    ],
)
def test_what_clean_up_leaves_is_queried_even_with_no_model_to_ask(question, answer):
    assert normalize_answer(answer, question) == answer
    assert form_problems(answer, question) or form_suspicions(answer, question)


@pytest.mark.parametrize(
    ("question", "source", "answer"),
    [
        ("Is it? Yes or no.", "final_answer(2 > 1)", "yes"),
        ("When? As yyyy-mm-dd.", "import pandas; final_answer(pandas.Timestamp(2021, 3, 4))", "2021-03-04"),
        ("When? As mm/dd/yy.", "import datetime; final_answer(datetime.date(2021, 3, 4))", "03/04/21"),
    ],
)
def test_a_python_value_is_written_in_the_form_asked_for(model, solve, question, source, answer):
    assert solve(model(code(source), "OK").settings(), question).answer == answer


@pytest.mark.parametrize(("question", "word"), [("Which of the five ships?", "None"), ("Her name?", "Null")])
def test_a_word_for_nothing_stands_if_the_model_gives_it_twice(model, solve, question, word):
    fake = model(final(word))
    assert solve(fake.settings(), question).answer == word
    assert len(fake.bodies) == 2 and "really the answer" in fake.last_message()
    assert solve(model(final("I cannot find it"), final(word)).settings(), question).answer == ""


def test_a_cheap_model_sees_only_the_question_and_the_answer_and_it_replays(model, solve):
    fake = model(code("final_answer('Tomasz Wilk')", "A thought."), "WRONG: drop Wilk", final("Tomasz"))
    assert solve(fake.settings(), FIRST_NAME).answer == "Tomasz"
    (message,) = fake.bodies[1]["messages"]
    assert FIRST_NAME in message["content"] and "Tomasz Wilk" in message["content"]
    assert "A thought" not in message["content"] and "tools" not in fake.bodies[1]
    assert "drop Wilk" in fake.last_message() and len(fake.bodies) == 3
    assert [event["agent"] for event in solve.of("model")] == ["main", "main/form", "main"]

    recording = Recording(list(solve.events), offline=True)
    again = GaiaAgent(Settings(llm_provider="embedded")).solve(Question(FIRST_NAME), recording=recording)
    assert (again.answer, again.usage.tokens) == ("Tomasz", 330)


def test_its_approval_spares_the_solver_a_suspicion(model, solve):
    fake = model(final("Trinidad and Tobago"), "**OK**", final("changed"))
    assert solve(fake.settings(), "Which country?").answer == "Trinidad and Tobago"


def test_the_solver_has_the_last_word_over_it_and_over_clean_up(model, solve):
    assert (
        solve(model(final("van Dam"), "WRONG", final("van Dam")).settings(), FIRST_NAME).answer == "van Dam"
    )
    fake = model(final("17 km"), "WRONG: the task wants km", final("**17 km**"))
    assert solve(fake.settings(), "How far? Say km too.").answer == "17 km"
    assert "<answer>17</answer>" in fake.last_message(1)


@pytest.mark.parametrize(
    "failure", [error("openai", 400, "Flagged"), error("openai", 401, "Bad key"), "I would say maybe."]
)
def test_a_failure_of_that_request_never_costs_the_answer(model, solve, failure):
    result = solve(model(final("Tomasz"), failure).settings(), FIRST_NAME)
    assert (result.answer, result.stop_reason) == ("Tomasz", "final")


def test_without_a_verdict_in_time_the_shape_is_still_queried(model, solve, monkeypatch):
    monkeypatch.setattr(form_reviewer, "PATIENCE_SECONDS", 0.3)
    done = threading.Event()
    answers = [final("Tomasz"), final("Tomasz Wilk")]

    def reply(body):
        return answers.pop() if len(body["messages"]) > 1 else done.wait(60) and "OK"

    assert solve(model(reply).settings(), FIRST_NAME).answer == "Tomasz"
    done.set()


def test_a_critic_is_asked_about_the_form_instead(model, solve):
    fake = model(final("Tomasz"), "SUPPORTED")
    solve(fake.settings(stages_on="critic"), FIRST_NAME)
    assert len(fake.bodies) == 2 and "The answer's form" in text_of(fake.bodies[1])


@pytest.mark.parametrize(
    ("provider", "models", "more", "has_spare"),
    [
        ("openai", ["fake"], {}, True),
        ("google", ["gemini-3.8-flash", "gemini-3.5-flash-lite"], {}, True),
        ("google", ["gemini-3.8-flash"], {}, False),
        ("google", ["gemini-3.8-flash", "gemini-3.5-flash-lite"], {"llm_model": "gemini-3.8-flash"}, False),
        ("openrouter", ["google/gemma-4-31b-it:free"], {}, False),
        ("mistral", ["ministral-14b-latest"], {}, False),
        ("mistral", ["mistral-large-latest"], {"mistral_free_key": False}, True),
    ],
)
def test_a_key_with_few_requests_keeps_them(model, provider, models, more, has_spare):
    settings = model("x", models=models).settings(provider).but(**more)
    assert form_reviewer.has_request_to_spare(Router(settings)) is has_spare


def test_the_embedded_model_is_not_asked():
    assert not form_reviewer.has_request_to_spare(Router(Settings(llm_provider="embedded")))


@pytest.mark.parametrize(
    ("question", "answer", "is_safe"),
    [
        ("Which port is largest?", "Brim", True),
        ("How many of the crates that came by the late ferry on that wet day were opened?", "58", True),
        ("How many thousand came?", "17000", False),
        ("Which port is largest?", "Port Brim", False),
        ("Which country? Give its code.", "Malta", False),
        ("この町の名前をひらがなで答えてください", "青浜", False),
    ],
)
def test_only_a_plain_answer_to_a_plain_question_goes_unasked(question, answer, is_safe):
    assert form_reviewer.is_plainly_safe(answer, question) is is_safe


@pytest.mark.parametrize(("first", "second"), [("2.0", "2"), ("2.0", "3.0"), ("sixty", "sixty-one")])
def test_the_reply_to_a_question_of_form_is_taken(model, solve, first, second):
    assert solve(model(final(first), final(second)).settings(), "How many stars?").answer == second


def test_a_computed_float_loses_its_zero_with_no_call(model, solve):
    assert solve(model(code("final_answer(4 / 2)"), final("changed")).settings(), STARS).answer == "2"


@pytest.mark.parametrize("joint", ["\n", " "])
@pytest.mark.parametrize("end", [".", ""])
def test_prose_is_asked_for_the_bare_answer(model, solve, joint, end):
    prose = joint.join(["I read the table.", "It lists four ports.", f"The largest of them is Brim{end}"])
    fake = model(final(prose), final("Brim"))
    assert solve(fake.settings(), "What is the largest port's name?").answer == "Brim"
    assert "bare answer" in fake.last_message()


@pytest.mark.parametrize(
    "complaint", ["No code block provided.", "Nothing ran", "There was no code in my reply"]
)
def test_a_complaint_about_the_nudge_gives_way_to_the_bare_reply(model, solve, complaint):
    fake = model("fig, kiwi", final(complaint))
    assert solve(fake.settings(), FRUIT).answer == "fig, kiwi"
    assert "Was it your answer" in fake.last_message(1) and "('fig, kiwi')" in fake.last_message(1)


def test_a_complaint_is_never_an_answer(model, solve):
    fake = model("I will look at the shop's page.", final("No code block provided."))
    assert solve(fake.settings(), FRUIT).stop_reason == "no_answer"
    fake = model(final("kiwi, fig"), final("The order is right as it stands"))
    assert solve(fake.settings(), "List them in alphabetical order.").answer == "kiwi, fig"


def test_an_answer_may_come_from_a_reviewer(model, solve):
    fake = model(final("Ask"), "UNSUPPORTED: it should be Port Brim", final("Port Brim"))
    assert solve(fake.settings(stages_on="critic")).answer == "Port Brim"


@pytest.mark.parametrize(
    ("reply", "answer"),
    [("It is a code block.", "code block"), ("Nobody did.", "No one"), ("Hm.", "Code Red")],
)
def test_an_answer_may_share_words_with_the_nudge(model, solve, reply, answer):
    assert solve(model(reply, final(answer)).settings()).answer == answer


def test_a_quotation_that_reads_like_an_excuse_stands_if_the_model_insists(model, solve, tmp_path):
    line = "I can't find the key"
    (file := tmp_path / "play.txt").write_text(f"Ann: {line}")
    assert (
        solve(model(code("print(read('play.txt'))"), final(line)).settings(), "Ann's?", file).answer == line
    )
    assert solve(model(final(line)).settings(), "Ann's?", file).answer == ""
