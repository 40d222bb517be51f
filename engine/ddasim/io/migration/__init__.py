"""Migration of format 1 experiment files to format 2. No other package knows format 1."""

from typing import Any

from ddasim.io.migration.data_sets import migrate_data_sets
from ddasim.io.migration.figures import migrate_figures
from ddasim.models.built_in import BUILT_IN_MODELS
from ddasim.models.contract import CONTEXT_CUE


def migrate(data: dict[str, Any]) -> dict[str, Any]:
    """Return the format 2 equivalent of a format 1 file's data. Invalid parts are left for validation to report."""
    data = {"one_network": False, "response_rule": "signed"} | migrate_figures(migrate_data_sets(data))
    for name, model in BUILT_IN_MODELS.items():
        table = data.get(name, {})
        if isinstance(table, dict) and any(parameter.key == CONTEXT_CUE.key for parameter in model.parameters):
            data[name] = {CONTEXT_CUE.key: False} | table
    return data
