import itertools
import threading

import pytest

from agent.stages.answer_form import form_problems
from tests.fakes.model import code, error, final, text_of

COUNT = "How many crates are there?"
EXCUSES = (
    *("Unable to retrieve the page", "I cannot watch videos", "I couldn’t find it", "Let me search"),
    *("The attachment is missing", "Insufficient information", "requests.exceptions.HTTPError: 404"),
)


@pytest.mark.parametrize(
    ("answer", "question", "said"),
    [
        ("", "Who?", "not a usable"),
        *[(excuse, "None of them won. Who lost?", "not a usable") for excuse in EXCUSES],
        ("I don't know", "What is the name of the ship?", "not a usable"),
        ("Unable to identify the ship", "What is the name of the ship?", "not a usable"),
        ("Unable To Determine", "Who?", "not a usable"),
        ("None", "None of them won. Who lost?", "really the answer"),
        ("Unknown", "Who?", "best guess"),
        ("a\nb", "Who?", "single line"),
        ("word " * 40, "Who?", "too long"),
        ("about sixty", COUNT, "a number"),
        ("3.14159", "Give it to two decimal places.", "2 decimal places"),
        ("3.5", "Round it to the nearest whole number.", "whole number"),
        ("17", "How far? Include the unit.", "unit"),
        ("kiwi, fig", "List them in alphabetical order.", "alphabetical"),
        (
            "mast, keel",
            "Put these in alphabetical order: mast, keel. Answer with commas between them.",
            "alphabetical",
        ),
        ("It is in room 1", "Where is it? Answer with the room's number only.", "a number"),
        ("10, 9", "List them in ascending order.", "ascending"),
    ],
)
def test_the_verifier_objects(answer, question, said):
    assert said in " ".join(form_problems(answer, question))


@pytest.mark.parametrize(
    ("answer", "question"),
    [
        ("58", COUNT),
        ("None", "What does the script print?"),
        ("Nan", "Who baked it?"),
        ("4", "How many stores with more than 100 units sold are there?"),
        ("4", "Give the number of rows with unit price above 3."),
        ("Oslo, Kyiv", "List the cities west to east; ties are broken alphabetically."),
        ("Côte d'Ivoire, Croatia", "List them in alphabetical order."),
        ("Oslo", "What is the closest town to the nearest station?"),
        ("02:15", "How much time passed? Answer as HH:MM."),
        ("None", "Which failed? Answer None if all passed."),
        ("fifty", "How many? Write it in words."),
        ("Zed Abel, Al Young", "List them in alphabetical order by surname."),
        ("9, 10", "List them in ascending order."),
        ("Oslo", "Count how many ships each port has. Which has most?"),
        ("I can't stay here any longer", "What does she say?"),
        ("Unknown Pleasures", "What is the album's title?"),
        *[(title, "What won?") for title in ("Don't Look Up", "Can't Find My Way Home", "Let Me Love You")],
        ("Sorry!", "Which board game was it?"),
        ("Do not bleach", "What is the warning on the label?"),
        ("N/A", "What is in that cell?"),
        ("none", "How many were left? If there were not any, respond with the word none."),
        ("ZeroDivisionError: division by zero", "What exception does the script raise?"),
        ("1998", "In what year did the rate, rounded to one decimal place, first reach 5.0?"),
        ("4", "How many entries have two decimal places?"),
        ("97", "What is the sum of the first 20 decimal digits of pi?"),
        ("Peru, Lima", "Which country comes first alphabetically, and what is its capital?"),
        ("Zed Abel, Al Young", "Give the names, sorted alphabetically on last name."),
        ("KeyError", "Which exception does the script raise?"),
    ],
)
def test_the_verifier_accepts(answer, question):
    assert form_problems(answer, question) == []


def test_a_right_form_costs_no_call(model, solve):
    fake = model(final(58))
    assert solve(fake.settings(), COUNT).answer == "58" and len(fake.bodies) == 1


def test_the_retry_is_told_what_was_wrong_and_thinks(model, solve):
    fake = model(final("Oslo\nBergen"), final("Oslo"))
    assert solve(fake.settings(llm_model="gpt-6-luna"), "What is the capital?").answer == "Oslo"
    assert "single line" in fake.last_message()
    assert [body["reasoning_effort"] for body in fake.bodies] == ["none", "medium"]


@pytest.mark.parametrize("retry", [final(""), final("many\nor more"), error("openai", 400, "Flagged")])
def test_a_retry_never_makes_it_worse(model, solve, retry):
    assert solve(model(final("sixty"), retry).settings(), COUNT).answer == "sixty"


def test_a_quota_keeps_a_sound_answer_and_pauses_on_a_faulty_one(model, solve):
    out = error("groq", 429, "tokens per day (TPD). Please try again in 2h3m.")
    assert solve(model(final(58), out).settings(stages_on="critic"), COUNT).answer == "58"
    assert solve(model(final("sixty"), out).settings(), COUNT).stop_reason == "paused"


