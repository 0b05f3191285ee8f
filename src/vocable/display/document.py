"""What a report says, apart from how it looks. Every string here is plain text, which each view escapes."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Tone: TypeAlias = Literal["plain", "good", "bad"]


@dataclass(frozen=True)
class TokenView:
    """A token as reports show it."""

    text: str  # readable, also where the vocabulary is over bytes
    spelled: str  # as the vocabulary spells it
    id: int | None
    loss: Literal["unknown", "dropped"] | None


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Sentence:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Tokens:
    tokens: list[TokenView]


Cell: TypeAlias = str | Tokens


@dataclass(frozen=True)
class Table:
    """Rows under a header, which may be blank. `align` has "l" or "r" for each column."""

    header: tuple[str, ...]
    align: str
    rows: list[tuple[Cell, ...]]


@dataclass(frozen=True)
class Bars:
    """A bar chart. Each bar is a label, a size and the size in words."""

    title: str
    bars: list[tuple[str, float, str]]


Part: TypeAlias = Heading | Sentence | Tokens | Table | Bars


@dataclass(frozen=True)
class Document:
    title: str
    parts: list[Part]
