import datetime
from decimal import Decimal

import pytest

from tools import ToolError


def test_typed_values_survive_the_round_trip(context):
    values = [b"\xff", Decimal("0.10"), datetime.date(2020, 1, 2), datetime.datetime(2020, 1, 2, 3)]
    values += [datetime.timedelta(hours=30), datetime.time(4, 5), {"a": None}]
    assert context.isolated("copy:deepcopy", x=values) == values


def test_a_parser_can_load_the_tools_package(context):
    assert "Page 1 of 1" in context.isolated(
        "tools.support.paging:page", text="a", number=1, size=9, source="a"
    )


def test_a_crash_costs_one_call(context):
    with pytest.raises(ToolError, match="crashed"):
        context.isolated("os:abort")
    assert context.isolated("os:getcwd") == str(context.workspace)


def test_a_hang_is_cut_off(make_context):
    context = make_context(tool_timeout_seconds=0.5)
    with pytest.raises(ToolError, match="TOOL_TIMEOUT_SECONDS"):
        context.isolated("timeit:timeit", stmt="while True: pass")


def test_a_parser_cannot_follow_a_link_out(context, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    with pytest.raises(ToolError, match="Permission denied"):
        context.isolated("builtins:open", file=str(tmp_path / "private.txt"))
