import io
import sys

import pytest

from tagvote import progress


@pytest.fixture
def work(monkeypatch):
    """A step whose items take so many seconds each, on a clock of its own."""
    clock = [0]
    monkeypatch.setattr(progress, "monotonic", lambda: clock[0])

    def items(count, seconds):
        for item in range(count):
            clock[0] += seconds
            yield item

    def run(count, seconds):
        with progress.step("Describing photos"):
            list(progress.with_progress(items(count, seconds), count))

    return run


def test_a_file_gets_the_share_done_and_the_time_left(work, capsys):
    work(10, 5)
    assert capsys.readouterr().err.splitlines() == [
        "Describing photos        30% in 00:15, 00:35 left",
        "Describing photos        60% in 00:30, 00:20 left",
        "Describing photos        90% in 00:45, 00:05 left",
    ]


def test_a_short_step_is_silent_and_three_hours_fill_one_screen(work, capsys):
    work(14, 1)
    assert not capsys.readouterr().err
    work(3 * 3600, 1)
    assert 36 < len(capsys.readouterr().err.splitlines()) < 60


def test_a_terminal_gets_a_bar_and_no_lines(work, monkeypatch):
    terminal = type("Terminal", (io.StringIO,), {"isatty": lambda _: True})()
    monkeypatch.setattr(sys, "stderr", terminal)
    work(10, 5)
    assert "% |" in terminal.getvalue() and "\n" not in terminal.getvalue()
