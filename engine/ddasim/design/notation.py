"""Parsing and formatting of a cell's text, such as `10A>B+/5(Tone)-`."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
lazy from decimal import Decimal

from ddasim import limits
from ddasim.errors import InputError

US = "US"
ALL_STIMULI = "default"
COMPOUND_SEPARATOR = "&"

_PRIMES = "'′’‘´`"
_DASHES = r"\-\u2010-\u2015\u2212\ufe58\ufe63\uff0d"
_SIGNS = f"[+＋?{_DASHES}]"
_TOKEN = re.compile(
    rf"""(?P<space>[^\S\n]+|[\u200b\ufeff])
    | (?P<separator>[/,;\n])
    | (?P<count>[0-9]+)(?:\s*[×*])?
    | \((?P<name>[^()\n]*)\)
    | (?P<letter>[^\W\d_])(?P<primes>[{_PRIMES}]*)(?P<index>\^[0-9]+)?
    | (?P<arrow>[{_DASHES}]?>|→)
    | (?P<sign>{_SIGNS})
    | (?P<other>.)""",
    re.VERBOSE,
)
_BARE_NAME = re.compile(r"[^\W\d_]'*(\^[0-9]+)?")
_PERCENTAGE = re.compile(rf"\s*([{_DASHES}]?)([0-9]*[.,]?[0-9]+)\s*[%％]\s*")
_SESSIONS = re.compile(r"\s*([0-9]{1,9})\s*[xX×*]\s*\(((?:[^()]|\([^()]*+\))*+)\)\s*")
# Bracketed text that is a list of items and not a name: "8A+" or "A+/B-", but not "CS+" or "10-Hz tone".
_ITEM_LIST = re.compile(rf"\s*[0-9].*{_SIGNS}\s*|.*{_SIGNS}\s*[/,;].*")
_SESSIONS_HINT = (
    f"sessions are written around the whole cell, as in 8x(8A+/8B-), and number from 1 to {limits.MAX_SESSIONS:,}"
)


@dataclass(frozen=True)
class Item:
    """`count` trials. The cues of a stage are simultaneous, and each stage begins when the previous one ends."""

    count: int = 1
    stages: tuple[tuple[str, ...], ...] = ()
    us_names: tuple[str, ...] = ()
    probe: bool = False
    reinforced_percent: float | None = None  # None unless the item is partially reinforced
    # The unbracketed letters in their typed case, since `a` beside `A` is ambiguous.
    typed_letters: frozenset[str] = field(default=frozenset(), compare=False, repr=False)

    @cached_property
    def cues(self) -> tuple[str, ...]:
        return tuple(cue for stage in self.stages for cue in stage)

    @cached_property
    def cue_label(self) -> str:
        """The label without its sign, which names all trials of these cues."""
        return ">".join("".join(map(format_cue, stage)) for stage in self.stages)

    @cached_property
    def label(self) -> str:
        """The trial type: the item without its count or percentage, and always with its sign."""
        if not self.us_names:
            return self.cue_label + ("?" if self.probe else "-")
        return self.cue_label + "+" + ("" if self.us_names == (US,) else "".join(f"({us})" for us in self.us_names))

    def split_by_outcome(self) -> tuple[Item, ...]:
        """Return a partially reinforced item as a reinforced and a nonreinforced item, and any other unchanged."""
        if self.reinforced_percent is None:
            return (self,)
        reinforced_count = math.floor((Decimal(repr(self.reinforced_percent)) * self.count + 50) / 100)
        return (
            replace(self, count=reinforced_count, reinforced_percent=None),
            replace(self, count=self.count - reinforced_count, us_names=(), reinforced_percent=None),
        )


def format_cue(name: str) -> str:
    return name if _BARE_NAME.fullmatch(name) and name[0] == _to_uppercase(name[0]) else f"({name})"


def format_items(items: Iterable[Item]) -> str:
    return "/".join(map(_format_item, items))


def validate_name(name: str) -> str:
    """Return the name of a cue or a US with normalized whitespace, or raise InputError."""
    name = " ".join(name.split())
    if not name:
        raise InputError("the brackets have no name in them")
    if name.casefold() in (US.casefold(), ALL_STIMULI):
        raise InputError(f'"{name}" is a reserved name; write + for the US, or choose another name')
    if name.isdecimal():
        raise InputError(f'the name "{name}" needs a letter; a count goes before the cues, without brackets')
    if len(name) > 200 or not name.isprintable() or set(name) & {COMPOUND_SEPARATOR, "(", ")"}:
        raise InputError(f"a name has at most 200 printable characters, and none of {COMPOUND_SEPARATOR} ( )")
    if _ITEM_LIST.fullmatch(name):
        raise InputError(f'"{name}" is a list of trials, not a name; {_SESSIONS_HINT}')
    return name


def split_sessions(text: str) -> tuple[str, int | None]:
    """Split `8x(8A+/8B-)` into one session's trials and the session count. Other text has the count None."""
    match = _SESSIONS.fullmatch(text)
    # `8X(Tone)` is eight trials of a compound, so the brackets must contain a count or a sign.
    if match and 1 <= int(match[1]) <= limits.MAX_SESSIONS and _has_count_or_sign(match[2]):
        return match[2].strip(), int(match[1])
    return text, None


