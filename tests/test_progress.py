import io
import sys
import time
from types import SimpleNamespace

import pytest

from robustnb import progress
from robustnb.progress import progress_bar


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    for view in (progress.TerminalView, progress.CellView):
        monkeypatch.setattr(view, "seconds_between", 0.01)


def wait_for(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_the_time_left_counts_down_and_ignores_restored_steps(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    bar = progress_bar(10, "Folds", done=4)
    clock.now = 30
    assert bar.times() == "00:30 elapsed"
    bar.update(2)
    assert bar.times() == "00:30 elapsed, 01:00 left"
    clock.now = 40
    assert bar.times() == "00:40 elapsed, 00:50 left"
    clock.now = 500
    assert bar.times() == "08:20 elapsed, 00:45 left"


def test_a_terminal_gets_one_line_even_before_the_first_step(monkeypatch, eager):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with progress_bar(4, "Folds") as bar:
        wait_for(lambda: "0/4" in terminal.getvalue())
        bar.update()
        wait_for(lambda: "1/4" in terminal.getvalue() and "left" in terminal.getvalue())
    assert "\n" not in terminal.getvalue()


def test_a_log_gets_a_plain_line_now_and_then_and_one_at_the_end(monkeypatch, eager):
    monkeypatch.setattr(sys, "stderr", log := io.StringIO())
    with progress_bar(500, "Folds") as bar:
        wait_for(log.getvalue)
        for _ in range(500):
            bar.update()
    first, last = log.getvalue().splitlines()
    assert first == "Folds: 0/500, 00:00 elapsed"
    assert last.startswith("Folds: 500/500")


def test_without_a_label_nothing_shows(capsys, eager):
    with progress_bar(2, None) as bar:
        bar.update()
        time.sleep(0.05)
    assert capsys.readouterr().err == ""


def test_live_jupyter_gets_one_output_that_ends_empty(monkeypatch, eager):
    import IPython.display

    created, updates = [], []
    handle = SimpleNamespace(update=lambda content, raw: updates.append(content))
    kernel = SimpleNamespace(get_parent=lambda: {"content": {"allow_stdin": True}})
    monkeypatch.setattr(IPython, "get_ipython", lambda: SimpleNamespace(kernel=kernel))
    monkeypatch.setattr(IPython.display, "display", lambda c, **_: created.append(c) or handle)
    with progress_bar(3, "<b>Folds"):
        wait_for(lambda: len(updates) > 2)
    assert len(created) == 1
    assert created[0]["text/html"].startswith("&lt;b&gt;Folds <progress")
    assert updates[-1] == {"text/plain": ""}
