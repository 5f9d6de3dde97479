"""The ``robustnb`` command. Each command loads its libraries only when it runs."""

import sys
import warnings
from collections.abc import Sequence
from functools import cache

from robustnb.cli.messages import in_command_terms, note
from robustnb.cli.options import UsageError, parse
from robustnb.lazy import import_for_good
from robustnb.runner import INPUT_ERRORS, NotebookFailed

FAILED, MISUSED, INTERRUPTED = 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. An error is one line on standard error."""
    options: Sequence[str] = ()
    try:
        request = parse(sys.argv[1:] if arguments is None else list(arguments))
        if request is None:
            return 0
        options = request.option_names
        module, function = request.command.action.split(":")
        with warnings.catch_warnings():
            note_once = cache(note)
            warnings.showwarning = lambda message, *_, **__: note_once(f"Warning: {message}")
            getattr(import_for_good(f"robustnb.cli.{module}"), function)(request)
    except UsageError as error:
        return _fail(str(error), MISUSED)
    except (*INPUT_ERRORS, NotebookFailed) as error:
        return _fail(in_command_terms(error, options), FAILED)
    except KeyboardInterrupt:
        return _fail("Interrupted. The same command resumes from the finished folds.", INTERRUPTED)
    return 0


def _fail(message: str, status: int) -> int:
    note(f"robustnb: {message}")
    return status
