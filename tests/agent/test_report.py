"""Reports for people, and messages that reach an agent at work."""

import openpyxl
import pytest

from agent import GaiaAgent
from agent.runtime.replay import Recording
from agent.runtime.steering import Steering, messages_in
from agent.stages.small_model import SmallCodeAgent
from agent.task import Question, Reading
from cli import main
from tests.fakes.model import KEY, code, error, final, text_of

PAGE = "<p>The probe has flown <b>3.2 million km</b> since May. It isn’t done.</p>"
ASKED = "How far has the probe flown?"


def is_explaining(body):
    return "explain the result" in text_of(body)


@pytest.fixture
def site(serve):
    return serve(lambda request: PAGE)


def test_a_report_keeps_units_and_has_checked_sources_and_its_chart(model, site, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["fuel", 4210])
    book.active.append(["water", 17])
    book.save(tmp_path / "log.xlsx")
    work = (
        f"import openpyxl; print(read('{site.url}/a'), list(openpyxl.load_workbook('log.xlsx').active.values))\n"
        "open('chart.png', 'w').write('x'); open('mine.txt', 'w').write('It is lost.')\n"
        "print(read('mine.txt'), 'https://made-up.example says: It is lost.')"
    )
    draft = (
        f'3.2 million km\nIt is far [1].\n\n[1] {site.url}/a "has flown 3.5 million km"\n'
        '[2] log.xlsx, cell B2 "$4,210"\n[3] mine.txt "It is lost."\n[4] https://made-up.example "It is lost."'
    )
    second = draft.replace("3.5", "3.2").replace("B2", "B1").replace('[3] mine.txt "It is lost."\n', "")
    fake = model(code(work), final("3.2 million km"), draft, second)
    agent = GaiaAgent(fake.settings(allowed_private_hosts=site.host))
    result = agent.run(ASKED, tmp_path / "log.xlsx", report=True)

    assert result.answer == "3.2 million km" and len(fake.bodies) == 4
    assert "exact string" not in text_of(fake.bodies[0])
    sent_back = fake.last_message(3)
    assert "not in what was read" in sent_back and "**3.2 million km** since May" in sent_back
    assert "[2] log.xlsx: the quotation is in another cell" in sent_back
    assert "[3] mine.txt: it was never read" in sent_back
    assert result.report == (
        "3.2 million km\n\nIt is far [1].\n\n![chart.png](chart.png)\n\n**Sources**\n\n"
        f"- [1] <{site.url}/a>: “has flown 3.2 million km”\n"
        "- [2] log.xlsx, cell B1: “$4,210”\n"
        "- [4] <https://made-up.example>: “It is lost.” **Not verified: it was never read.**"
    )
    assert [source.is_verified for source in result.sources] == [True, True, False]
    assert result.doubts == ("source [4] could not be verified",)


@pytest.mark.parametrize("answer", ["-12.5%", "None", "I could not find it. " * 30 + "Sorry."])
def test_a_reports_answer_is_left_as_given_also_at_the_step_limit(model, answer):
    fake = model("1,500", f"FINAL ANSWER: {answer}", "Because.")
    result = GaiaAgent(fake.settings(), max_steps=1).run("How many is it?", report=True)
    assert (result.stop_reason, result.report) == ("max_steps", f"{answer}\n\nBecause.")
    assert "1500" not in text_of(fake.bodies[1]) and not any("form" in doubt for doubt in result.doubts)


def test_the_answer_stands_if_it_cannot_be_explained(model):
    fake = model(code("final_answer(f'{6 * 7} kg')"), error("openai", 400, "No."))
    result = GaiaAgent(fake.settings()).run("What is 6 times 7 kg?", report=True)
    assert (result.report, result.doubts) == ("42 kg", ("its explanation could not be written",))


def test_a_quotations_page_is_put_right_and_earlier_turns_count_as_read(model):
    earlier = (Reading("https://a.org/r.pdf", "## Page 1\nIntro.\n## Page 2\nIt flew 3 km."),)
    fake = model(final("3 km"), f'It did [1]. {KEY}\n[1] https://a.org/r.pdf, p. 1 "flew 3 km"')
    question = Question(ASKED, earlier_readings=earlier, wants_report=True)
    result = GaiaAgent(fake.settings()).solve(question)
    assert [(source.place, source.problem) for source in result.sources] == [("page 2", "")]
    assert KEY not in result.report + result.explanation and not result.doubts


