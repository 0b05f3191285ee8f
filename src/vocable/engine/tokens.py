"""What `explain` gives."""

from typing import Literal, NamedTuple


class Token(NamedTuple):
    """One token of a text."""

    text: str  # as the vocabulary spells it; unknown text keeps its own spelling
    id: int | None  # None where the text was dropped
    start: int  # in characters of the original text
    end: int
    loss: Literal["unknown", "dropped"] | None