@lru_cache(maxsize=4096)
def parse_items(text: str) -> tuple[Item, ...]:
    """Return the items of a cell. Raises InputError, naming the item and the cause."""
    if len(text) > 50 * limits.MAX_ITEMS_PER_PHASE:
        raise InputError("the text is too long; use counts, as in 100A+", key="trials")
    token_lists: list[list[re.Match[str]]] = [[]]
    for token in _TOKEN.finditer(text):
        if token["separator"]:
            token_lists.append([])
        elif not token["space"]:
            token_lists[-1].append(token)
    token_lists = [tokens for tokens in token_lists if tokens]
    if len(token_lists) > limits.MAX_ITEMS_PER_PHASE:
        cause = f"a phase has at most {limits.MAX_ITEMS_PER_PHASE:,} items; use counts, as in 100A+"
        raise InputError(cause, key="trials")
    items = []
    for tokens in token_lists:
        item_text = text[tokens[0].start() : tokens[-1].end()]
        try:
            if (match := _SESSIONS.fullmatch(item_text)) and _has_count_or_sign(match[2]):
                raise InputError(_SESSIONS_HINT)
            items.append(_parse_item(tokens))
        except InputError as error:
            raise InputError(f'in "{item_text:.40}", {error.cause}', key="trials") from None
    return tuple(items)


def rename_stimuli(item: Item, names: dict[str, str]) -> Item:
    """Return `item` with each cue and US that is a key of `names` replaced by its value."""
    stages = tuple(tuple(names.get(cue, cue) for cue in stage) for stage in item.stages)
    return replace(item, stages=stages, us_names=tuple(names.get(us, us) for us in item.us_names))


def _has_count_or_sign(text: str) -> bool:
    return re.match(rf"\s*[0-9]|.*{_SIGNS}\s*(?:[/,;(]|$)", text, re.DOTALL) is not None


def _format_item(item: Item) -> str:
    percentage = "" if item.reinforced_percent is None else f"{item.reinforced_percent:f}".rstrip("0").rstrip(".")
    return ("" if item.count == 1 else str(item.count)) + item.label + (percentage and f"({percentage}%)")


def _to_uppercase(letter: str) -> str:
    return letter.upper() if len(letter.upper()) == 1 else letter


def _parse_item(tokens: list[re.Match[str]]) -> Item:
    count, sign, percent = 1, "", None
    stages: list[list[str]] = [[]]
    us_names: list[str] = []
    for index, token in enumerate(tokens):
        if token["other"]:
            raise InputError("a bracket is not matched" if token[0] in "()" else f"{token[0]!r} has no meaning")
        percentage = _PERCENTAGE.fullmatch(token["name"] or "")
        if percentage and (sign or any(stages)):
            if sign != "+" or percent is not None:
                raise InputError("one percentage goes after the +, as in 40A+(50%)")
            if percentage[1] or (percent := round(float(percentage[2].replace(",", ".")), 6)) > 100:
                raise InputError(f"the reinforced percentage should be from 0 to 100, not {percentage[0].strip()}")
        elif token["name"] is not None and sign in ("", "+"):
            (us_names if sign else stages[-1]).append(validate_name(token["name"]))
        elif sign and token["sign"]:
            raise InputError("there are two signs; a trial has one of +, - and ?")
        elif sign:
            raise InputError(f"something follows the {sign}; put / between items")
        elif token["count"] and index:
            raise InputError("a number follows a cue; write A^1 or (A1) for a numbered cue, or put / between items")
        elif token["count"]:
            if len(token["count"]) > 9 or (count := int(token["count"])) > limits.MAX_TRIALS_PER_GROUP:
                raise InputError(f"the count is over the limit of {limits.MAX_TRIALS_PER_GROUP:,} trials")
        elif token["letter"]:
            stages[-1].append(_to_uppercase(token["letter"]) + "'" * len(token["primes"]) + (token["index"] or ""))
        elif token["arrow"]:
            stages.append([])
        else:
            sign = {"+": "+", "＋": "+", "?": "?"}.get(token["sign"], "-")
    if len(stages) > 1 and not all(stages):
        raise InputError("> needs a cue on each side")
    seen: set[str] = set()
    for name in [*(*stage for stage in stages), *us_names]:
        if name in seen:
            raise InputError(f"{name} comes twice; a longer name goes in brackets, as in (Tone)")
        seen.add(name)
    return Item(
        count,
        tuple(tuple(stage) for stage in stages if stage),
        tuple(us_names or [US]) if sign == "+" else (),
        probe=sign == "?",
        reinforced_percent=percent,
        typed_letters=frozenset(token["letter"] for token in tokens if token["letter"]),
    )
