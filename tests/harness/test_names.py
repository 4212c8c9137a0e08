"""A file keeps its name in any script, and what earlier releases stored under a mangled one is still found."""

import pytest

from harness.store.run_folder import RunFolder
from tools.support.context import safe_name


@pytest.mark.parametrize(
    "name", ["बिक्री.txt", "விற்பனை.csv", "ยอดขายปีนี้.txt", "cafe\u0301.txt", "می\u200cرود.txt"]
)
def test_vowel_signs_and_accents_stay(name):
    assert safe_name(name) == name


def test_what_could_disguise_a_name_or_act_in_a_shell_does_not():
    assert safe_name("../a\u202etxt;$\0.exe") == "a_txt___.exe"


def test_an_earlier_releases_copy_and_task_folder_are_found(tmp_path):
    folder = RunFolder(tmp_path)
    assert folder.task_dir("बिक्री").name.startswith("ब_क_र_~")
    assert folder.attachment("t1", "बिक्री.txt").name == "बिक्री.txt"
    older_copy = tmp_path / "tasks/t1/files/ब_क_र_.txt"
    older_copy.parent.mkdir(parents=True)
    older_copy.touch()
    assert folder.attachment("t1", "बिक्री.txt") == older_copy
