"""The command deploy."""

import sys
from argparse import Namespace
from pathlib import Path

from cli.course import confirmed
from cli.text import plain
from harness.integrations.deploy import Space, files_to_publish, settings_to_offer, untracked
from harness.integrations.deploy_agent import own_agent
from settings import Settings, UserError


def deploy(arguments: Namespace, settings: Settings) -> int:
    space, names = Space(settings), files_to_publish(Path.cwd(), settings)
    if new := untracked(Path.cwd(), names):
        print("Not in git, but to be uploaded unless you put them in .gitignore:", file=sys.stderr)
        print(*(f"  {plain(name)}" for name in new), sep="\n", file=sys.stderr)
    if not (arguments.yes or confirmed(f"Upload {len(names)} files of code and docs to {space.url}?")):
        raise UserError("Nothing was uploaded. Answer y, or pass --yes.")
    space.publish(Path.cwd(), names, arguments.private, arguments.zerogpu)
    for name, value in own_agent(Path.cwd(), settings)[1].items():
        space.set_variable(name, value)
        print(plain(f"The Space's {name} is now {value}."), file=sys.stderr)
    for name, value in settings_to_offer(settings).items():  # --yes does not answer these
        question = f"Store {name} as a secret of the Space?"
        if name == "HF_TOKEN":
            question += " It may write to your account, and the Space can use your login instead."
        if confirmed(question):
            space.set_secret(name, value)
    print(space.url)
    return 0
