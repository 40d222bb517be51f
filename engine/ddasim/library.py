"""The experiments that ship with ddasim. Listing them is quick, because a file is validated only when it is loaded."""

import tomllib
import unicodedata
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ddasim.errors import InputError, format_suggestion
from ddasim.text import get_natural_sort_key
from ddasim_resources import RESOURCE_DIRECTORY
lazy from ddasim.experiment.experiment import Experiment
lazy from ddasim.io import loading

_PAPER_TOPICS = ("The DDA paper", "The ketamine paper")
TEXTBOOK = "Textbook phenomena"
_TOPIC_ORDER = (*_PAPER_TOPICS, "Beyond the papers", TEXTBOOK, "Sweeps")


@dataclass(frozen=True)
class Example:
    """An entry of the library.

    Attributes
    ----------
    name : str
        The name of its file, without the suffix.
    title, topic, summary, citation : str
        The text that describes it.
    path : pathlib.Path
        Its experiment file.
    """

    name: str
    title: str
    topic: str
    summary: str
    citation: str
    path: Path

    def load(self) -> Experiment:
        """Read and return the experiment."""
        return loading.load(self.path)

    def matches(self, query: str) -> bool:
        """Return whether each word of `query` occurs in its name or text, ignoring case and accents."""
        text = _normalize_search_text(" ".join((self.name, self.title, self.topic, self.summary, self.citation)))
        return all(word in text for word in _normalize_search_text(query).split())


def example(name: str) -> Example:
    """Return one example of the library.

    Parameters
    ----------
    name : str
        A name that ``ddasim examples`` lists, such as ``"blocking"``.

    Returns
    -------
    Example
        Its `load` method returns the experiment.

    Raises
    ------
    InputError
        If no example has that name.
    """
    paths = _list_paths()
    if name not in paths:
        raise InputError(f'there is no example "{name}"{format_suggestion(name, _load_index())}')
    return _read_example(paths[name])


def list_examples(query: str = "") -> list[Example]:
    """Return the examples that match `query`, grouped by topic, with the papers' simulations first."""
    return [entry for entry in _load_index().values() if entry.matches(query)]


def list_paper_examples() -> list[Example]:
    """Return the simulations of the two papers, in their order. The first claim of each is its main effect."""
    return [entry for entry in _load_index().values() if entry.topic in _PAPER_TOPICS]


def list_textbook_examples() -> list[Example]:
    """Return the phenomena whose claims state what animals do, at each model's default parameters."""
    return [entry for entry in _load_index().values() if entry.topic == TEXTBOOK]


@cache
def _load_index() -> dict[str, Example]:
    examples = sorted(
        map(_read_example, _list_paths().values()),
        key=lambda entry: (_TOPIC_ORDER.index(entry.topic), get_natural_sort_key(entry.name)),
    )
    return {entry.name: entry for entry in examples}


@cache
def _list_paths() -> dict[str, Path]:
    return {path.stem: path for path in (RESOURCE_DIRECTORY / "examples").glob("*.toml")}


@cache
def _read_example(path: Path) -> Example:
    data = tomllib.loads(path.read_text(encoding="utf-8"))
    about = data["about"]
    return Example(path.stem, data["title"], about["topic"], about["summary"], about["citation"], path)


def _normalize_search_text(text: str) -> str:
    """Remove case, accents and dashes, so that "mondragon" matches Mondragón and "hall-pearce" Hall–Pearce."""
    decomposed = unicodedata.normalize("NFKD", text.casefold().replace("–", " ").replace("-", " "))
    return "".join(character for character in decomposed if not unicodedata.combining(character))
