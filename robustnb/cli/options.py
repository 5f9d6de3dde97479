"""From the words on the command line to a request. The options come from the notebooks."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import typer
from typer.core import TyperCommand

import robustnb
from robustnb.cli.commands import COMMANDS, Command
from robustnb.cli.messages import in_command_terms
from robustnb.notebook.parameters import Notebook, Parameter, as_option, bundled, find_notebook
from robustnb.notebook.values import TRUTH
from robustnb.words import suggestion

_PLACEHOLDERS = {"int": "N", "float": "X", "path": "PATH", "column": "COL"}
_SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 110}


class UsageError(Exception):
    """The command line itself is wrong."""


@dataclass(frozen=True)
class Request:
    """``given`` has the values of each option that was typed, one for each time it was typed."""

    command: Command
    notebook: Notebook | None
    parameters: dict[str, Parameter]
    given: dict[str, list[Any]]

    @property
    def option_names(self) -> list[str]:
        return [name for name in self.parameters if name not in self.command.arguments]

    def value(self, name: str) -> Any:
        """The parameter's one value, or a list's entries, or else its default."""
        typed = self.given.get(name, [self.parameters[name].default])
        if len(typed) > 1:
            spelled = name.upper() if name in self.command.arguments else as_option(name)
            raise UsageError(f"{spelled} takes one value; got {', '.join(map(repr, typed))}.")
        return typed[0]

    def required(self, name: str) -> Any:
        if name not in self.given:
            usage = f"robustnb {self.command.name} {self.command.example}"
            raise UsageError(f"{name.upper()} is missing, as in `{usage}`.")
        return self.value(name)


class _SectionedCommand(TyperCommand):
    """Plain help in sections. Typer's own panels take longer to import than help should take."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        shown = [one for one in self.get_params(ctx) if not getattr(one, "hidden", False)]
        for title, members in groupby(shown, lambda one: getattr(one, "rich_help_panel", None)):
            with formatter.section(title or "Help"):
                formatter.write_dl([_help_row(one, ctx) for one in members])


def _help_row(parameter: Any, ctx: Any) -> tuple[str, str]:
    spelling, about = parameter.get_help_record(ctx)
    return spelling if parameter.param_type_name == "option" else parameter.name.upper(), about


def parse(words: Sequence[str]) -> Request | None:
    """The request, or None if the words only asked for help or the version."""
    if not words or words[0] in ("help", "-h", "--help"):
        _show_commands()
        return None
    if words[0] == "--version":
        print(f"robustnb {robustnb.__version__}")
        return None
    if words[0] not in COMMANDS:
        hint = suggestion(words[0], COMMANDS) or f" The commands are {', '.join(COMMANDS)}."
        raise UsageError(f"There is no command {words[0]!r}.{hint}")
    command = COMMANDS[words[0]]
    notebook = _notebook(command, words)
    parameters = {parameter.name: parameter for parameter in command.parameters(notebook)}
    typed = _typed(command, parameters, _with_flags_joined(words[1:], parameters))
    if typed is None:
        return None
    try:
        given = {name: _converted(parameters[name], values) for name, values in typed.items()}
    except ValueError as error:
        raise UsageError(in_command_terms(error, parameters)) from None
    return Request(command, notebook, parameters, given)


def _show_commands() -> None:
    app = typer.Typer(
        help=robustnb.__doc__,
        epilog="Start with `robustnb demo`. `robustnb COMMAND --help` lists a command's options.",
        add_completion=False,
        rich_markup_mode=None,
        context_settings=_SETTINGS,
    )

    @app.callback()
    def _(version: bool = typer.Option(False, "--version", help="Show the version.")) -> None: ...

    for command in COMMANDS.values():
        app.command(command.name, short_help=command.summary)(lambda: None)
    typer.main.get_command(app).main(["--help"], "robustnb", standalone_mode=False)


def _notebook(command: Command, words: Sequence[str]) -> Notebook | None:
    """Find ``--notebook`` first, because that notebook decides which other options exist."""
    if command.notebook is None:
        return None
    for word, following in zip(words, [*words[1:], ""], strict=True):
        option, equals, value = word.partition("=")
        if option == "--notebook" and (own := value if equals else following):
            return find_notebook(own)
    return bundled(command.notebook)


