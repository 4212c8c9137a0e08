import pytest

from agent.limits import Limits, Paused, Spending
from agent.models import embedded
from settings import Settings
from tests.fakes.server import Reply


def say(model, text, settings):
    messages = [{"role": "user", "content": text}]
    body = {
        "model": model,
        "messages": messages,
        "max_tokens": 1,
        "chat_template_kwargs": {"enable_thinking": False},
    }
    return embedded.chat(body, settings, Limits(settings, Spending()), lambda text: None)


def test_a_model_that_cannot_be_had_names_the_setting(serve, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.cached_assets_path", lambda *args, **options: tmp_path)
    hub = serve(lambda request: Reply({"error": "Not found"}, 404))
    with pytest.raises(Paused, match="EMBEDDED_MODEL"):
        say("nobody/nothing", "Hello", Settings(hf_endpoint=hub.url))


@pytest.mark.heavy
def test_memory_does_not_grow_with_every_request(monkeypatch):
    monkeypatch.setattr(embedded, "MAX_GROWTH_MB", 40)
    sizes = []
    for number in range(24):  # each leaves 11 MB behind
        say("HuggingFaceTB/SmolLM2-135M-Instruct", f"Say {number}", Settings())
        sizes.append(embedded._megabytes())
    assert max(sizes) - sizes[0] < 150
