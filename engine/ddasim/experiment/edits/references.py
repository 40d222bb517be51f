"""Updates the references to groups, pools and phases when those are renamed, moved or deleted.

References are found by field name, in every record of the document: `group` and `groups` hold names of groups or
pools, and `phase` and `phases` hold phase numbers. A plot's settings name series, which begin with their group.
"""

from collections.abc import Callable, Mapping
from typing import Any

from ddasim.design.design import Design
from ddasim.design.schema import FrozenModel
from ddasim.experiment.edits.introspection import collect_stimuli
from ddasim.experiment.experiment import Experiment
from ddasim.experiment.queries import DELETED_PHASE
from ddasim.experiment.views import SeriesSettings

# Maps a record, and the records that contain it from the innermost outward, to new values of its fields.
type RecordUpdater = Callable[[FrozenModel, tuple[FrozenModel, ...]], dict[str, Any]]

# Saved results describe the design that produced them, and are marked stale when it changes.
_RESULT_FIELDS = {"fit_result", "recovery_result"}


def update_records(experiment: Experiment, updater: RecordUpdater, **changes: Any) -> Experiment:
    """Apply `changes` to `experiment`, and `updater` to every record of the result outside its design."""
    for field in Experiment.model_fields.keys() - Design.model_fields.keys() - _RESULT_FIELDS:
        changes[field] = _update_value(changes.get(field, getattr(experiment, field)), updater, ())
    changes = {field: value for field, value in changes.items() if value is not getattr(experiment, field)}
    return experiment.replace(**changes) if changes else experiment


def update_references(
    experiment: Experiment,
    *,
    names: Mapping[str, str | None] = {},
    numbers: Mapping[int, int | None] = {},
    **changes: Any,
) -> Experiment:
    """Apply `changes`, and map old names and phase numbers to new ones, where None means deleted.

    A reference to one deleted group keeps its name, so that it reports the missing group instead of selecting all.
    """
    pools, names = [], dict(names)
    for pool in changes.get("pools", experiment.pools):
        if members := [member for member in pool.members if names.get(member.group, member.group)]:
            pools.append(pool.replace(members=members))
        else:
            names[pool.name] = None

    def update_record(record: FrozenModel, _: object) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for field, value in record:
            match field, value:
                case "group" | "second_group", str():
                    fields[field] = names.get(value) or value
                case "phase", int():
                    fields[field] = numbers.get(value, value) or DELETED_PHASE
                case "groups", (str(), *_):
                    fields[field] = tuple(filter(None, (names.get(name, name) for name in value)))
                case "phases", (int(), *_):
                    fields[field] = tuple(filter(None, (numbers.get(number, number) for number in value)))
                case "hidden" | "series_order", (str(), *_):
                    fields[field] = tuple(_rename_series(experiment, names, name) for name in value)
                case "name", str() if isinstance(record, SeriesSettings):
                    fields[field] = _rename_series(experiment, names, value)
        return fields

    return update_records(experiment, update_record, **changes | {"pools": tuple(pools)})


def _rename_series(experiment: Experiment, names: Mapping[str, str | None], series_name: str) -> str:
    """A series is named after its group, alone or before a colon. A name that is also a stimulus's is unchanged."""
    prefixes = [name for name in experiment.series_names if f"{series_name}: ".startswith(f"{name}: ")]
    old_name = max(prefixes, key=len, default="")
    if old_name == series_name and any(old_name in stimuli for stimuli in collect_stimuli(experiment.groups).values()):
        return series_name
    return (names.get(old_name) or old_name) + series_name.removeprefix(old_name)


def _update_value(value: Any, updater: RecordUpdater, parents: tuple[FrozenModel, ...]) -> Any:
    """Return the same object if nothing in it changes, so that large data sets are not validated again."""
    match value:
        case (FrozenModel(), *_):
            elements = tuple(_update_value(element, updater, parents) for element in value)
            return value if all(new is old for new, old in zip(elements, value, strict=True)) else elements
        case FrozenModel():
            fields = {field: _update_value(child, updater, (value, *parents)) for field, child in value}
            fields = {field: child for field, child in fields.items() if child is not getattr(value, field)}
            fields |= {field: new for field, new in updater(value, parents).items() if new != getattr(value, field)}
            return value.replace(**fields) if fields else value
    return value
