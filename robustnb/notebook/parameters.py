"""A notebook's ``parameters`` cell: the one place that gives each option's type, default and help.

Nothing heavy is imported here, because ``robustnb --help`` reads these cells.
"""

import ast
import io
import json
import tokenize
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from robustnb.notebook import values
from robustnb.words import suggestion

NOTEBOOKS = ("analysis", "compare", "sweep", "benchmark", "validate")
READING = "Reading the file"
# Text that names a file or a column may hold commas and brackets, so it is never split blindly.
_KINDS_OF_TEXT = {
    **dict.fromkeys(["data", "result", "validation", "out", "cache_dir", "templates"], "path"),
    **dict.fromkeys(["target", "groups", "drop", "always_select", "allow_columns"], "column"),
    **dict.fromkeys(["models", "datasets"], "column"),
}


@dataclass(frozen=True)
class Parameter:
    """One line of the cell: ``name: kind = default  # help``, under a ``# section`` comment."""

    name: str
    kind: str
    default: Any
    help: str
    section: str

    @property
    def option(self) -> str:
        return as_option(self.name)

    @property
    def is_list(self) -> bool:
        return self.kind.startswith("list")

    @property
    def entry_kind(self) -> str:
        return self.kind.removeprefix("list").strip("[]") or "str"

    def convert(self, value: Any) -> Any:
        """The value in its declared type, whether it was typed as text or passed from Python."""
        if not self.is_list:
            return values.convert(self.name, self.kind, value)
        entries = values.as_list(value, split=self.entry_kind not in ("path", "column"))
        return [values.convert(self.name, self.entry_kind, entry) for entry in entries]


@dataclass(frozen=True)
class Notebook:
    """A notebook file. ``origin`` names the bundled notebook that it is, or is a copy of."""

    path: Path
    origin: str | None
    parameters: dict[str, Parameter]

    @property
    def is_bundled(self) -> bool:
        return self.path.parent == _bundled_folder()

    def parameter(self, name: str) -> Parameter:
        """The parameter of this name, written with dashes or underscores."""
        found = self.parameters.get(name.replace("-", "_"))
        if found is None:
            hint = suggestion(name, self.parameters)
            raise ValueError(f"{self.path.name} has no parameter {name!r}.{hint}")
        return found


def as_option(name: str) -> str:
    return "--" + name.replace("_", "-")


def _bundled_folder() -> Path:
    return Path(str(import_module("robustnb_notebooks").__file__)).parent


def bundled(name: str) -> Notebook:
    return read_notebook(_bundled_folder() / f"{name}.ipynb")


def find_notebook(name: str) -> Notebook:
    """The notebook at this path or, failing that, the bundled one of this name."""
    path = Path(name).expanduser()
    if path.is_file():
        return read_notebook(path)
    if name in NOTEBOOKS:
        return bundled(name)
    raise FileNotFoundError(
        f"There is no notebook {name!r}. Give the path of your own, or one of "
        f"{', '.join(NOTEBOOKS)}.{suggestion(name, NOTEBOOKS)}"
    )


def read_notebook(path: Path) -> Notebook:
    try:
        content = json.loads(path.read_bytes())
        origin = content["metadata"].get("robustnb", {}).get("notebook")
        cells = [c for c in content["cells"] if "parameters" in c["metadata"].get("tags", ())]
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{str(path)!r} is not a Jupyter notebook.") from None
    if not cells:
        raise ValueError(
            f"{str(path)!r} has no cell tagged 'parameters'. Tag one, or start from `robustnb new`."
        )
    try:
        parameters = _declared("".join(cells[0]["source"]))
    except SyntaxError as error:
        raise ValueError(
            f"Line {error.lineno} of the parameters cell in {str(path)!r} is not plain Python: "
            f"{error.msg}."
        ) from None
    return Notebook(path, origin, parameters)


def _declared(source: str) -> dict[str, Parameter]:
    statements = ast.parse(source).body
    comments: dict[int, str] = {}
    headings = {0: ""}
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT:
            line, column = token.start
            (comments if column else headings)[line] = token.string.lstrip("# ")
    parameters = {}
    for statement in statements:
        match statement:
            case ast.AnnAssign(target=ast.Name(name), annotation=annotation, value=value) if value:
                default = _literal(value)
                kind = ast.unparse(annotation).removesuffix(" | None")
            case ast.Assign(targets=[ast.Name(name)], value=value):
                default = _literal(value)
                kind = _kind_of(default)
            case _:
                continue
        kind = kind.replace("str", _KINDS_OF_TEXT.get(name, "str"))
        section = headings[max(line for line in headings if line < statement.lineno)]
        about = comments.get(statement.end_lineno or 0, "")
        parameters[name] = Parameter(name, kind, default, about, section)
    return parameters


def _literal(value: ast.expr) -> Any:
    try:
        return ast.literal_eval(value)
    except ValueError:  # An expression: only the kernel knows its value.
        return None


def _kind_of(default: Any) -> str:
    if isinstance(default, list | tuple):
        return f"list[{_kind_of(default[0]) if default else 'str'}]"
    return type(default).__name__ if isinstance(default, str | int | float) else "object"
