"""Runs app.py, or given arguments `gaia-agent`, with fake providers: as a script, or in a forked process."""

import os
import runpy
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
OAUTH_VARIABLES = ("OAUTH_CLIENT_ID", "OAUTH_CLIENT_SECRET", "OAUTH_SCOPES", "OPENID_PROVIDER_URL")


def main(arguments):
    if os.environ.get("SYSTEM") == "spaces":
        import spaces.reloading

        # On a Space, Gradio opens a code-reloading port to every network. A test must not.
        spaces.reloading.start_reload_server = lambda **options: None
    sys.path.insert(0, str(ROOT))
    if url := os.environ.get("FAKE_PROVIDERS_URL"):  # a pasted key goes to the catalogue's address
        from agent.models.catalogue import providers

        for name, row in providers().items():
            own = {"base_url": row.base_url and url, "key_check": "", "protocol": "chat"}
            providers()[name] = row.model_copy(update=own)
    if arguments:
        import cli

        sys.exit(cli.main(list(arguments)))
    runpy.run_path(str(ROOT / "app.py"), run_name="__main__")


def main_after_fork(folder, arguments, environment):
    """Take on a test's folder and variables, in a process that has imported Gradio already."""
    import gradio.oauth

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for name in OAUTH_VARIABLES:  # Gradio read these when it was imported
        setattr(gradio.oauth, name, environment.get(name))
    main(arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