def test_the_source_of_a_small_models_answer_is_found_for_it(model, site):
    fake = model(code(f"print(read('{site.url}'))"), final("3.2 million km"), "The page says so.")
    agent = GaiaAgent(fake.settings(allowed_private_hosts=site.host), agent_class=SmallCodeAgent)
    (source,) = agent.run(ASKED, report=True).sources
    assert source.is_verified and source.quote == "The probe has flown **3.2 million km** since May."
    assert len(fake.last_message()) < 200


def test_a_judge_settles_and_explains_a_vote_that_the_critic_has_seen(model):
    answers = ["1 km", "2 km"]

    def reply(body):
        text = text_of(body)
        assert "exact string" not in text
        is_judge = "Colleagues gave" in text
        if is_explaining(body):
            return "By the judge." if is_judge else "By a voter."
        if "A colleague has answered" in text:
            return "SUPPORTED"
        return final("1,500 m" if is_judge else answers.pop())

    settings = model(reply).settings(stages_on="vote,critic", stages_off="verify", vote_runs=2)
    assert GaiaAgent(settings).run(ASKED, report=True).report == "1,500 m\n\nBy the judge."


def test_the_citations_stage_sees_a_url_inside_the_answer(model, solve, site):
    fake = model(code(f"print(read('{site.url}/ab'))"), final(f"far ({site.url}/a)"), final("far"))
    solve(fake.settings(stages_on="citations", stages_off="verify", allowed_private_hosts=site.host))
    assert f"You cite {site.url}/a without" in fake.last_message(2)


def test_ask_prints_the_report_alone(model, monkeypatch, capsys):
    fake = model(code("final_answer(f'{-1 / 8:.1%}')"), "It fell [1].\n\n[1] https://a.org/x")
    for name, value in fake.environment().items():
        monkeypatch.setenv(name, value)
    assert main(["ask", "By how much does 8 change to become 7?", "--report"]) == 0
    printed = capsys.readouterr()
    assert (
        printed.out.startswith("-12.5%\n\nIt fell [1].") and "Not verified: it was never read" in printed.out
    )
    assert "The sources are sent back" in printed.err


# Steering


def sending(steering, message, reply):
    """A reply of the model's, during which the user sends a message."""

    def send(body):
        steering.send(message)
        return reply

    return send


def test_a_message_reaches_the_next_step_wherever_it_arrives_and_the_run_replays(model):
    steering = Steering()
    fake = model(
        sending(steering, "In miles.", code("print(1)")),
        sending(steering, f"Round it. {KEY}", final("1.9 miles")),
        final("2 miles"),
        sending(steering, "No, in feet.", "Two miles."),
        final("10,560 ft"),
        "In feet.",
    )
    agent = GaiaAgent(fake.settings(stages_off="verify"), max_steps=2)
    question = Question(ASKED, wants_report=True)
    events = []
    result = agent.solve(question, steering=steering, on_event=events.append)

    assert result.report == "10,560 ft\n\nIn feet." and result.stop_reason == "final"
    assert "In miles." in fake.last_message(1) and "one step left" not in text_of(fake.bodies[1])
    assert "Round it." in text_of(fake.bodies[2]) and "No, in feet." in text_of(fake.bodies[4])
    assert KEY not in text_of(fake.bodies[-1]) + str(events)
    assert len(messages_in(events)) == 3 and steering.unheard() == []
    steering.send("Too late.")
    assert steering.unheard() == ["Too late."]

    again = []
    replayed = agent.solve(question, recording=Recording(events, offline=True), on_event=again.append)
    assert (replayed.report, messages_in(again)) == (result.report, messages_in(events))
    assert len(fake.bodies) == 6


def test_a_message_gives_more_steps_at_the_limit_and_the_critic_hears_it_after_a_resume(model, solve):
    steering = Steering()
    first = model(sending(steering, "Only the first.", code("print(1)")), "FINAL ANSWER: a", final("c"))
    options = {"stages_off": "verify", "agent_max_steps": 1}
    assert solve(first.settings(**options), steering=steering).answer == "c"

    (heard,) = solve.of("steer")
    recording = Recording(solve.events[: heard["seq"] + 1])
    second = model(final("b"), "SUPPORTED")
    result = solve(second.settings(stages_on="critic", **options), recording=recording)
    assert (result.answer, result.stop_reason) == ("b", "final")
    assert [text_of(body).count("Only the first.") for body in second.bodies] == [1, 1]
