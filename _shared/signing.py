"""Sending a key with a request."""

from collections.abc import Callable
from typing import Any

from pydantic import SecretStr


def bearer(key: SecretStr | None) -> Callable[[Any], Any] | None:
    """A key as `auth` for requests. A plain header could be replaced by the user's .netrc file."""

    def sign(request: Any) -> Any:
        request.headers["Authorization"] = f"Bearer {secret}"
        return request

    secret = key.get_secret_value() if key else None
    return sign if secret else None