def _typed(
    command: Command, parameters: dict[str, Parameter], words: list[str]
) -> dict[str, list[Any]] | None:
    arguments = [name for name in command.arguments if name in parameters]
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(
        cls=_SectionedCommand,
        help=command.summary,
        epilog=f"\b\nExample:\n  robustnb {command.name} {command.example}",
        context_settings=_SETTINGS,
    )(_collector(command, parameters, arguments))
    program = f"robustnb {command.name}"
    try:
        typed = typer.main.get_command(app).main(words, program, standalone_mode=False)
    except typer.TyperException as error:
        raise UsageError(_explained(error, parameters, program)) from None
    if not isinstance(typed, dict):
        return None
    for name in arguments:
        by_position = _listed(typed.pop(name.upper()))
        typed[name] = [*by_position, *_listed(typed[name])]
    return {name: _listed(values) for name, values in typed.items() if _listed(values)}


def _listed(typed: Any) -> list[Any]:
    return [] if typed is None else list(typed) if isinstance(typed, list | tuple) else [typed]


def _collector(
    command: Command, parameters: dict[str, Parameter], arguments: list[str]
) -> Callable[..., dict[str, Any]]:
    """A function that returns what was typed, with the signature from which Typer makes options."""
    declared: dict[str, tuple[Any, Any]] = {}
    for name in arguments:
        about = parameters[name].help
        argument = typer.Argument(None, metavar=name.upper(), help=about, rich_help_panel="Input")
        declared[name.upper()] = (list[str] if name == arguments[-1] else str, argument)
    for name, parameter in parameters.items():
        kind = bool if parameter.kind == "bool" else list[str]
        declared[name] = (kind, _option(parameter, command.lists(name)))

    def collect(**typed: Any) -> dict[str, Any]:
        return typed

    keyword = inspect.Parameter.KEYWORD_ONLY
    collect.__annotations__ = {name: kind | None for name, (kind, _) in declared.items()}
    collect.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [inspect.Parameter(name, keyword, default=info) for name, (_, info) in declared.items()]
    )
    return collect


def _option(parameter: Parameter, listed: bool) -> Any:
    spelling, default = parameter.option, parameter.default
    if parameter.kind == "bool":
        spelling += "/" + as_option(f"no_{parameter.name}")
        default = "yes" if default else None
    elif isinstance(default, list | tuple):
        default = ",".join(map(str, default)) or None
    placeholder = _PLACEHOLDERS.get(parameter.entry_kind, "TEXT")
    return typer.Option(
        None,
        spelling,
        metavar=f"{placeholder},..." if parameter.is_list else placeholder,
        help=parameter.help + ("" if default is None else f"  [default: {default}]"),
        hidden=not listed,
        show_default=False,
        rich_help_panel=parameter.section or "Parameters",
    )


def _explained(error: Any, parameters: dict[str, Parameter], program: str) -> str:
    see_help = f" See `{program} --help`."
    if not hasattr(error, "possibilities"):
        return f"{error.format_message().rstrip('.')}.{see_help}"
    hint = suggestion(as_option(error.option_name.lstrip("-")), map(as_option, parameters))
    return f"There is no option {error.option_name}.{hint or see_help}"


def _with_flags_joined(words: Sequence[str], parameters: dict[str, Parameter]) -> list[str]:
    """Read ``--baseline false`` and ``--baseline=false`` as ``--no-baseline``."""
    opposites = {
        p.option: as_option(f"no_{p.name}") for p in parameters.values() if p.kind == "bool"
    }
    joined: list[str] = []
    for word in words:
        option, _, value = word.partition("=")
        if option in opposites and value.lower() in TRUTH:
            joined.append(option)
            word = value
        if not (joined and joined[-1] in opposites and word.lower() in TRUTH):
            joined.append(word)
        elif not TRUTH[word.lower()]:
            joined[-1] = opposites[joined[-1]]
    return joined


def _converted(parameter: Parameter, typed: list[Any]) -> list[Any]:
    values = [parameter.convert(value) for value in typed]
    return [[entry for value in values for entry in value]] if parameter.is_list else values
