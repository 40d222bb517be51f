"""What the importers share."""

from collections.abc import Sequence
from dataclasses import dataclass

from ddasim import limits
from ddasim.errors import InputError
from ddasim.experiment.experiment import Experiment
from ddasim.models.contract import CONTEXT_CUE
lazy from ddasim.models.built_in import BUILT_IN_MODELS

MAX_DESIGN_CHARACTERS = 500_000


@dataclass(frozen=True)
class ImportResult:
    """An experiment that was read from a file.

    Attributes
    ----------
    experiment : Experiment
    report : tuple of str
        A sentence for each thing that an import changed or left out.
    """

    experiment: Experiment
    report: tuple[str, ...] = ()
    is_native: bool = False  # whether it came from an experiment file, and so can be saved back to it
    lacks_intensity: bool = False  # whether the file does not store the US intensity
    calmr: bool | None = None  # for a design table, whether it was read in calmr's notation


def validate_text_size(text: str) -> None:
    """Refuse the text of an oversized design before it is parsed."""
    if len(text) > MAX_DESIGN_CHARACTERS:
        raise InputError(f"has {len(text):,} characters, and an imported design has at most {MAX_DESIGN_CHARACTERS:,}")
    if text.count("/") > limits.MAX_ITEMS:
        raise InputError(f"a design has at most {limits.MAX_ITEMS:,} items; use counts, as in 100A+")


def apply_tool_conventions(experiment: Experiment) -> Experiment:
    """The other simulators give each group its own network, report signed responses and have no implicit context."""
    values = dict(experiment.values)
    for name, model in BUILT_IN_MODELS.items():
        if any(parameter.key == CONTEXT_CUE.key for parameter in model.parameters):
            values[name] = values.get(name, {}) | {CONTEXT_CUE.key: False}
    return experiment.replace(one_network=False, response_rule="signed", values=values)


def set_phase_intensities(experiment: Experiment, intensities: Sequence[float]) -> Experiment:
    """Set the US intensity of each phase. Equal intensities become the experiment's."""
    if len(set(intensities)) == 1:
        return experiment.replace(intensity=intensities[0])
    for number, intensity in enumerate(intensities, 1):
        for group in experiment.groups:
            experiment = experiment.with_cell(group.name, number, intensity=intensity)
    return experiment