def test_an_output_that_the_provider_refuses_is_left_out(model, solve):
    def reply(body):
        if "abab" in text_of(body):
            return error("openai", 400, "The prompt was filtered.")
        return final(4) if "provider refused" in text_of(body) else code("print('ab' * 2)")

    assert solve(model(reply).settings()).answer == "4"


def test_a_vote_tells_symbols_apart(model, solve):
    result = solve(model(final("C#"), final("C++"), final("C++")).settings(stages_on="vote"))
    assert result.answer == "C++" and result.confidence in ("2/2", "2/3")


def test_the_verifier_can_be_switched_off(model, solve):
    fake = model(final("sixty"), final(60))
    assert solve(fake.settings(stages_off="verify"), COUNT).answer == "sixty"


def test_a_plan_is_made_revised_and_kept(model, solve):
    fake = model("1. First plan", *[code(f"print({n})") for n in range(4)], "1. Second plan", final(1))
    result = solve(fake.settings(stages_on="plan"))
    assert "web_search" in text_of(fake.bodies[0]) and "First plan" in text_of(fake.bodies[1])
    assert (result.answer, result.plan) == ("1", "1. Second plan")


def test_a_number_is_computed_a_second_way(model, solve):
    fake = model(final(57), code("print(29 * 2)"), final(58))
    assert solve(fake.settings(stages_on="crosscheck"), COUNT).answer == "58"
    assert "independent way" in fake.last_message(1)


def test_a_cited_url_must_have_been_read(model, solve, serve):
    site = serve(lambda request: "<p>It is Oslo.</p>")
    cite = code("final_answer('Oslo')", f"According to {site.url}/a.")
    fake = model(cite, code(f"print(read('{site.url}/a'))"), cite)
    result = solve(fake.settings(stages_on="citations,correct", allowed_private_hosts=site.host))
    assert [bool(review["objections"]) for review in solve.of("review")] == [True]
    assert result.evidence == (f"read('{site.url}/a')",) and "without having read" in fake.last_message(1)


def test_self_correction_follows_the_critic_for_three_rounds(model, solve):
    rounds = [part for word in "bcd" for part in ("UNSUPPORTED: check the year", final(word))]
    fake = model(final("a"), *rounds, "never asked")
    assert solve(fake.settings(stages_on="critic,correct")).answer == "d"
    assert len(fake.bodies) == 7 and "check the year" in fake.last_message(2)


def test_a_vote_groups_equal_answers_and_stops_once_decided(model, solve):
    release, order = threading.Event(), itertools.count()
    replies = [
        lambda: release.wait(60) and final("Bergen"),
        lambda: final("St. Louis"),
        lambda: final("st louis"),
    ]
    fake = model(lambda _: replies[next(order)](), approves_form=True)
    result = solve(fake.settings(stages_on="vote"))
    release.set()
    assert (result.answer.lower().replace(".", ""), result.confidence) == ("st louis", "2/2")


def test_a_vote_survives_a_failed_attempt(model, solve):
    fake = model(error("openai", 400, "Flagged"), final("a"), final("b"), final("b"))
    result = solve(fake.settings(stages_on="vote", vote_runs=4))
    assert result.answer == "b" and result.confidence in ("2/2", "2/3")  # 2/2 if "a" is too late to matter


def test_a_subagent_has_its_own_context(model, solve):
    fake = model(
        code("print(researcher('Find the year.'))"),
        code("print('scratch')"),
        final("It was 1904."),
        final(1904),
    )
    assert solve(fake.settings(stages_on="subagents"), "When was it built?").answer == "1904"
    assert "When was it built" not in text_of(fake.bodies[1])
    assert "scratch" not in text_of(fake.bodies[3]) and "It was 1904." in fake.last_message()


@pytest.mark.parametrize("depth", ["standard", "full"])
def test_whole_depths_answer(model, solve, depth):
    def reply(body):
        last = body["messages"][-1]["content"]
        return (
            "SUPPORTED" if "Check their answer" in last else "1. Count." if "Plan how" in last else final(58)
        )

    assert solve(model(reply).settings(pipeline_depth=depth), COUNT).answer == "58"


def test_hints_carry_the_strategy_and_never_the_answer(model, solve, tmp_path):
    (tmp_path / "zanzibar.txt").write_text("zanzibar")
    question = "Which island is named in the harbour ledger, Zanzibar or Pemba?"
    fake = model(code("print(read('zanzibar.txt'))", "It is Zanzibar."), final("Zanzibar"), final("x"))
    settings = fake.settings(self_evolve=True, retriever_enabled=True)
    assert solve(settings, question, tmp_path / "zanzibar.txt").answer == "Zanzibar"
    solve(settings, "Which island is named in the harbour ledger?")
    assert "What worked on similar tasks" in fake.last_message(2) and ": read" in fake.last_message(2)
    assert (
        "zanzibar" not in (text_of(fake.bodies[-1]) + (settings.runs_dir / "hints.jsonl").read_text()).lower()
    )
