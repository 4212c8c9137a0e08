import itertools
import random

import pytest

from agent.history import fit
from agent.models.messages import Message, size
from agent.runtime.observation import Observation
from benchmarks.cacheable import cacheable_share
from tests.fakes.model import code, final, text_of

PAGE = "print(''.join(f'Line {{n}} of page {0} says little of note.\\n' for n in range(1050)))"
FACT = "print('x y z\\nz y x\\n' * 1500 + 'The harbour code is %s.\\n' % 'kestrel'.upper() + 'x y z\\nz y x\\n' * 1500)"


def conversation(steps, room=4000, seed=0):
    chance, turns = (
        random.Random(seed),
        [Message("system", "Rules. " * 400), Message("user", "Find the ferry.")],
    )
    for number in range(steps):
        text = "\n".join(
            f"row {chance.random()} of step {number}" for _ in range(chance.choice([2, 90, 900]))
        )
        turns += [
            Message("assistant", f"Step {number}"),
            Observation(text, "", f"output{number}.txt", "ferry", room),
        ]
    return turns


@pytest.mark.parametrize(
    ("steps", "budget", "compress"), [*itertools.product([1, 5, 40], [1500, 4000], [True, False])]
)
def test_every_request_fits_and_keeps_the_task_and_the_newest_step(steps, budget, compress):
    turns = conversation(steps, seed=steps)
    messages = fit(turns, budget, compress)
    assert size(messages) <= budget
    assert messages[:2] == turns[:2] and messages[-2] == turns[-2]


def test_old_outputs_shrink_in_batches():
    turns = conversation(30, room=2000)
    requests = [fit(turns[:end], 14000) for end in range(4, len(turns) + 1, 2)]
    rewrites = sum(new[: len(old)] != old for old, new in itertools.pairwise(requests))
    assert 0 < rewrites <= 6


def test_on_a_large_window_most_of_each_request_repeats_the_last_and_old_facts_stay():
    turns, requests, chance = conversation(0), [], random.Random(0)
    for number in range(60):
        rows = "".join(f"The ferry was seen in the harbour on day {chance.random()}\n" for _ in range(100))
        output = f"{rows}Its captain is Name{number}x.\n{rows}"
        turns += [Message("assistant", "Who is the captain?"), Observation(output, "", "a", "ferry", 95_000)]
        budget = 91_000 - chance.randrange(4000)
        assert "Shortened" not in "".join(message.text for message in fit(turns, 10**9))
        requests.append("".join(message.text for message in fit(turns, budget)))
        assert size(fit(turns, budget)) <= budget
    assert cacheable_share(requests) > 0.85 and cacheable_share(requests[-21:]) > 0.85
    assert all(f"Name{number}x" in requests[-1] for number in range(60))


def test_a_note_keeps_the_facts_and_says_how_to_get_the_rest():
    output = "filler text\n" * 100 + "The ferry leaves at 07:40.\n" + "filler text\n" * 100
    note = Observation(output, "", "output1.txt", "When does the ferry leave?", 4000).note("").text
    assert "07:40" in note and "read('output1.txt', find=" in note and len(note) < 700


def test_on_a_tight_budget_a_fact_from_the_first_page_stays_within_reach(model, solve):
    pages = [code(PAGE.format(number)) for number in range(8)]
    fake = model(code(FACT), *pages, code("print(read('output1.txt', find='harbour code'))"), final(1))
    solve(fake.settings(context_tokens=6000))
    assert "KESTREL" in fake.last_message() and "KESTREL" not in text_of(fake.bodies[-2])
    assert all(len(text_of(body)) / 3 + body["max_tokens"] < 6000 for body in fake.bodies)


def test_a_saved_output_that_looks_like_a_page_reads_back_as_printed(model, solve):
    page = "print('<html><body>' + '<p>filler</p>\\n' * 99 + '<img alt=\"\" data-berth=\"9\">')"
    fake = model(code(page), code("print(read('output1.txt', find='berth'))"), final(1))
    solve(fake.settings())
    assert 'data-berth="9"' in fake.last_message()


def test_on_a_large_window_each_page_is_shown_whole(model, solve):
    fake = model(*[code(PAGE.format(number)) for number in range(9)], final(1))
    solve(fake.settings(context_tokens=200_000))
    assert all(fake.last_message(number).count("says little") == 1050 for number in range(1, 10))


def test_compression_can_be_switched_off():
    turns = conversation(6, seed=3)
    budget = size(fit(turns, 10**9)) + 10
    assert fit(turns, budget, compress=False) == fit(turns, 10**9) != fit(turns, budget)


def test_a_question_that_cannot_fit_names_the_setting(model, solve):
    fake = model(final(1))
    assert "CONTEXT_TOKENS" in solve(fake.settings(context_tokens=2000), "word " * 5000).error
    assert not fake.bodies


def test_a_line_that_repeats_is_shown_once_with_its_count(model, solve):
    fake = model(code("print('a\\n' * 3 + 'All is well here.\\n' * 500 + 'end')"), final("x"))
    solve(fake.settings())
    shown = "Observation:\na\na\na\nAll is well here.\n[The line above stands 500 times in a row.]\nend"
    assert fake.last_message(1) == shown
