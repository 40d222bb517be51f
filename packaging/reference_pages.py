"""Generate the manual's reference pages from the declarations, the argument parsers and the docstrings."""

import argparse
import inspect
import re
import typing
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

import ddasim
from ddasim.design.parameters import Parameter
from ddasim.io.toml_text import format_toml
from ddasim.models.built_in import BUILT_IN_MODELS
from ddasim_app.cli.main import COMMANDS

DOCS_DIRECTORY = Path(__file__).resolve().parent.parent / "docs"


def build_pages() -> dict[str, str]:
    """Return the text of each generated page by its file name."""
    sections = {
        "parameters.md": _iter_parameter_sections(),
        "command-options.md": _iter_command_sections(),
        "python-reference.md": _iter_python_sections(),
        "file-keys.md": _iter_file_sections(),
    }
    return {name: "\n\n".join(parts) + "\n" for name, parts in sections.items()}


def _format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cell.replace('|', r'\|') for cell in line)} |" for line in lines)


def _iter_parameter_sections() -> Iterator[str]:
    def build_row(parameter: Parameter) -> Sequence[str]:
        choices = (True, False) if isinstance(parameter.default, bool) else parameter.choices
        allowed = ", ".join(str(choice).lower() for choice in choices) or "{:g} to {:g}".format(*parameter.bounds)
        default = f"{parameter.default:g}" if parameter.is_numeric else str(parameter.default).lower()
        per, by_phase = "US" if parameter.per == "us" else parameter.per or "", "yes" * parameter.by_phase
        return f"`{parameter.key}`", parameter.symbol, default, allowed, per, by_phase, parameter.help

    yield "# Parameters"
    yield (
        "Each model's keys go in its own table of the [experiment file](files.md). A key that is *per* stimulus takes\n"
        "a number, or a table by name. A key that is marked under *phase* can also be set for one phase or one item.\n"
        "[The DDA model](model.md) and [Other models](other-models.md) have the equations."
    )
    for model in BUILT_IN_MODELS.values():
        yield f"## {model.title}: `[{model.name}]`"
        header = ("key", "symbol", "default", "allowed", "per", "phase", "meaning")
        yield _format_table(header, map(build_row, model.parameters))


def _iter_command_sections() -> Iterator[str]:
    def build_row(action: argparse.Action) -> tuple[str, str]:
        value = "" if action.nargs == 0 else str(action.metavar or action.dest.upper()) + " …" * (action.nargs == "+")
        return f"`{' '.join(filter(None, [', '.join(action.option_strings), value]))}`", (action.help or "") % ()

    rows_by_command = {}
    for name, module in COMMANDS.items():
        module.add_arguments(parser := argparse.ArgumentParser(add_help=False))
        rows_by_command[name] = [build_row(action) for action in parser._actions]
    common_rows = [row for row in rows_by_command["ablate"] if row in rows_by_command["run"]]
    yield "# Command options"
    yield "[Commands](commands.md) has examples and the exit statuses."
    yield "## Common options"
    yield _format_table(("argument", "meaning"), common_rows)
    for name, rows in rows_by_command.items():
        yield f"## ddasim {name}"
        summary = str(COMMANDS[name].__doc__)
        common_names = ", ".join(row[0] for row in rows if row in common_rows)
        yield f"{summary[0].upper()}{summary[1:]}." + (f" It takes {common_names}." if common_names else "")
        if other_rows := [row for row in rows if row not in common_rows]:
            yield _format_table(("argument", "meaning"), other_rows)


def _iter_python_sections() -> Iterator[str]:
    yield "# Python reference"
    yield "Every name is an attribute of `ddasim`. [Python](python.md) has examples."
    for name in sorted(set(ddasim.__all__) - {"__version__"}, key=lambda name: (name[0].isupper(), name)):
        member = getattr(ddasim, name)
        yield f"## {name}"
        if inspect.isfunction(member):
            signature = inspect.signature(member)
            parameters = [entry.replace(annotation=entry.empty) for entry in signature.parameters.values()]
            yield f"`{name}{signature.replace(parameters=parameters, return_annotation=signature.empty)}`"
        yield from _convert_docstring(inspect.cleandoc(member.__doc__ or ""))


def _convert_docstring(docstring: str) -> Iterator[str]:
    """Yield the Markdown blocks of a numpydoc docstring."""
    summary, *parts = re.split(r"\n+(\w+)\n-+\n", docstring.replace("``", "`"))
    yield summary
    for title, body in zip(parts[::2], parts[1::2], strict=True):
        entries = [[line.strip() for line in entry.splitlines()] for entry in re.split(r"\n(?=\S)", body)]
        if title in ("Returns", "Raises"):
            yield " ".join(f"{title} `{first}`{': ' if rest else '.'}{' '.join(rest)}" for first, *rest in entries)
        else:
            rows = [
                (f"`{name}`", kind, " ".join(rest))
                for first, *rest in entries
                for name, _, kind in [first.partition(" : ")]
            ]
            yield _format_table((title.lower().removesuffix("s"), "type", "meaning"), rows)


def _iter_file_sections() -> Iterator[str]:
    def build_row(name: str, field: FieldInfo) -> Sequence[str]:
        tables = [record.__name__ for record in _find_records(field.annotation)]
        kind = ", ".join(f"[{table}](#{table.lower()})" for table in tables)
        if field.is_required():
            return f"`{name}`", "required", kind
        if field.default in (None, "", (), {}) or isinstance(field.default, BaseModel):
            return f"`{name}`", "", kind
        default = list(field.default) if isinstance(field.default, tuple) else field.default
        return f"`{name}`", f"`{format_toml({'': default}).partition(' = ')[2].strip()}`", kind

    yield "# File keys"
    yield (
        "Every key of an experiment file, by table, with its default. [The experiment file](files.md) and the page on\n"
        "each feature say what the keys mean."
    )
    records: list[type[BaseModel]] = [ddasim.Experiment]
    for record in records:
        fields = dict(record.model_fields)
        if issubclass(record, ddasim.Experiment | ddasim.Group | ddasim.Phase):
            del fields["values"]  # the file has a table under each model's name instead
        for field in fields.values():
            records += [other for other in _find_records(field.annotation) if other not in records]
        yield f"## {record.__name__}"
        yield _format_table(("key", "default", "table"), (build_row(*entry) for entry in fields.items()))


def _find_records(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, typing.TypeAliasType):
        return _find_records(annotation.__value__)
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        return [annotation]
    return list(dict.fromkeys(record for argument in typing.get_args(annotation) for record in _find_records(argument)))


if __name__ == "__main__":
    for file_name, text in build_pages().items():
        (DOCS_DIRECTORY / file_name).write_text(text, encoding="utf-8")
