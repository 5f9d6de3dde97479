"""The explorer in a live JupyterLab on loopback: the page and Python follow each other."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time

import nbformat
import pytest

import robustnb as rnb

CELLS = [
    "import robustnb as rnb\nresult = rnb.load('result.robustnb')\nresult",
    "w = rnb.explore(result)\nw",
]
RUN_IN_KERNEL = """async (code) => {
  const kernel = jupyterapp.shell.currentWidget.sessionContext.session.kernel;
  const request = { code: "import json", user_expressions: { value: code } };
  return (await kernel.requestExecute(request).done).content.user_expressions.value;
}"""
PATIENCE_SECONDS = 90


@pytest.fixture(scope="module")
def notebook_url(browser, binary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    rnb.save(binary, folder / "result.robustnb")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    cells = [nbformat.v4.new_code_cell(source) for source in CELLS]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / "look.ipynb")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    token = secrets.token_hex()
    homes = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_PATH", "IPYTHONDIR")
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"),
        *("--ip=127.0.0.1", f"--port={port}", "--ServerApp.port_retries=0"),
        f"--IdentityProvider.token={token}",
        "--LabApp.expose_app_in_browser=True",
        # JupyterLab would otherwise ask the internet for news, updates and extensions.
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    environment = os.environ | dict.fromkeys(homes, str(folder / "home"))
    with subprocess.Popen(command, cwd=folder, env=environment) as server:
        try:
            eventually(lambda: server.poll() is not None or is_listening(port))
            yield f"http://127.0.0.1:{port}/lab/tree/look.ipynb?token={token}"
        finally:
            server.terminate()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def eventually(read, expected=True):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (found := read()) != expected and time.monotonic() < deadline:
        time.sleep(0.1)
    assert found == expected


def test_page_and_python_follow_each_other(notebook_url, controls, binary):
    page = controls.page

    def python(expression):
        answer = page.evaluate(RUN_IN_KERNEL, f"json.dumps({expression})")
        assert answer["status"] == "ok", answer
        return json.loads(answer["data"]["text/plain"][1:-1])

    def reaches_python(expression, expected):
        eventually(lambda: python(expression), expected)

    page.set_default_timeout(1000 * PATIENCE_SECONDS)
    page.goto(notebook_url)
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
    )
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    assert controls.fact("Selected") == "4 of 30"
    assert "$a_b_c$" in page.locator(".robustnb-card").inner_text()
    assert {row[0] for row in controls.rows() if row[3]} == set(binary.selected_features)

    assert controls.press("Threshold", "Home", "ArrowRight") == "0.02"
    reaches_python("w.threshold", 0.02)
    size = python("len(w.selected_features)")
    assert controls.fact("Selected") == f"{size} of 30" != "4 of 30"
    controls.press("Threshold", "d", "d")  # As a notebook shortcut, this would delete the cell.
    assert page.locator(".jp-Notebook .jp-Cell").count() == len(CELLS)
    controls.root.get_by_role("searchbox").fill("twin")
    controls.click("twin")
    reaches_python("w.feature", "twin")

    controls.open("Cutoff")
    controls.press("Target specificity", "Home")
    controls.press("Prevalence", "Home")
    reaches_python("[w.view, w.prevalence]", ["cutoff", 0.001])
    assert controls.fact("Sensitivity") == python("f'{w.operating_point.sensitivity:.1%}'").replace(
        "100.0%", "100%"
    )
    controls.press("Cutoff", "End")
    reaches_python("w.cutoff", 1)

    python("setattr(w, 'cutoff', 0.333)")
    eventually(lambda: controls.press("Cutoff"), "0.333")
    found = binary.cutoff_result
    assert (
        controls.fact("Specificity")
        == f"{(found.predictions[0, found.y == 0] <= 0.333).mean():.1%}"
    )

    python("setattr(w, 'view', 'comparison')")
    controls.press("Margin", "Home")
    reaches_python("w.margin", 0)
    assert controls.fact("Verdict at this margin") == python("w.outcome")

    controls.open("Text")
    controls.choose("Format", "LaTeX")
    controls.click("Copy methods")
    controls.root.get_by_text("Copied.").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == rnb.methods_text(binary, "latex")

    saved = page.evaluate("jupyterapp.shell.currentWidget.model.toJSON()")
    # A warning of a missing font may come first.
    assert "image/png" in saved["cells"][1]["outputs"][-1]["data"]

    ink = "getComputedStyle(document.querySelector('.rnb-explorer')).color"
    light = page.evaluate(ink)
    page.evaluate(
        "jupyterapp.commands.execute('apputils:change-theme', {theme: 'JupyterLab Dark'})"
    )
    eventually(lambda: page.evaluate(ink) != light)
