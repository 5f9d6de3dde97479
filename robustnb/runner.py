"""Executing a notebook through papermill, in the interpreter that is running."""

import builtins
import logging
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from robustnb.lazy import import_for_good

# The package raises these, with a message that needs no other explanation, for bad input.
INPUT_ERRORS = (ValueError, TypeError, OSError, ImportError)
_ERASE_LINE = "\x1b[K"


class NotebookFailed(Exception):
    """A cell raised an error, or the kernel died. The partly run notebook is saved."""


def execute(
    notebook: Path, executed: Path, parameters: Mapping[str, Any], *, preload: bool = False
) -> None:
    """Run ``notebook`` in the current folder, and save it with its outputs as ``executed``.

    ``preload`` does not suit a user's notebook, which may set things up before its imports.
    """
    from robustnb.notebook.kernel import started_kernel

    with _status_line() as announce, started_kernel(preload) as kernel:
        _execute_in(kernel, notebook, executed, parameters, announce)


def _execute_in(
    kernel: Any, notebook: Path, executed: Path, parameters: Mapping[str, Any], announce: Any
) -> None:
    # This takes seconds, in which the kernel starts.
    papermill = import_for_good("papermill")

    # Papermill's logger would report lines of the parameters cell that it cannot parse, and
    # repeat the errors that are raised here.
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    try:
        papermill.execute_notebook(
            _not_a_template(notebook),
            _not_a_template(executed),
            dict(parameters),
            kernel_name="python3",
            language="python",
            progress_bar=False,
            start_timeout=300,
            km=kernel,
            on_cell_start=announce,
        )
    except papermill.PapermillExecutionError as error:
        # Only the error's name leaves the kernel; the package's own kinds are all ValueErrors.
        kind = getattr(builtins, error.ename, ValueError)
        known = error.evalue and issubclass(kind, INPUT_ERRORS)
        raise NotebookFailed(error.evalue if known else f"{error.ename}: {error.evalue}") from None
    except RuntimeError as error:
        # A kernel that dies as it starts has no error class of its own.
        if not str(error).startswith("Kernel died"):
            raise
        raise NotebookFailed(
            "The notebook's kernel was killed, perhaps for lack of memory. The same command "
            "resumes; n_jobs=1 needs less memory."
        ) from None


def _not_a_template(path: Path) -> str:
    """Papermill fills in ``{name}`` in a path, and takes a path that begins like a URL for one."""
    return str(path.absolute()).replace("{", "{{").replace("}", "}}")


@contextmanager
def _status_line() -> Iterator[Any]:
    """Show, in a terminal, the heading of the section that is running."""

    def show(text: str) -> None:
        if sys.stderr.isatty():
            width = shutil.get_terminal_size().columns - 1
            print(f"\r{_ERASE_LINE}{text[:width]}\r", end="", file=sys.stderr, flush=True)

    def announce(cell: Any, cell_index: int) -> None:
        if cell.cell_type == "markdown" and cell.source.startswith("#"):
            show(cell.source.splitlines()[0].lstrip("# "))

    show("Starting")
    try:
        yield announce
    finally:
        show("")
