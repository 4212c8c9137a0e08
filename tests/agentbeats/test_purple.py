import base64
from pathlib import Path

import pytest

from tests.agentbeats.wire import message, post, reason, send, state, streamed
from tests.fakes.model import KEY, code, final, text_of


def file(name, content, **more):
    return {"raw": base64.b64encode(content).decode(), "filename": name, **more}


def test_progress_is_streamed_before_the_answer(purple):
    events = streamed(post(purple(), "SendStreamingMessage", message("Add 2 and 3, then double it.")))
    *updates, artifact, end = events[2:]
    said = [reason(update["statusUpdate"]) for update in updates]
    assert said[-3:] == ["calculate succeeded.", "A self-check succeeded.", "s2 = s1 * 2"]
    assert artifact["artifactUpdate"]["artifact"]["parts"] == [{"text": "10"}]
    assert state(end["statusUpdate"]) == "completed"


def test_no_answer_is_a_failed_task_with_the_reason(purple):
    task = send(purple(), "What is the capital of Peru?")
    assert (state(task), "declines" in reason(task), "artifacts" in task) == ("failed", True, False)


@pytest.mark.parametrize(
    ("parts", "why"),
    [
        ([" "], "empty"),
        (["What is in it?", {"url": "file:///notes.txt"}], "http"),
        (["What is in them?", *[file("a.txt", b"a")] * 33], "at most 32"),
    ],
)
def test_an_invalid_question_is_rejected(purple, parts, why):
    task = send(purple(), *parts)
    assert (state(task), why in reason(task)) == ("rejected", True)


def test_the_agent_gets_files_sent_as_bytes_and_by_address(purple, model, serve):
    site = serve(lambda _: b"4")
    names = ("a.txt", "2-A.txt", "file.txt", "far.txt")
    fake = model(code(f"final_answer(sum(int(open(name).read()) for name in {names}))", f"Key: {KEY}"))
    url = purple(fake.settings(allowed_private_hosts=(site.host,)))
    parts = [file("../../a.txt", b"1"), file("A.txt", b"2"), file("", b"3", mediaType="text/plain")]
    response = post(
        url, "SendStreamingMessage", message("Their sum?", *parts, {"url": f"{site.url}/far.txt"})
    )
    artifact = streamed(response)[-2]["artifactUpdate"]["artifact"]
    assert (artifact["parts"], artifact["metadata"]["input_tokens"]) == ([{"text": "10"}], 100)
    assert KEY not in response.text
    assert [path.parent.name for path in Path().rglob("a.txt")] == ["files"]


def test_a_file_at_a_private_address_is_not_fetched(purple, model, serve):
    site, fake = serve(lambda _: b"4"), model(final("7"))
    task = send(purple(fake.settings()), "Which digit?", {"url": f"{site.url}/far.txt"})
    assert "private" in task["artifacts"][0]["metadata"]["attachment_error"]
    assert not site.requests
    assert "far.txt" in text_of(fake.bodies[0])
