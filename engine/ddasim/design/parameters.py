"""Parameter declarations, and the values that result from combining the levels of a design."""

import math
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

lazy import numpy as np
lazy from numpy.typing import NDArray

from ddasim.design.notation import ALL_STIMULI, COMPOUND_SEPARATOR
from ddasim.errors import InputError, add_error_context, format_suggestion
lazy from ddasim.design.trials import Trial

type Scalar = bool | int | float | str
type Value = Scalar | dict[str, float]
type ParameterTable = Mapping[str, Value]
type StimulusKind = Literal["cue", "context", "us", "pair"]

AUTO = "auto"


@dataclass(frozen=True)
class Parameter:
    """The declaration of a model parameter, from which the file, the panel, the studies and the manual are derived.

    Parameters
    ----------
    key : str
        The name in files and commands.
    symbol, label, help : str
        The text that users see.
    default : bool, int, float or str
        Also fixes the parameter's type.
    bounds : (float, float)
        The valid range of a number, with both ends included.
    usual : (float, float), optional
        The range of a slider, a fit or a robustness sample, if narrower than `bounds`.
    choices : tuple, optional
        The valid values of a parameter whose default is a string.
    equation : str, optional
        The equation in which the parameter occurs.
    term : str, optional
        For a mechanism switch, the substring of `equation` that it removes.
    per : {"cue", "context", "us", "pair"}, optional
        Allows a value for each stimulus of that kind.
    by_phase : bool
        Allows a phase or an item its own value.
    rare : bool
        Lists the parameter among the advanced ones.
    derived : callable, optional
        Maps a value to text that is shown beside it.
    structure : callable, optional
        Maps an array of values to an array of classes. Parameter sets of different classes never share a network.
    resolve_auto : callable, optional
        Maps the trial types of the whole design to the value that "auto" stands for, and the reason.
    """

    key: str
    symbol: str
    label: str
    default: Scalar
    help: str
    _: KW_ONLY
    bounds: tuple[float, float] = (0.0, 1.0)
    usual: tuple[float, float] | None = None
    choices: tuple[str | bool, ...] = ()
    equation: str = ""
    term: str = ""
    per: StimulusKind | None = None
    by_phase: bool = False
    rare: bool = False
    derived: Callable[[float], str] | None = None
    structure: Callable[[NDArray[np.float64]], NDArray[Any]] | None = None
    resolve_auto: Callable[[Sequence[Trial]], tuple[Scalar, str]] | None = None

    @property
    def is_numeric(self) -> bool:
        return not isinstance(self.default, bool | str)

    @property
    def is_integer(self) -> bool:
        return type(self.default) is int

    @property
    def slider_range(self) -> tuple[float, float]:
        return self.usual or self.bounds

    def validate_value(self, value: object) -> None:
        if not isinstance(value, dict):
            self._validate_scalar(value)
        elif not self.per:
            raise InputError("takes one value, not a table")
        else:
            for name, scalar in value.items():
                with add_error_context(key=f"{self.key}.{name}"):
                    if self.per == "pair" and name != ALL_STIMULI and name.count(COMPOUND_SEPARATOR) != 1:
                        raise InputError(f'should name two cues, as in "A{COMPOUND_SEPARATOR}B"')
                    self._validate_scalar(scalar)

    def _validate_scalar(self, value: object) -> None:
        low, high = self.bounds
        if self.choices:
            if not isinstance(value, str | bool) or value not in self.choices:
                names = [str(choice).lower() for choice in self.choices]
                if isinstance(value, str) and value.lower() in {"true", "false"} & {*names}:
                    raise InputError(f"cannot be {value!r}; write {value.lower()} without quotes")
                raise InputError(f"cannot be {value!r:.40}{format_suggestion(str(value), names)}")
        elif isinstance(self.default, bool):
            if not isinstance(value, bool):
                raise InputError(f"should be true or false, not {value!r:.40}")
        elif isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
            raise InputError(f"should be a number from {low:g} to {high:g}, not {value!r:.40}")
        elif self.is_integer and value != math.floor(value):
            raise InputError(f"should be a whole number, not {value!r}")


class Adjustment(NamedTuple):
    """A value in force that differs from the requested one. `stimulus` is None if it applies to all stimuli."""

    key: str
    stimulus: str | None
    requested: Scalar
    effective: Scalar
    reason: str


def format_compound_name(cues: Iterable[str]) -> str:
    """Return the name of a pair or a compound of cues, which does not depend on their order."""
    return COMPOUND_SEPARATOR.join(sorted(cues))


