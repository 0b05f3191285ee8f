"""What a report says, apart from how it looks. Every string here is plain text, which each view escapes."""

import json
import re
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeAlias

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


class Report(ABC):
    """A dataclass that shows itself: printed, in a notebook, with rich, as JSON and as a page."""

    @abstractmethod
    def document(self) -> Document:
        """Return what the views show."""

    def to_json(self) -> str:
        """Return every field as JSON. Characters that a terminal would obey are escaped."""
        text = json.dumps(asdict(self), ensure_ascii=False, indent=2)  # type: ignore[call-overload]
        unsafe = "[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
        return re.sub(unsafe, lambda match: f"\\u{ord(match[0]):04x}", text)

    def to_html(self) -> str:
        """Return one page that needs no other file and runs no script."""
        from vocable.reports.html_view import page

        return page(self.document())

    def _repr_html_(self) -> str:
        from vocable.reports.html_view import fragment

        return fragment(self.document())

    def __rich__(self) -> Any:
        from vocable.reports.terminal_view import renderable

        return renderable(self.document())

    def __repr__(self) -> str:
        from vocable.reports.terminal_view import as_text

        return as_text(self.document())
