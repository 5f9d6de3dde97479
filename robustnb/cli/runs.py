"""The commands that execute a notebook: one run into a folder, or a batch into its subfolders."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from hashlib import file_digest, sha256
from itertools import count
from pathlib import Path
from typing import Any

import robustnb
from robustnb.cli.batch import Job, jobs_of
from robustnb.cli.messages import in_command_terms, note, say, shown
from robustnb.cli.options import Request, UsageError
from robustnb.notebook.folder import RESULT_FILE, Folder, FolderInUse
from robustnb.notebook.naming import as_folder_name, stem
from robustnb.notebook.parameters import Notebook
from robustnb.runner import NotebookFailed, execute
from robustnb.words import suggestion

_INPUTS = ("data", "result", "validation", "templates")
_BATCH_PAGE = "report.html"


def run(request: Request) -> None:
    notebook = request.notebook
    assert notebook is not None
    typed = {name: given for name, given in request.given.items() if name in notebook.parameters}
    jobs = [_located(job, notebook) for job in jobs_of(notebook, request.value("config"), typed)]
    needs_data = request.command.name == "run" and not request.value("notebook")
    if needs_data and not all(job.parameters.get("data") for job in jobs):
        raise UsageError(
            "Name a table, as in `robustnb run cohort.csv --target diagnosis`, or try "
            "`robustnb demo`."
        )
    defaults = {name: parameter.default for name, parameter in request.parameters.items()}
    chosen = {name: request.value(name) for name in ("out", "overwrite") if name in request.given}
    first = defaults | jobs[0].parameters | chosen
    overwrite = bool(first.get("overwrite"))
    if len(jobs) > 1 and notebook.origin == "analysis":
        _check_all(jobs, defaults)
    usual = _usual_name(request, notebook, first, len(jobs))
    with _folder(first.get("out"), usual, notebook, overwrite) as folder:
        if len(jobs) == 1:
            say(f"Running {notebook.path.name} in {shown(folder.path)}/")
            _execute(notebook, jobs[0], folder)
        else:
            _execute_all(request, notebook, jobs, folder, overwrite)
    say(f"\n{folder.record['headline'].strip()}\n")
    say(f"Saved in {shown(folder.path)}/: {', '.join(folder.contents())}")


def _located(job: Job, notebook: Notebook) -> Job:
    """The job with whole paths, so that its executed notebook also runs from its own folder."""

    def locate(name: str, value: Any) -> Any:
        if isinstance(value, list):
            return [locate(name, one) for one in value]
        if not isinstance(value, str):
            return value
        path = Path(value)
        if name in _INPUTS and not path.exists():
            hint = suggestion(path.name, (other.name for other in path.parent.glob("*")))
            raise FileNotFoundError(f"There is no file {value!r}.{hint}")
        return str(path.absolute())

    paths = {name for name, one in notebook.parameters.items() if one.entry_kind == "path"}
    located = {name: locate(name, job.parameters[name]) for name in paths & job.parameters.keys()}
    return Job(job.name, job.parameters | (located if notebook.origin else {}))


def _usual_name(request: Request, notebook: Notebook, values: dict[str, Any], n_jobs: int) -> str:
    if n_jobs > 1:
        return f"{stem(request.value('config') or notebook.path)}-batch"
    if request.command.name == "demo":
        return "robustnb-demo"
    source = stem(values["data"]) if isinstance(values.get("data"), str) else "robustnb"
    return as_folder_name(f"{source}-{notebook.path.stem}")


@contextmanager
def _folder(out: str | None, usual: str, notebook: Notebook, overwrite: bool) -> Iterator[Folder]:
    """The named folder or, without one, the first of usual, usual-2, ... that loses nothing."""
    executed = notebook.path.name
    for number in count(1):
        folder = Folder(Path(out or (usual if number == 1 else f"{usual}-{number}")).absolute())
        if (folder.path / executed).resolve() == notebook.path.resolve():
            raise FileExistsError(
                f"The run would replace {executed!r}; name another folder with out=."
            )
        with ExitStack() as held:
            try:
                folder.check(executed, overwrite=overwrite)
                held.enter_context(folder.locked())
                folder.claim(executed, overwrite=overwrite)
            except (FileExistsError, FolderInUse):
                if out:
                    raise
                continue
            yield folder
            return


def _execute(notebook: Notebook, job: Job, folder: Folder) -> None:
    executed = folder.path / notebook.path.name
    # A run that is being overwritten keeps its notebook until the new one is complete.
    running = executed
    if folder.obstacle(executed.name):
        running = executed.with_suffix(".unfinished.ipynb")
    out = {"out": str(folder.path)} if "out" in notebook.parameters else {}
    try:
        execute(notebook.path, running, job.parameters | out, preload=notebook.is_bundled)
    except NotebookFailed as error:
        raise NotebookFailed(f"{error} (Partly run notebook: {str(running)!r})") from None
    running.replace(executed)
    files = [executed, *(folder.path / name for name in folder.record.get("files", ()))]
    folder.finish(files, folder.record.get("headline", "The notebook ran to its end."))


def _check_all(jobs: list[Job], defaults: dict[str, Any]) -> None:
    """Find a mistake in the last analysis of a batch before the first has started."""
    from robustnb.notebook import cohorts
    from robustnb.notebook.run import Run

    for job in jobs:
        try:
            checked = Run.of("analysis", defaults | job.parameters)
            if checked["data"] is not None:
                cohort = cohorts.read_cohort(checked)
                maker = robustnb.RobustModelMaker(**cohorts.maker_settings(checked, cohort))
                cohorts.audit(maker, cohort)
        except (ValueError, TypeError) as error:
            raise ValueError(f"In the run {job.name!r}: {error}") from None


def _execute_all(
    request: Request, notebook: Notebook, jobs: list[Job], batch: Folder, overwrite: bool
) -> None:
    folders = {job.name: Folder(batch.path / job.name) for job in jobs}
    keys = {job.name: _fingerprint(notebook, job) for job in jobs}
    waiting = [job for job in jobs if folders[job.name].record.get("key") != keys[job.name]]
    for job in waiting:
        folders[job.name].check(notebook.path.name, overwrite=overwrite)
    batch.clear()
    failed = []
    for number, job in enumerate(jobs, 1):
        done = job not in waiting
        say(f"Run {number} of {len(jobs)}: {job.name}{' (finished earlier)' if done else ''}")
        if done:
            continue
        try:
            folders[job.name].claim(notebook.path.name, overwrite=overwrite)
            _execute(notebook, job, folders[job.name])
            folders[job.name].note(key=keys[job.name])
        except NotebookFailed as error:
            note(in_command_terms(error, request.option_names))
            failed.append(job.name)
    finished = {name: folder for name, folder in folders.items() if name not in failed}
    pages, headline = _compare(notebook, finished, batch, jobs[0].parameters.get("templates"))
    if failed:
        raise NotebookFailed(
            f"{len(failed)} of {len(jobs)} runs failed: {', '.join(map(repr, failed))}. The others "
            f"are in {str(batch.path)!r}; the same command tries only the failed ones again."
        )
    batch.finish([*pages, *(folder.path for folder in folders.values())], headline)


def _compare(
    notebook: Notebook, folders: dict[str, Folder], batch: Folder, templates: str | None
) -> tuple[list[Path], str]:
    """Write the page that compares the saved analyses, and sum them up."""
    from robustnb.notebook.outputs import batch_headline

    files = {name: folder.path / RESULT_FILE for name, folder in folders.items()}
    saved = {name: file for name, file in files.items() if file.exists()}
    if notebook.origin not in ("analysis", "validate") or not saved:
        return [], "\n\n".join(f"{name}\n{one.record['headline']}" for name, one in folders.items())
    results = {name: robustnb.load(file, model=False) for name, file in saved.items()}
    page = robustnb.write_report(results, batch.path / _BATCH_PAGE, templates=templates)
    return [page], batch_headline(results)


def _fingerprint(notebook: Notebook, job: Job) -> str:
    """Changes with anything that would change the run: notebook, parameters, files or version."""
    parameters = {
        k: v for k, v in job.parameters.items() if k not in ("out", "overwrite", "n_jobs")
    }
    digest = sha256(json.dumps([robustnb.__version__, parameters], sort_keys=True).encode())
    sources = [notebook.path]
    for name in _INPUTS:
        value = parameters.get(name) or []
        for path in map(Path, value if isinstance(value, list) else [value]):
            sources += sorted(path.rglob("*")) if path.is_dir() else [path]
    for source in filter(Path.is_file, sources):
        with source.open("rb") as file:
            digest.update(file_digest(file, "sha256").digest())
    return digest.hexdigest()
