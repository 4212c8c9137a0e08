"""An open page does next to nothing while nothing changes."""

import itertools

from harness import reports
from harness.store.run_folder import RunFolder
from tests.ui.driving import Tab
from ui import run_cache
from ui.users import User


def test_each_of_many_runs_is_summarized_once(monkeypatch, tmp_path):
    runs = [RunFolder(tmp_path / f"run-{number}") for number in range(260)]
    summarized = []
    monkeypatch.setattr(reports, "summarize", lambda folder: summarized.append(folder) or "a summary")
    for folder in runs * 2:
        run_cache.summary(folder)
    assert summarized == runs
    runs[0].path.mkdir()
    runs[0].write_tasks([])
    run_cache.summary(runs[0])
    assert len(summarized) == 261


def test_a_slow_screen_rests_until_a_click_or_a_job(monkeypatch):
    tab = Tab()
    monkeypatch.setattr("time.thread_time", itertools.count(step=10).__next__)
    monkeypatch.setattr("ui.wiring._LONGEST_REST_SECONDS", 1000)
    listings = []
    monkeypatch.setattr(User, "runs", lambda user: listings.append(user) or {})
    drawn = {}

    def tick_draws():
        listings.clear()
        tab.call("refresh", "runs", drawn, tab.known)
        return bool(listings)

    assert [tick_draws(), tick_draws()] == [True, False]
    tab.click(do="dismiss")
    assert [tick_draws(), tick_draws()] == [True, False]
    with monkeypatch.context() as patch:
        patch.setattr(tab.jobs, "is_busy", lambda user: True)
        assert [tick_draws(), tick_draws()] == [True, True]
    assert [tick_draws(), tick_draws()] == [True, False]
