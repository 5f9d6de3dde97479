"""One progress bar with the time left: in a terminal, under papermill and in live Jupyter."""

import io
import sys
import threading
import time
from html import escape
from typing import Any, Protocol, Self, TextIO

from tqdm import tqdm

QUIET_SECONDS = 2.0


class View(Protocol):
    seconds_between: float

    def show(self, label: str, done: int, total: int, times: str) -> None: ...

    def clear(self) -> None: ...


class TerminalView:
    """One line, drawn over itself."""

    seconds_between = 0.5

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._bar: Any = None

    def show(self, label: str, done: int, total: int, times: str) -> None:
        if self._bar is None:
            layout = "{desc} |{bar}| {n}/{total}{postfix}"
            self._bar = tqdm(
                desc=label,
                total=total,
                initial=done,
                postfix=times,
                bar_format=layout,
                file=self._stream,
                dynamic_ncols=True,
                leave=False,
            )
        self._bar.n = done
        self._bar.set_postfix_str(times)

    def clear(self) -> None:
        if self._bar is not None:
            self._bar.close()


class LogView:
    """A plain line now and then, for output that goes to a file or a pipe."""

    seconds_between = 30.0

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def show(self, label: str, done: int, total: int, times: str) -> None:
        print(f"{label}: {done}/{total}, {times}", file=self._stream, flush=True)

    def clear(self) -> None:
        """A log keeps its lines."""


class CellView:
    """One output that is updated in place, so that the saved notebook keeps no trace of it."""

    seconds_between = 0.5

    def __init__(self) -> None:
        self._handle: Any = None

    def show(self, label: str, done: int, total: int, times: str) -> None:
        from IPython.display import display

        count = f"{done}/{total}, {times}"
        bar = f'<progress value="{done}" max="{total}" style="width:20em"></progress>'
        content = {"text/html": f"{escape(label)} {bar} {count}", "text/plain": f"{label}: {count}"}
        if self._handle is None:
            self._handle = display(content, raw=True, display_id=True)
        else:
            self._handle.update(content, raw=True)

    def clear(self) -> None:
        if self._handle is not None:
            self._handle.update({"text/plain": ""}, raw=True)


def notice(text: str) -> None:
    """Tell whoever is waiting why it takes long, where they see the progress bar."""
    stream = _terminal() or sys.stderr
    print(f"\r{text}\x1b[K" if stream.isatty() else text, file=stream, flush=True)


def _view() -> View:
    if (stream := _terminal()) is None:
        return CellView()
    return TerminalView(stream) if stream.isatty() else LogView(stream)


def _terminal() -> Any:
    """Standard error or, under papermill, papermill's own; None in live Jupyter."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    kernel: Any = getattr(shell, "kernel", None)
    if not hasattr(kernel, "get_parent"):
        return sys.stderr
    # A front end that someone is looking at accepts input; papermill does not.
    if kernel.get_parent().get("content", {}).get("allow_stdin", True):
        return None
    try:
        return open(sys.stderr.fileno(), "w", closefd=False)
    except io.UnsupportedOperation:  # The kernel has not redirected it, as on Windows.
        return sys.__stderr__


class ProgressBar:
    """Counts finished steps. A thread draws it, so the clock runs on during a long step."""

    def __init__(self, total: int, label: str | None, done: int = 0) -> None:
        self._total, self._label = total, label
        self._done = self._done_at_start = done
        self._started = self._last_step = time.monotonic()
        self._closed = threading.Event()
        self._painter: threading.Thread | None = None

    def __enter__(self) -> Self:
        if self._label is not None:
            self._painter = threading.Thread(target=self._paint, args=(_view(),), daemon=True)
            self._painter.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closed.set()
        if self._painter is not None:
            self._painter.join()

    def update(self, steps: int = 1) -> None:
        self._last_step = time.monotonic()
        self._done += steps

    def times(self) -> str:
        """The time so far and, once a step has finished, the time left."""
        now = time.monotonic()
        elapsed = f"{tqdm.format_interval(now - self._started)} elapsed"
        if self._done == self._done_at_start:
            return elapsed
        per_step = (self._last_step - self._started) / (self._done - self._done_at_start)
        waited = min(now - self._last_step, per_step)
        left = max(per_step * (self._total - self._done) - waited, 0)
        return f"{elapsed}, {tqdm.format_interval(left)} left"

    def _paint(self, view: View) -> None:
        pause, shown = QUIET_SECONDS, False
        while not self._closed.wait(pause):
            view.show(str(self._label), self._done, self._total, self.times())
            pause, shown = view.seconds_between, True
        if shown and self._done == self._total:
            view.show(str(self._label), self._done, self._total, self.times())
        view.clear()


def progress_bar(total: int, label: str | None, done: int = 0) -> ProgressBar:
    """A bar that stays hidden without a ``label`` and for the first two seconds.

    ``done`` counts steps that an earlier run finished; they do not enter the time left.
    """
    return ProgressBar(total, label, done)
