"""What the steps and the rest of a Spec both need."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from vocable._util.public import publish
from vocable.vocabulary import Column

Ranges: TypeAlias = tuple[tuple[int, int], ...]  # code points, both ends included
# "unicode" is the White_Space property. "python" is str.isspace, which adds U+001C to U+001F.
Spaces: TypeAlias = Literal["python", "unicode"]
NO_ID = -1


def _as_tuples(value: object) -> object:
    if not isinstance(value, Iterable) or isinstance(value, str | bytes | Column):
        return value
    # A long tuple of ids or tokens is judged by its types, with no call for each item.
    if type(value) is tuple and not any(issubclass(kind, Iterable) for kind in set(map(type, value))):
        return value
    return tuple(map(_as_tuples, value.items() if isinstance(value, Mapping) else value))


class TupleFields:
    """Makes a tuple of a list or any other collection in a field, so that equal Specs compare and hash as equal."""

    def __post_init__(self) -> None:
        vars(self).update({name: _as_tuples(value) for name, value in vars(self).items()})


@dataclass(frozen=True)
class PieceNormalize(TupleFields):
    """SentencePiece's normalizer: the character map by longest match, then its whitespace options.

    Attributes:
        charsmap: The precompiled character map, or empty for none.
        name: The rule that the map was built from. It is only a label.
        keep: The user-defined pieces, which the map leaves alone.
        add_dummy_prefix: Whether to put a space in front.
        remove_extra_whitespaces: Whether to strip spaces, and collapse runs of them.
        escape_whitespaces: Whether spaces become `▁`. It is False for byte BPE, whose tokens hold real spaces.
        whitespace_as_suffix: Whether the added space goes at the end instead.
    """

    charsmap: bytes = field(default=b"", repr=False)
    name: str = "identity"
    keep: tuple[str, ...] = field(default=(), repr=False)
    add_dummy_prefix: bool = True
    remove_extra_whitespaces: bool = True
    escape_whitespaces: bool = True
    whitespace_as_suffix: bool = False


publish("vocable.spec", PieceNormalize)
