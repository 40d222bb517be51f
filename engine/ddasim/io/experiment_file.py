"""Reading and writing the experiment file, which is TOML."""

import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any

from ddasim import limits
from ddasim.atomic import AnyPath, open_atomic_writer
from ddasim.design.design import Design, Group, ModelValues, Phase
from ddasim.design.notation import ALL_STIMULI
from ddasim.design.parameters import expand_by_stimulus, validate_table
from ddasim.errors import InputError, add_error_context, format_suggestion
from ddasim.experiment.experiment import Experiment
from ddasim.models.registry import find_model, get_all_models, get_model
lazy from ddasim.io.migration import migrate
lazy from ddasim.io.toml_text import format_toml
lazy from ddasim.models.built_in import BUILT_IN_MODELS

FORMAT_VERSION = 2
_ALWAYS_WRITTEN = (
    "title", "model", "subjects", "seed", "cue_duration", "us_duration", "iti", "intensity", "one_network",
    "response_rule",
)  # fmt: skip
# The keys under which views and studies name the models that they run.
_MODEL_NAME_KEYS = ("model", "models", "compare")


def loads(text: str) -> Experiment:
    """Read the text of an experiment file, in any format version.

    Parameters
    ----------
    text : str
        TOML.

    Returns
    -------
    Experiment
        It may have invalid trials in a cell, which `simulate` reports.

    Raises
    ------
    InputError
        If the text is not a valid experiment file.
    """
    _validate_size(text)
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not valid TOML: {error}{_format_toml_hint(text, error)}") from None
    if not data:
        raise InputError("is empty")
    return from_dict(data)


def from_dict(data: dict[str, Any]) -> Experiment:
    """Build an experiment from plain data in the shape of the file.

    Parameters
    ----------
    data : dict
        With no ``"format"`` key it is read as format 1, which has other defaults than the constructors.

    Returns
    -------
    Experiment

    Raises
    ------
    InputError
        If a key is unknown or a value is invalid.
    """
    data = dict(data)
    version = data.pop("format", 1)
    if type(version) is not int or version < 1:
        raise InputError(f"should be {FORMAT_VERSION}, not {version!r:.40}", key="format")
    if version > FORMAT_VERSION:
        raise InputError(
            f"is in format {version}, and this ddasim reads up to {FORMAT_VERSION}; install a newer ddasim"
        )
    data = _nest_model_tables(migrate(data) if version < FORMAT_VERSION else data, Experiment)
    data["values"] = _remove_defaults(data["values"])
    if isinstance(data.get("groups"), list):
        if len(data["groups"]) > limits.MAX_GROUPS:
            raise InputError(f"has {len(data['groups']):,} groups, and the limit is {limits.MAX_GROUPS}")
        data["groups"] = [_read_group(group, number) for number, group in enumerate(data["groups"], 1)]
    experiment = Experiment.validate_fields(data)
    _validate_models(experiment)
    return experiment


def to_dict(experiment: Experiment) -> dict[str, Any]:
    """Return the file's data. Each model in use has all its values, so that a changed default changes no result."""
    _validate_models(experiment)
    required = experiment.model_dump(mode="json", include=set(_ALWAYS_WRITTEN), exclude_none=True)
    data: dict[str, Any] = {"format": FORMAT_VERSION} | {key: required[key] for key in _ALWAYS_WRITTEN}
    data |= experiment.model_dump(mode="json", exclude_defaults=True)
    if not any(data.get("phases", ())):
        data.pop("phases", None)
    values, groups = data.pop("values", {}), data.pop("groups")
    for group in groups:
        group |= group.pop("values", {})
        group["phases"] = [{"trials": ""} | phase for phase in group.pop("phases")]
        for phase in group["phases"]:
            phase |= phase.pop("values", {})
    sections = {
        key: data.pop(key)
        for key, value in list(data.items())
        if key not in Design.model_fields and key != "about" and isinstance(value, dict | list)
    }
    model_names = [
        experiment.model,
        *(name for _, by_model in experiment.iter_model_values() for name in by_model),
        *(name for name in _iter_model_names(sections) if name in BUILT_IN_MODELS),
    ]
    tables = {name: _add_defaults(name, values.get(name, {})) for name in dict.fromkeys(model_names)}
    return data | {experiment.model: tables[experiment.model], "groups": groups} | sections | tables


def dumps(experiment: Experiment) -> str:
    """Return the text of `experiment`'s file.

    Raises
    ------
    InputError
        If a parameter is unknown or out of bounds, since `loads` would refuse the text.
    """
    return format_toml(to_dict(experiment), inline=(*_ALWAYS_WRITTEN, "phases"))


