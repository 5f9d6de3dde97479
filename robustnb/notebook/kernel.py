"""A Jupyter kernel of the running interpreter, for one notebook."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_core.utils import ensure_event_loop, run_sync

from robustnb.lazy import import_for_good


class _Manager(AsyncKernelManager):
    """Papermill leaves its connection to a borrowed kernel open, so this keeps hold of it."""

    connection: Any = None

    def client(self, **settings: Any) -> Any:
        self.connection = super().client(**settings)
        return self.connection


@contextmanager
def started_kernel(preload: bool) -> Iterator[AsyncKernelManager]:
    """With ``preload``, the kernel imports the analysis's libraries while the caller goes on."""
    arguments = [
        "--HistoryManager.hist_file=:memory:",
        # Its own log would report the interrupt with which every shutdown begins.
        "--IPKernelApp.log_level=CRITICAL",
        *([f"--ext={__name__}"] if preload else []),
    ]
    ensure_event_loop(prefer_selector_loop=True)  # On Windows, ZeroMQ needs that kind.
    with TemporaryDirectory() as private:
        manager = _Manager(
            kernel_name="python3",
            # With no folders to search, "python3" can only mean this interpreter.
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            # Other users of the machine could listen to a TCP port.
            transport="tcp" if os.name == "nt" else "ipc",
            connection_file=str(Path(private, "k.json")),
        )
        run_sync(manager.start_kernel)(extra_arguments=arguments)
        try:
            yield manager
        finally:
            # After Ctrl-C, do not wait for the running step.
            interrupted = isinstance(sys.exception(), KeyboardInterrupt)
            if run_sync(manager.is_alive)():
                run_sync(manager.shutdown_kernel)(now=interrupted or manager.connection is None)
            run_sync(manager.cleanup_resources)()
            if manager.connection is not None:
                manager.connection.stop_channels()


def load_ipython_extension(shell: Any) -> None:
    """IPython calls this in the kernel, before the first cell."""
    import_for_good("robustnb.notebook.cohorts")
