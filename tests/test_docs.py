"""The manual's examples run, and its links lead somewhere."""

import doctest
import importlib
import re
from pathlib import Path

import pytest
import yaml

import robustnb

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
WITH_DOCTESTS = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted((ROOT / "robustnb").rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(text_of(page))], ids=lambda page: page.name
)
def test_the_examples_of_a_page_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for example in EXAMPLE.findall(text_of(page)):
        exec(compile(example, page.name, "exec"), names)


@pytest.mark.parametrize("module", WITH_DOCTESTS)
def test_docstring_examples_give_what_they_show(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = doctest.testmod(importlib.import_module(module))
    assert outcome.attempted and not outcome.failed


def test_the_citation_names_this_version():
    assert yaml.safe_load(text_of(ROOT / "CITATION.cff"))["version"] == robustnb.__version__


def test_links_between_pages_exist():
    broken = [
        (page.name, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", text_of(page))
        if not (page.parent / link).exists()
    ]
    assert not broken