def save(experiment: Experiment, path: AnyPath) -> None:
    """Write `experiment` to `path`, replacing the file only once the new one is complete.

    Raises
    ------
    InputError
        If the file cannot be written, or could not be loaded again.
    """
    with add_error_context(file=path):
        text = dumps(experiment)
        _validate_size(text)
    with open_atomic_writer(path) as file:
        file.write(text.encode())


def _validate_size(text: str) -> None:
    if len(text) > limits.MAX_EXPERIMENT_BYTES:
        size = f"{limits.MAX_EXPERIMENT_BYTES / 1e6:g} MB"
        raise InputError(f"is over the limit of {size} for an experiment; it needs less data or a smaller design")


def _validate_models(experiment: Experiment) -> None:
    """Validate what depends on the models' declarations, which `Experiment` does not know."""
    with add_error_context(key="model"):
        get_model(experiment.model)
    for scope, values in experiment.iter_model_values():
        with add_error_context(group=scope.group, phase=scope.phase, key=scope.item and f"item_values.{scope.item}"):
            for name, table in values.items():
                validate_table(get_model(name).parameters, table, in_phase=scope.phase is not None)
    for key in experiment.population:
        known = {p.key for model in get_all_models().values() for p in model.parameters if p.is_numeric}
        if key not in known:
            raise InputError(f'unknown numeric parameter "{key}"{format_suggestion(key, known)}', key="population")


def _read_group(group: Any, number: int) -> Any:
    if not isinstance(group, dict):
        return group
    with add_error_context(group=str(group.get("name", f"number {number}"))):
        group = _nest_model_tables(group, Group)
        if isinstance(group.get("phases"), list):
            group["phases"] = list(group["phases"])
            for index, phase in enumerate(group["phases"]):
                with add_error_context(phase=index + 1):
                    group["phases"][index] = _nest_model_tables(phase, Phase) if isinstance(phase, dict) else phase
    return group


def _nest_model_tables(level: dict[str, Any], record_type: type[Experiment | Group | Phase]) -> dict[str, Any]:
    """Validate the models' tables of one level of the file, and move them under `values`."""
    fields = record_type.model_fields.keys() - {"values"}
    values = {}
    for key in (key for key in level if key not in fields):
        if not find_model(key):
            raise InputError(f'unknown key "{key}"{_format_key_hint(key, sorted(fields))}')
        if not isinstance(level[key], dict):
            raise InputError("should be a table of parameters", key=key)
        validate_table(get_model(key).parameters, level[key], in_phase=record_type is Phase)
        if level[key]:
            values[key] = level[key]
    return {key: value for key, value in level.items() if key in fields} | {"values": values}


def _iter_model_names(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        for key, value in node.items():
            if key in _MODEL_NAME_KEYS:
                yield from (name for name in (value if isinstance(value, list) else [value]) if isinstance(name, str))
            yield from _iter_model_names(value)
    elif isinstance(node, list) and node and isinstance(node[0], dict):
        for element in node:
            yield from _iter_model_names(element)


def _format_key_hint(key: str, fields: list[str]) -> str:
    for model in get_all_models().values():
        if any(parameter.key == key for parameter in model.parameters):
            return f'; it is a parameter, so it goes in a model\'s table, such as "{model.name}"'
    return format_suggestion(key, [*fields, *get_all_models()])


def _map_table(model: str, table: dict[str, Any], function: Callable[[dict[str, Any], Any], dict[str, Any]]) -> Any:
    entries = {
        parameter.key: function(expand_by_stimulus(table.get(parameter.key, {})), parameter.default)
        for parameter in get_model(model).parameters
    }
    return {
        key: named[ALL_STIMULI] if set(named) == {ALL_STIMULI} else named for key, named in entries.items() if named
    }


def _add_defaults(model: str, table: dict[str, Any]) -> Any:
    return _map_table(model, table, lambda named, default: {ALL_STIMULI: default} | named)


def _remove_defaults(values: ModelValues) -> ModelValues:
    def remove_default(named: dict[str, Any], default: Any) -> dict[str, Any]:
        return {name: value for name, value in named.items() if (name, value) != (ALL_STIMULI, default)}

    tables = {model: _map_table(model, table, remove_default) for model, table in values.items()}
    return {model: table for model, table in tables.items() if table}


def _format_toml_hint(text: str, error: Exception) -> str:
    line = text.split("\n")[error.lineno - 1][:200] if isinstance(error, tomllib.TOMLDecodeError) else ""
    if re.search("[“”‘’„]", line):
        return '; use straight quotes (")'
    if "\N{NO-BREAK SPACE}" in line:
        return "; the line has a non-breaking space, so type its spaces again"
    if re.search(r"=\s*-?\d+,\d", line):
        return "; use a decimal point, not a comma"
    return ""
