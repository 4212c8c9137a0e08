"""An OpenID provider that signs in whoever `next_user` names, for Gradio's real OAuth flow."""

import time
from urllib.parse import parse_qs, urlencode

from joserfc import jwt
from joserfc.jwk import RSAKey

from tests.fakes.server import Reply


def token_of(name):
    return f"hf_oauth_token_of_{name}"


class FakeOpenId:
    def __init__(self, serve):
        self.next_user, self._logins = "", {}
        self.failing = ""
        """A path that answers 503."""
        self._key = RSAKey.generate_key(2048, {"kid": "1"})
        self.url = serve(self._handle).url

    def environment(self, owner):
        return {
            "SYSTEM": "spaces",
            "SPACE_ID": f"{owner}/agent",
            "SPACE_AUTHOR_NAME": owner,
            "SPACE_REPO_NAME": "agent",
            "OAUTH_CLIENT_ID": "client",
            "OAUTH_CLIENT_SECRET": "client-secret",
            "OAUTH_SCOPES": "openid profile inference-api gated-repos",
            "OPENID_PROVIDER_URL": self.url,
        }

    def _handle(self, request):
        query = request.query
        if request.path == self.failing:
            return Reply("<h1>Service Unavailable</h1>", 503)
        if request.path == "/authorize":
            self._logins[query["state"]] = self.next_user, query["nonce"]
            back = urlencode({"code": query["state"], "state": query["state"]})
            return Reply(status=302, headers={"Location": f"{query['redirect_uri']}&{back}"})
        if request.path == "/token":
            name, nonce = self._logins[parse_qs(request.body.decode())["code"][0]]
            now = int(time.time())
            claims = {
                "iss": self.url,
                "aud": "client",
                "sub": name,
                "iat": now,
                "exp": now + 900,
                "nonce": nonce,
            }
            claims |= {"name": name, "preferred_username": name, "profile": "", "picture": ""}
            signed = jwt.encode({"alg": "RS256", "kid": "1"}, claims, self._key)
            return {
                "access_token": token_of(name),
                "token_type": "bearer",
                "scope": "openid profile",
                "expires_in": 900,
                "id_token": signed,
            }
        if request.path == "/keys":
            return {"keys": [self._key.as_dict(private=False)]}
        routes = {"authorization_endpoint": "authorize", "token_endpoint": "token", "jwks_uri": "keys"}
        return {"issuer": self.url, **{name: f"{self.url}/{path}" for name, path in routes.items()}}