def expand_by_stimulus(value: Value) -> dict[str, Any]:
    """Return a per-stimulus value as a table. A scalar becomes the entry for all stimuli."""
    if not isinstance(value, dict):
        return {ALL_STIMULI: value}
    return {
        format_compound_name(part.strip() for part in name.split(COMPOUND_SEPARATOR)): scalar
        for name, scalar in value.items()
    }


def validate_table(parameters: Iterable[Parameter], table: ParameterTable, *, in_phase: bool = False) -> None:
    declared = {parameter.key: parameter for parameter in parameters}
    for key, value in table.items():
        if key not in declared:
            raise InputError(f'unknown parameter "{key}"{format_suggestion(key, declared)}')
        with add_error_context(key=key):
            if in_phase and not declared[key].by_phase:
                raise InputError("cannot change between phases; set it for the group or the experiment")
            declared[key].validate_value(value)


@dataclass(frozen=True)
class Values:
    """Every parameter's value in one scope of a design: `values["theta"]`, `values.of("salience", "A")`.

    If `set_count` is above 1, any number may be an array that has a value for each parameter set.
    """

    table: dict[str, Any]
    set_count: int = 1

    @classmethod
    def combine_levels(cls, parameters: Iterable[Parameter], *levels: ParameterTable) -> Values:
        """Later levels take precedence: a value for all stimuli overrides an earlier level's values by name."""
        table: dict[str, Any] = {}
        for parameter in parameters:
            key = parameter.key
            for value in [parameter.default, *(level[key] for level in levels if key in level)]:
                if parameter.per:
                    named = {name: float(scalar) for name, scalar in expand_by_stimulus(value).items()}
                    table[key] = named if ALL_STIMULI in named else table[key] | named
                else:
                    table[key] = value if parameter.choices else type(parameter.default)(value)  # type: ignore[arg-type]
        return cls(table)

    def __getitem__(self, key: str) -> Any:
        return self.table[key]

    def of(self, key: str, stimulus: str) -> float:
        """Return the value of a per-stimulus parameter for one stimulus."""
        named: dict[str, float] = self.table[key]
        return named.get(stimulus, named[ALL_STIMULI])

    def of_cue(self, key: str, cue: str) -> float:
        """As `of`, but a configural cue such as A&B has the product of its members' values unless it has its own."""
        named: dict[str, float] = self.table[key]
        return named[cue] if cue in named else math.prod(self.of(key, part) for part in cue.split(COMPOUND_SEPARATOR))

    def get_for_stimulus(self, parameter: Parameter, stimulus: str) -> float:
        return (self.of_cue if parameter.per == "cue" else self.of)(parameter.key, stimulus)

    def get_by_set(self, key: str, stimulus: str | None = None) -> NDArray[np.float64]:
        """Return a numeric parameter's value in each parameter set."""
        return np.full(self.set_count, self.table[key] if stimulus is None else self.of(key, stimulus), np.float64)

    @cached_property
    def arrays(self) -> dict[tuple[str, str | None], NDArray[np.float64]]:
        """The values that differ between parameter sets, by key and stimulus."""
        return {
            (key, name): scalar
            for key, value in (self.table.items() if self.set_count > 1 else ())
            for name, scalar in (value.items() if isinstance(value, dict) else [(None, value)])
            if isinstance(scalar, np.ndarray)
        }

    @cached_property
    def fingerprint(self) -> bytes:
        """Bytes that are equal only for equal values."""
        if not self.arrays:
            return repr(self.table).encode()
        header = repr((self.map_arrays(lambda _: None, 1).table, self.set_count)).encode()
        return b"".join([header, *(array.tobytes() for array in self.arrays.values())])

    def map_arrays(self, function: Callable[[NDArray[np.float64]], Any], set_count: int) -> Values:
        """Return values for `set_count` parameter sets, with `function` applied to each array."""
        table = dict(self.table)
        for (key, name), array in self.arrays.items():
            table[key] = function(array) if name is None else table[key] | {name: function(array)}
        return Values(table, set_count)

    def restrict_to_stimuli(self, stimuli: Container[str]) -> Values:
        """Drop the values of other stimuli, so that editing those does not invalidate checkpoints."""
        return Values(
            {
                key: {name: scalar for name, scalar in value.items() if applies_to_stimuli(name, stimuli)}
                if isinstance(value, dict)
                else value
                for key, value in self.table.items()
            },
            self.set_count,
        )


def applies_to_stimuli(name: str, stimuli: Container[str]) -> bool:
    """Return whether a per-stimulus entry called `name` has an effect in a network of `stimuli`."""
    return name == ALL_STIMULI or all(part in stimuli for part in name.split(COMPOUND_SEPARATOR))
