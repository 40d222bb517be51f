"""The models that ship with ddasim, in the order in which they are listed."""

import importlib
import pkgutil
from collections.abc import Iterable, Iterator

from ddasim.models import real_time, trial_level
from ddasim.models.contract import Model
from ddasim.models.dda.declaration import DDA

# Lists of models show these families first, in this order.
_FAMILY_ORDER = ("Real-time", "Error correction", "Attentional", "Configural", "Bayesian")


def index_models(models: Iterable[Model]) -> dict[str, Model]:
    """Return `models` by name, grouped by family."""
    return {model.name: model for model in sorted(models, key=_get_sort_key)}


def _discover_models() -> Iterator[Model]:
    """Yield the `MODEL` of each module of `real_time` and `trial_level` that has one."""
    for package in (real_time, trial_level):
        for module_info in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            if model := getattr(importlib.import_module(module_info.name), "MODEL", None):
                yield model


def _get_sort_key(model: Model) -> tuple[bool, int, str, str]:
    rank = _FAMILY_ORDER.index(model.family) if model.family in _FAMILY_ORDER else len(_FAMILY_ORDER)
    return model is not DDA, rank, model.family, model.title.casefold()


BUILT_IN_MODELS = index_models([DDA, *_discover_models()])
