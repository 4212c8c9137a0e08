"""Makes `.venv` ready for start.py: builds it, updates it or repairs it, as the need may be."""

import shutil
import subprocess
import sys
import venv
from dataclasses import replace

from machine import features, installers, network, requirements, tether
from machine.installers import say
from machine.requirements import ROOT
from machine.venv_folder import SetUpRecord, VenvFolder, describe_python

VENV = VenvFolder(ROOT / ".venv")
# Nothing imports the libraries' tests. Only the app imports the others, and it compiles what it uses.
_NOT_COMPILED = r"site-packages[\\/](.*[\\/]tests|huggingface_hub|openai|playwright|yt_dlp)[\\/]"
_RETRY = (
    "The installation failed, for the reason above. Run this again to retry: what was downloaded is kept. "
    "Behind a proxy or a mirror, see docs/reference/install.md."
)


def ensure(for_tests: bool = False, again: bool = False) -> int:
    """Set `.venv` up unless it is ready, or in any case with `again`. Return 0 if it is ready now."""
    if not again and _is_ready(for_tests):
        return 0
    options = []
    if for_tests:
        options.append("--tests")
    if again:
        options.append("--again")
    try:
        return tether.run("machine.set_up", options, ROOT)
    except KeyboardInterrupt:
        say("The installation was stopped. Run this again to finish it.")
        return 1


def _is_ready(for_tests: bool) -> bool:
    record = VENV.record()
    if record.fingerprint != requirements.fingerprint():
        return False
    if for_tests and not record.for_tests:
        return False
    if record.left_out and record.python_kind != _this_python() and VENV.is_ours_to_change():
        return False  # this Python may have the missing wheels
    return VENV.is_whole()


def _set_up(for_tests: bool, again: bool) -> None:
    """Do the work of `ensure`, in the process that it starts."""
    if not VENV.is_ours_to_change() and not VENV.python_kind():
        sys.exit(f"{VENV.path} is not a working environment, nor ours to rebuild. Rename it, and retry.")
    with VENV.locked():
        if not again and _is_ready(for_tests):  # another start.py did the work while this one waited
            return
        say(f"Installing into {VENV.path}. This takes about a minute on a fast network.")
        left_out = _install(for_tests, again)
    for feature in left_out:
        say(f"No wheel was found for this Python and system. {features.describe(feature)}")
    if left_out:
        say(f"Everything else works. {features.HOW_TO_ADD}")


def _install(for_tests: bool, again: bool) -> list[features.Feature]:
    """Repair the folder, install into it and record that. Return the features that were left out."""
    before = VENV.record()
    is_whole = VENV.is_whole()
    unfinished = replace(before, fingerprint="")
    VENV.save(unfinished)
    if VENV.is_ours_to_change() and _needs_this_python(before, again):
        _give_this_python(before)
        is_whole = False
    unfinished = replace(unfinished, python_kind=VENV.python_kind(), location=str(VENV.path))
    VENV.save(unfinished)
    _give_pip()

    for_tests = for_tests or before.for_tests
    VENV.downloads.mkdir(exist_ok=True)
    try:
        left_out = installers.install(VENV, requirements.everything(for_tests), afresh=again or not is_whole)
    except installers.InstallFailed:
        if is_whole:  # as when the tests' tools cannot be fetched: the program still runs
            VENV.save(before)
        raise
    shutil.rmtree(VENV.downloads, ignore_errors=True)
    _compile()
    finished = replace(
        unfinished,
        fingerprint=requirements.fingerprint(),
        for_tests=for_tests,
        left_out=[feature.name for feature in left_out],
    )
    VENV.save(finished)
    return left_out


def _needs_this_python(before: SetUpRecord, again: bool) -> bool:
    """Whether the folder must get the running Python. One that works with another Python keeps that."""
    kind = VENV.python_kind()
    has_moved = before.location not in ("", str(VENV.path))
    is_another_kind = before.python_kind not in ("", kind)  # as when the system's Python was upgraded
    if not kind or has_moved or is_another_kind:
        return True
    is_complete = requirements.PROJECT in VENV.packages() and not before.left_out  # the project comes last
    return kind != _this_python() and (again or not is_complete)


def _give_this_python(before: SetUpRecord) -> None:
    """Make the folder an environment of the running Python. Its packages stay if that Python can use them."""
    if (before.python_kind or VENV.python_kind()) != _this_python():
        _remove_packages()
    VENV.remove_package("pip")  # its command names the old interpreter
    VENV.remove_interpreter()
    VENV.made_here.touch()
    venv.create(VENV.path, symlinks=sys.platform != "win32")


def _give_pip() -> None:
    """Install pip unless it runs. The sandbox's installer needs it too."""
    if "pip" in VENV.packages():
        if _runs("pip", "install", "--help"):
            return
        if VENV.is_ours_to_change():
            VENV.remove_package("pip")
    if not _runs("ensurepip", "--default-pip"):
        sys.exit("This Python cannot install pip. On Debian or Ubuntu, run: sudo apt install python3-venv")


def _remove_packages() -> None:
    """Remove every package, and tell the user how to get back those that they added."""
    added = VENV.added_by_user()
    if added:
        listing = VENV.path / "your-packages.txt"
        with listing.open("a", encoding="utf-8") as file:
            file.writelines(f"{requirement}\n" for requirement in added)
        say(f"It was made for another Python, so it is rebuilt without what you added: {', '.join(added)}.")
        say(f'To get those back, run: "{VENV.python}" -m pip install -r "{listing}"')
    VENV.remove_packages()


def _compile() -> None:
    """Write the byte-code now. The sandbox may not write it, and would compile pandas for every question."""
    say("Compiling the packages.")
    folders = [*VENV.site_packages(), ROOT / "agent", ROOT / "tools"]
    paths = [str(folder) for folder in folders]
    # A few packages hold files that are not meant to compile, so a failure says nothing.
    _runs("compileall", "-qq", "-j", "0", "-x", _NOT_COMPILED, *paths)


def _this_python() -> str:
    """Return the kind of the Python that runs this."""
    return describe_python(sys.executable).kind


def _runs(module: str, *arguments: str) -> bool:
    """Run a module quietly with the folder's Python, and return whether it succeeded."""
    command = [VENV.python, "-I", "-m", module, *arguments]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    return result.returncode == 0


if __name__ == "__main__":
    tether.hold_on()
    network.settle_proxy_variables()
    try:
        _set_up(for_tests="--tests" in sys.argv, again="--again" in sys.argv)
    except KeyboardInterrupt:  # Windows sends it to start.py too, which says what happened
        sys.exit(1)
    except (installers.InstallFailed, subprocess.CalledProcessError):
        sys.exit(_RETRY)
    except OSError as error:
        sys.exit(f"{error}\nIf gaia-agent is running elsewhere, close it. {_RETRY}")
