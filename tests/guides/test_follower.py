"""The follower notices output that is not true, and corrects no more than that."""

import pytest

from tests.guides.follower import Follower, corrected


@pytest.mark.parametrize(
    ("shown", "printed"),
    [
        ("a  right  (3 s)\n", "a right (12 s)\n"),
        ("Saved in .runs/a\n", "Saved in .runs\\a\n"),
        ("one\n...\nfour\n", "one\ntwo\nthree\nfour\n"),
    ],
)
def test_what_varies_or_is_left_out_is_kept_as_shown(shown, printed):
    assert corrected(shown, printed) == shown


@pytest.mark.parametrize(
    ("shown", "printed", "expected"),
    [
        ("2 right (3 s)\n", "1 right (3 s)\n", "1 right (3 s)\n"),
        ("one\n", "one\ntwo\n", "one\ntwo\n"),
        ("one\n...\nfour\nfive\n", "one\ntwo\nfour\n5\n", "one\n...\nfour\n5\n"),
        ("...\ngone\n", "one\n", "one\n"),
    ],
)
def test_what_is_not_true_is_corrected(shown, printed, expected):
    assert corrected(shown, printed) == expected


def test_a_saved_file_is_run_and_its_output_is_filled_in():
    page = "```python save=hello.py\nprint('NAME')\n```\n\n```console\n$ python hello.py\n{}```\n"
    assert Follower({"NAME": "Ada"}).follow(page.format("")) == page.format("Ada\n")


@pytest.mark.parametrize("line", ["ask 'Why?'", "run --index 1,2", 'ask "Is it $5?"', "report a > b"])
def test_a_command_that_shells_read_differently_is_refused(line):
    with pytest.raises(AssertionError, match="Not every shell"):
        Follower({}).follow(f"```console\n$ gaia-agent {line}\n```")
