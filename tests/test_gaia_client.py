import pytest

from gaia_client import CourseClient, CourseUnreachable
from settings import Settings, UserError
from tests.fakes.course import HF_TOKEN
from tests.fakes.server import Reply


def client(fake, **settings):
    return CourseClient(Settings(**fake.settings(), **settings))


def test_questions_are_retried_and_then_cached(course):
    fake = course()
    fake.failures["/questions"] = [429, 503]
    first = client(fake).questions()
    fake.failures["/questions"] = [429] * 9
    assert client(fake).questions() == first and len(first) == 3


@pytest.mark.parametrize("reply", [Reply(status=429), "<html>Asleep</html>", [], Reply(status=404)])
def test_without_a_cache_practice_is_offered(course, serve, reply):
    course()
    with pytest.raises(CourseUnreachable, match="practice"):
        CourseClient(Settings(scoring_api_url=serve(lambda request: reply).url)).questions()


def test_retries_back_off_and_cap_the_wait_that_the_server_names(serve, monkeypatch):
    waits, asked = [], iter(["soon", "3600", "0", "0"])
    monkeypatch.setattr("urllib3.util.retry.time.sleep", waits.append)
    busy = serve(lambda request: Reply(status=503, headers={"Retry-After": next(asked)}))
    with pytest.raises(CourseUnreachable, match="answered 503"):
        CourseClient(Settings(scoring_api_url=busy.url)).random_question()
    assert (waits, len(busy.requests)) == ([1, 30, 4], 4)


def test_a_submission_is_sent_again_after_a_503(course):
    fake = course()
    fake.failures["/submit"] = [503]
    assert client(fake).submit("me", "https://code", {"t1": "2"}).correct_count == 1
    answers = [{"task_id": "t1", "submitted_answer": "2"}]
    assert fake.submissions == [{"username": "me", "agent_code": "https://code", "answers": answers}]


def test_a_missing_file_comes_from_the_dataset_and_only_the_hub_sees_the_token(course, tmp_path):
    fake = course(files={"a.txt": b"data"})
    client(fake, hf_token=HF_TOKEN).download("t1", "a.txt", tmp_path / "a.txt")
    assert (tmp_path / "a.txt").read_bytes() == b"data" and len(fake.hub.requests) == 1
    assert not any("Authorization" in request.headers for request in fake.api.requests)


@pytest.mark.parametrize(("token", "said"), [(None, "set HF_TOKEN"), ("hf_wrong", "accept the terms")])
def test_without_access_it_says_why(course, tmp_path, token, said):
    with pytest.raises(UserError, match=f"a.txt is missing.*404.*{said}"):
        client(course(files={"a.txt": b"data"}), hf_token=token).download("t1", "a.txt", tmp_path / "a.txt")


@pytest.mark.parametrize("name", ["metadata.parquet", "../test/metadata.jsonl", "Metadata.level1.parquet"])
def test_the_answers_are_never_fetched(course, tmp_path, name):
    fake = course()
    with pytest.raises(UserError, match="not that of an attachment"):
        client(fake, hf_token=HF_TOKEN).download("t1", name, tmp_path / name.split("/")[-1])
    assert not fake.hub.requests


def test_a_broken_download_leaves_no_file(serve, tmp_path):
    cut = serve(lambda request: Reply(b"abc", headers={"Content-Length": 99}))
    with pytest.raises(UserError, match="broke off"):
        CourseClient(Settings(scoring_api_url=cut.url)).download("t", "a", tmp_path / "a")
    assert not list(tmp_path.glob("*a*"))
