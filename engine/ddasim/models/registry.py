"""The models: those built in, and any that an installed package adds under the entry point `ddasim.models`."""

from functools import cache
lazy import logging
lazy from importlib.metadata import entry_points

from ddasim.errors import InputError, format_suggestion
from ddasim.models.contract import Model
from ddasim.models.dda.declaration import DDA
lazy from ddasim.models.built_in import BUILT_IN_MODELS, index_models


@cache
def get_all_models() -> dict[str, Model]:
    """Return every model by name, grouped by family. A plug-in that fails to load is skipped with a warning."""
    models = dict(BUILT_IN_MODELS)
    for entry_point in entry_points(group="ddasim.models"):
        try:
            model = entry_point.load()
            if not isinstance(model, Model):
                raise TypeError(f"expected a Model, not {type(model).__name__}")
            if models.setdefault(model.name, model) is not model:
                raise ValueError(f'another model is named "{model.name}"')
        except Exception as error:
            logging.getLogger("ddasim").warning("ddasim: the model %s is skipped: %r", entry_point.value, error)
    return index_models(models.values())


def find_model(name: str) -> Model | None:
    """Return the model called `name`, importing the other models and the plug-ins only if that is necessary."""
    return DDA if name == DDA.name else BUILT_IN_MODELS.get(name) or get_all_models().get(name)


def get_model(name: str) -> Model:
    if model := find_model(name):
        return model
    raise InputError(f'there is no model "{name}"{format_suggestion(name, get_all_models())}')
