"""Keeping finished tasks on disk, so that an interrupted run resumes."""

import io
import pickle
import tempfile
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path
from types import FunctionType
from typing import Any
from uuid import uuid4

import cloudpickle
from sklearn.utils import check_random_state

from robustnb.files import write_atomically
from robustnb.provenance import library_versions
from robustnb.records import RecordError, pack, unpack


class Checkpoints:
    """One file for each task, named by all that its value depends on.

    ``shared`` holds what the tasks have in common, such as the data's hash and the settings, and
    ``tasks`` what tells them apart. ``classes`` are the dataclasses that their values hold.
    """

    def __init__(
        self, folder: str | Path, shared: Any, tasks: Iterable[Any], classes: Sequence[type] = ()
    ) -> None:
        root = Path(folder).expanduser()
        try:
            root.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=root).close()
        except OSError as error:
            raise ValueError(f"cache_dir must be a folder that can be written; {error}.") from None
        common = _digest((library_versions(), shared))
        self._paths = [root / f"{_digest((common, task))}.checkpoint" for task in tasks]
        self._classes = classes

    def restore(self) -> dict[int, Any]:
        """The values of the finished tasks by position. A damaged one counts as unfinished."""
        done = {}
        for position, path in enumerate(self._paths):
            try:
                with path.open("rb") as file:
                    done[position], _ = unpack(file, self._classes)
            except (FileNotFoundError, RecordError):
                continue
        return done

    def keep(self, position: int, value: Any) -> None:
        write_atomically(self._paths[position], pack(value))


class _Describer(pickle.Pickler):
    """Writes equal settings as equal bytes, which are only hashed and never loaded."""

    def reducer_override(self, value: Any) -> Any:
        # SciPy's distributions hold NumPy's global generator, which no run draws from.
        if value is check_random_state(None):
            return str, ("global generator",)
        # Code from a notebook or a script can change under the same name.
        if isinstance(value, type | FunctionType) and (
            value.__module__ == "__main__" or "<" in value.__qualname__
        ):
            return bytes, (cloudpickle.dumps(value),)
        return NotImplemented


def _digest(value: Any) -> str:
    described = io.BytesIO()
    describer = _Describer(described, protocol=4)
    describer.fast = True  # Otherwise the bytes depend on which equal objects are the same one.
    try:
        describer.dump(value)
    except (pickle.PicklingError, RecursionError, TypeError, ValueError):
        return uuid4().hex  # What cannot be described is never taken for an earlier run's.
    return sha256(described.getvalue()).hexdigest()[:40]
