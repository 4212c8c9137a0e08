"""The command deploy."""

import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from cli.course import confirmed
from cli.text import plain
from common import MEGABYTE
from harness.integrations import deploy_readme
from harness.integrations.deploy import GradioRefused, Space, settings_to_offer
from harness.integrations.deploy_files import Upload, prepare
from harness.integrations.deploy_static import as_static
from harness.submission import code_link
from settings import Settings, UserError
from tools.files.text import find_encoding


def deploy(arguments: Namespace, settings: Settings) -> int:
    """Publish the clone in the current folder as a Space, and print its address."""
    if arguments.static and arguments.zerogpu:
        raise UserError("A static Space has no hardware. Pass --static or --zerogpu, but not both.")
    space = Space(settings)
    upload = prepare(Path.cwd(), settings, arguments.include)
    _describe(upload)
    section = ""
    if arguments.describe:
        section = deploy_readme.describe(Path.cwd(), settings)
        _say(f"The Space's README will start with:\n\n{section}\n")
    megabytes = sum(len(content) for content in upload.files.values()) / MEGABYTE
    question = f"Upload {len(upload.files)} files ({megabytes:.1f} MB) to {space.url}?"
    if not (arguments.yes or confirmed(question)):
        raise UserError("Nothing was uploaded. Answer y, or pass --yes.")

    is_static = _create(space, arguments) == "static"
    if arguments.private:  # one that exists already keeps its visibility otherwise
        space.make_private()
    files = upload.files | {"README.md": deploy_readme.with_section(upload.files["README.md"], section)}
    if is_static:
        files = as_static(files, settings.space_id, code_link(settings))
    ignored = space.publish(files)
    _list("The Space's own .gitignore kept these out:", ignored)
    if is_static:  # it gets no secrets, since a static Space shows them to every visitor
        _say("This Space is static: it holds your code, and you run the agent on your own machine.")
    else:
        _configure(space, upload, settings)
    _offer_link(arguments, settings)
    print(space.url)
    return 0


def _describe(upload: Upload) -> None:
    """Name the files that the user may not expect to go along, and all that stays behind."""
    for reason in sorted(set(upload.left_out.values())):
        names = sorted(name for name, why in upload.left_out.items() if why == reason)
        _say(f"Left out ({reason}): {', '.join(names)}")
    missed = [f"{name} ({reason})" for name, reason in sorted(upload.missed.items())]
    _list("Your code names these, but the Space will not have them:", missed)
    if upload.left_out or upload.missed:
        _say("To add a file or a folder of this clone, pass --include PATH.")
    _list("Not in git, but to be uploaded unless you put them in .gitignore:", upload.untracked)
    _list("Data to be uploaded, because your code or --include names it:", upload.data)


def _create(space: Space, arguments: Namespace) -> str:
    """Create the Space unless it exists, and return its kind: "gradio" or "static"."""
    existing = space.sdk()
    if existing == "static":
        if not arguments.static:
            _say("A Space keeps its kind. For one that runs the agent, give another name after --space.")
        return "static"
    if existing:
        if arguments.static:
            raise UserError("That Space exists, and is not static. Give another name after --space.")
        return "gradio"
    if not arguments.static:
        try:
            space.create("gradio", arguments.private, arguments.zerogpu)
            return "gradio"
        except GradioRefused as refusal:
            _offer_static(refusal, arguments)
    space.create("static", arguments.private)
    return "static"


def _offer_static(refusal: GradioRefused, arguments: Namespace) -> None:
    """Raise UserError unless the user takes a static Space in place of the one that was refused."""
    _say(str(refusal))
    rule = "A free account gets two Spaces on ZeroGPU, once it is 30 days old and its email is verified."
    if not arguments.zerogpu:
        rule += " If yours is, answer n and pass --zerogpu."
    _say(rule)
    _say("The course asks only for a link to your code, and any account can have a static Space for that.")
    is_last_resort = arguments.yes and arguments.zerogpu
    if not (is_last_resort or confirmed("Make a static Space that holds the code?")):
        raise UserError("Nothing was uploaded. For a static Space, answer y or pass --static.")


def _configure(space: Space, upload: Upload, settings: Settings) -> None:
    """Give the Space its variables, and each secret that the user agrees to. --yes does not answer these."""
    for name, value in upload.variables.items():
        space.set_variable(name, value)
        _say(f"The Space's {name} is now {value}.")
    for name, value in settings_to_offer(settings).items():
        question = f"Store {name} as a secret of the Space?"
        if name == "HF_TOKEN":
            question += " It may write to your account, and the Space can use your login instead."
        if confirmed(question):
            space.set_secret(name, value)


def _offer_link(arguments: Namespace, settings: Settings) -> None:
    """Give the link for the course, and offer to make it the one that `submit` and the page send."""
    _say(f"The link to your code is {code_link(settings)}")
    if arguments.private:
        _say("The course asks for a public link, so make the Space public before you submit.")
    line = f"SPACE_ID={settings.space_id}"
    in_force = Settings.load().space_id
    if in_force == settings.space_id:
        return
    if not in_force and (arguments.yes or confirmed(f"Add {line} to .env, so that it is submitted?")):
        _add_to_dotenv(line)
        _say(f".env now has {line}, so submit and the page send that link.")
    else:
        _say(f"For submit and the page to send it, set {line} in .env.")


def _add_to_dotenv(line: str) -> None:
    path = Path(".env")
    encoding = "utf-8"
    if path.is_file() and find_encoding(path.read_bytes()).startswith("utf-16"):  # PowerShell's `>` writes it
        encoding = "utf-16"
    with path.open("a", encoding=encoding) as file:
        file.write(f"\n{line}\n")


def _list(heading: str, names: Iterable[str]) -> None:
    lines = [f"  {name}" for name in names]
    if lines:
        _say("\n".join([heading, *lines]))


def _say(text: str) -> None:
    print(plain(text), file=sys.stderr)
