"""``robustnb new``: a copy of a bundled notebook, to edit."""

import shlex
from pathlib import Path

from robustnb.cli.options import Request
from robustnb.files import write_atomically
from robustnb.notebook.folder import check_free
from robustnb.notebook.parameters import NOTEBOOKS, bundled
from robustnb.words import suggestion


def copy_notebook(request: Request) -> None:
    name, out = request.value("notebook") or NOTEBOOKS[0], request.value("out")
    if name.endswith(".ipynb") and out is None:
        # `new sweep.ipynb` means that notebook, and `new mine.ipynb` the analysis under that name.
        name, out = Path(name).stem if Path(name).stem in NOTEBOOKS else NOTEBOOKS[0], name
    if name not in NOTEBOOKS:
        raise ValueError(
            f"There is no notebook {name!r}; choose from {', '.join(NOTEBOOKS)}."
            + suggestion(name, NOTEBOOKS)
        )
    path = Path(out or ".")
    path = path / f"{name}.ipynb" if path.is_dir() else path
    path = path if path.suffix == ".ipynb" else path.with_name(f"{path.name}.ipynb")
    check_free(path, request.value("overwrite"))
    write_atomically(path, bundled(name).path.read_bytes())
    print(f"Wrote {path}. Edit it in Jupyter, or run it:")
    print(f"  robustnb run --notebook {shlex.quote(str(path))}")
