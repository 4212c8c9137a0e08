"""The requests besides chat that OpenAI's API has. Each function makes one, and may raise a Fault."""

from pydantic import SecretStr

from agent.models.messages import Completion, Json
from agent.models.route import Provider, Route
from agent.models.transport import send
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
