"""Imports run one way, importing is free of side effects, and packaging misses nothing."""

import ast
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
# A module may import from its own layer and from those above it.
LAYERS = [
    {"__init__", "arrays", "cluster", "display", "files", "lazy", "progress", "words"},
    {"auc", "checks", "compiled", "provenance", "records"},
    {"checkpoints"},
    {"parallel"},
    {"data"},
    {"forests", "stats"},
    {"learners"},
    {"selection"},
    {"core"},
    {"study"},
    {"report", "widgets", "storage", "stored_model"},
    {"notebook"},
    {"runner"},
    {"cli"},
    {"__main__"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        names = []
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        yield from (name.split(".")[1] for name in names if name.startswith("robustnb."))


def test_imports_run_one_way():
    wrong_way = [
        f"{path.relative_to(ROOT)} imports robustnb.{part}"
        for path in (ROOT / "robustnb").rglob("*.py")
        for part in imported_parts(path)
        if part != "__version__"
        and DEPTH[part] > DEPTH[path.relative_to(ROOT).parts[1].removesuffix(".py")]
    ]
    assert not wrong_way


def test_importing_the_package_and_its_command_loads_no_heavy_library():
    code = "import sys, robustnb.cli; print(*{'numpy', 'pandas', 'papermill'} & set(sys.modules))"
    shown = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (shown.stdout.strip(), shown.stderr) == ("", "")


def test_every_subpackage_is_packaged():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(p.parent.relative_to(ROOT).parts) for p in (ROOT / "robustnb").rglob("*.py")}
    assert found == {name for name in listed if not name.startswith("robustnb_")}
