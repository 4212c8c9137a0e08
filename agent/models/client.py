"""Speaks OpenAI's protocol, as most providers do. Each function makes one request, and may raise a Fault."""

from pydantic import SecretStr

from agent.models.faults import error_of
from agent.models.messages import Completion, Json
from agent.models.payload import with_extra_body
from agent.models.route import Provider, Route
from agent.models.tool_calls import rejected_calls
from agent.models.transport import ProviderResponse, expecting, send
from agent.task import Usage
from settings import ProviderSettings

_LOOKUP_SECONDS = 10


def list_models(
    provider: Provider, provider_settings: ProviderSettings, timeout: float = _LOOKUP_SECONDS
) -> dict[str, Json]:
    """Return the models that the provider lists, by id."""
    response = send(
        f"{provider.url(provider_settings)}/models",
        provider_settings.api_key,
        timeout,
        more_headers=provider.headers_for(provider_settings),
    )
    if not response.has_result or not isinstance(response.body.get("data"), list):
        raise response.as_fault()
    models = {}
    for row in response.body["data"]:
        if isinstance(row, dict) and "id" in row:
            name = str(row["id"]).removeprefix("models/")
            models[name] = row
    return models


def check_key(url: str, key: SecretStr | None) -> None:
    """Raise a Fault if that address refuses the key."""
    response = send(url, key, _LOOKUP_SECONDS)
    if response.status in (401, 403):
        raise response.as_fault()


def chat(route: Route, body: Json, timeout: float) -> Completion:
    """Send a chat request, and return its completion."""
    response = send(
        f"{route.url}/chat/completions",
        route.settings.api_key,
        timeout,
        more_headers=route.provider.headers_for(route.settings),
        body=with_extra_body(body, route),
    )
    error = error_of(response.body)
    # Groq refuses a call to a tool that was not declared, but says what the call was.
    if error.get("code") == "tool_use_failed" and error.get("failed_generation"):
        text = str(error["failed_generation"])
        return Completion(text, rejected_calls(text), headers=response.headers)
    if response.is_error or error.get("object") == "error":
        route.pacer.read(response.headers)
        raise response.as_fault()
    with expecting("the OpenAI format"):
        return _completion(response)


def transcribe(route: Route, audio: tuple[str, bytes], timeout: float) -> Completion:
    """Send a recording to /audio/transcriptions, and return its text."""
    response = send(
        f"{route.url}/audio/transcriptions",
        route.settings.api_key,
        timeout,
        body={"model": route.model},
        files={"file": audio},
    )
    if not response.has_result or "text" not in response.body:
        raise response.as_fault()
    text = str(response.body["text"]).strip()
    return Completion(text or "(no speech)")


def _completion(response: ProviderResponse) -> Completion:
    choices = response.body.get("choices") or [{}]
    message = choices[0].get("message") or {}
    finish_reason = str(choices[0].get("finish_reason") or "")

    content = message.get("content") or ""
    if isinstance(content, list):
        text_parts = [part for part in content if part.get("type") == "text"]
        content = "".join(part.get("text", "") for part in text_parts)

    counts = response.body.get("usage") or {}
    return Completion(
        text=str(content),
        tool_calls=list(message.get("tool_calls") or ()),
        cut_off=finish_reason in ("length", "model_length"),
        finish_reason=finish_reason,
        usage=_usage(counts),
        cache_write_tokens=_detail(counts, "cache_write_tokens"),
        headers=response.headers,
    )


def _usage(counts: Json) -> Usage:
    input_tokens = int(counts.get("prompt_tokens") or 0)
    output_tokens = int(counts.get("completion_tokens") or 0)
    total_tokens = int(counts.get("total_tokens") or 0)
    # Gemini counts thinking in the total only.
    uncounted = max(total_tokens - input_tokens - output_tokens, 0)
    return Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens + uncounted,
        cached_tokens=_detail(counts, "cached_tokens") or int(counts.get("prompt_cache_hit_tokens") or 0),
        reasoning_tokens=_detail(counts, "reasoning_tokens") or uncounted,
    )


def _detail(counts: Json, name: str) -> int:
    """Return one of the counts that break down the prompt's or the completion's tokens, or 0."""
    prompt_details = counts.get("prompt_tokens_details") or {}
    completion_details = counts.get("completion_tokens_details") or {}
    details = prompt_details | completion_details
    return int(details.get(name) or 0)
