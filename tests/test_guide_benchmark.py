"""The guide's benchmark, on small simulated stand-ins for its tables and their publishers."""

import json
import sys
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from benchmarks import guide, publishers
from benchmarks.common import Dataset


@pytest.fixture
def graphene(simulate):
    X, y = simulate("regression", n=96, p=6)
    compositions = {name: np.arange(96) % 8 for name in guide.COMPOSITION}
    unused = dict(ID=range(96), file_name="a", Thermodynamic_Probability=y, Fermi_energy=y)
    return X.assign(**compositions, **unused, Formation_energy=y)


@pytest.fixture
def sources(graphene, simulate, tmp_path, monkeypatch):
    """Local files in the publishers' layouts, in place of their addresses."""
    folder = tmp_path / "publishers"
    folder.mkdir()
    X, y = simulate("binary", n=20, p=3)
    labels = pd.DataFrame({"y": np.where(y == "cancer", 1, -1), "time": "19/07/2008 11:55:00"})
    with ZipFile(folder / "secom", "w") as archive:
        for name, table in {"secom.data": X, "secom_labels.data": labels}.items():
            archive.writestr(name, table.to_csv(sep=" ", header=False, index=False))
    with ZipFile(folder / "urban_land_cover", "w") as archive:
        for name, rows in {"training": X[:5], "testing": X[5:]}.items():
            archive.writestr(f"urban/{name}.csv", rows.assign(**{"class": y}).to_csv(index=False))
    graphene.to_csv(folder / "graphene_oxide", index=False)
    addresses = {file.name: file.as_uri() for file in folder.iterdir()}
    monkeypatch.setattr(publishers, "ADDRESSES", addresses)
    monkeypatch.setattr(publishers, "CACHE", tmp_path / "cache")
    return folder


@pytest.mark.parametrize(
    ("name", "shape", "target"),
    [
        ("secom", (20, 3), "Pass/Fail"),
        ("urban_land_cover", (20, 3), "class"),
        ("graphene_oxide", (96, 9), "Formation_energy"),
    ],
)
def test_a_published_table_is_fetched_once(sources, name, shape, target):
    first = publishers.published(name)
    (sources / name).unlink()
    assert (first.X.shape, first.y.name) == (shape, target)
    pd.testing.assert_frame_equal(publishers.published(name).X, first.X)


def test_the_archetypal_split_holds_out_the_same_rows_in_any_order(simulate):
    data = Dataset("table", *simulate("regression", n=60, p=4), "regression")
    train, test = guide.archetypal_split(data)
    _, after_shuffling = guide.archetypal_split(data.rows(np.random.default_rng(0).permutation(60)))
    assert len(test.y) == 12
    assert sorted([*train.y.index, *test.y.index]) == list(range(60))
    assert set(after_shuffling.y.index) == set(test.y.index)


def test_the_command_prints_and_writes_each_scenario(graphene, tmp_path, monkeypatch, capsys):
    unused = ["ID", "file_name", "Thermodynamic_Probability", "Fermi_energy"]
    entry = dict(name="graphene_oxide", file="g.csv", task="regression", groups=None, drop=unused)
    for name, text in {
        "data/g.csv": graphene.to_csv(index=False),
        "data/catalog.json": json.dumps([entry | {"target": "Formation_energy"}]),
        "reference/guide-test-rows.json": json.dumps({"graphene_oxide": list(range(16))}),
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    small = dict(outer_cv=4, inner_cv=2, n_bootstrap=4, n_iter=2, n_jobs=1, verbose=False)
    monkeypatch.setattr(guide, "GUIDE", small)
    out = tmp_path / "out"
    options = [f"--data-dir={tmp_path}", "--only=graphene_oxide", "--keep=0.5", f"--out={out}"]
    monkeypatch.setattr(sys, "argv", ["guide", *options])
    guide.main()

    scenarios = pd.read_csv(out / "scenarios.csv")
    titles = ["graphene_oxide, keep=0.5", "graphene_oxide by composition, keep=0.5"]
    assert list(scenarios["Scenario"]) == titles
    assert list(scenarios["Held out"].notna()) == [True, False]
    assert "Against the floor" in capsys.readouterr().out
    pages = {page.stem: page.read_text(encoding="utf-8") for page in out.glob("*.html")}
    assert "80 observations" in pages["graphene_oxide-0.5"]
    assert "floor of 8" in pages["graphene_oxide-0.5-battery"]
    assert "8 groups" in pages["graphene_oxide-by-composition-0.5"]
    assert all(title in pages["report"] for title in titles)
