"""A vocabulary as packed columns, and the ways its tokens are spelled."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate, pairwise
from typing import Literal, TypeAlias

__all__ = [
    "LITERAL_KINDS",
    "SPACE_MARK",
    "Column",
    "Kind",
    "Spelling",
    "Vocabulary",
    "byte_letters",
    "spell",
    "unspell",
]

Spelling: TypeAlias = Literal["text", "gpt2", "icefall"]
SPACE_MARK = "▁"


class Kind:
    """What a token is to the model, as plain ints. 1 to 6 are SentencePiece's piece types."""

    GAP = 0  # no token has this id
    NORMAL = 1
    UNKNOWN = 2  # never matched in text
    CONTROL = 3  # never matched in text
    USER_DEFINED = 4  # competes inside the model, and is never merged with a neighbour
    UNUSED = 5  # decodes, but is never produced
    BYTE = 6  # spelled <0x00> to <0xFF>, and stands for that byte
    ADDED = 7  # outside the model: only a Protect step produces it


LITERAL_KINDS = frozenset({Kind.UNKNOWN, Kind.CONTROL, Kind.ADDED})  # plain text under every spelling


@cache
def byte_letters(spelling: Spelling) -> str:
    """Return the 256 letters that stand for the bytes in a "gpt2" or "icefall" vocabulary.

    icefall's own letter for the space is a space; in its pieces that has become `▁`, as here.

    >>> byte_letters("gpt2")[32], byte_letters("icefall")[32], byte_letters("icefall")[255]
    ('Ġ', '▁', 'Ʀ')
    """
    if spelling == "gpt2":
        kept = {*range(33, 127), *range(161, 173), *range(174, 256)}
        spare = iter(range(0x100, 0x144))
    else:
        kept = set(range(32, 127))
        spare = (c for c in range(0x100, 0x1A7) if c not in (0x132, 0x133, 0x13F, 0x140, 0x149, 0x17F))
    return "".join(chr(byte if byte in kept else next(spare)) for byte in range(256)).replace(" ", SPACE_MARK)


def spell(data: bytes, spelling: Spelling) -> str:
    """Return a token's bytes as its file spells them.

    >>> spell(b" the", "gpt2")
    'Ġthe'
    """
    return data.decode() if spelling == "text" else data.decode("latin-1").translate(byte_letters(spelling))


@cache
def _bytes_of_letters(spelling: Spelling) -> dict[int, int]:
    # A Latin-1 character that is no letter goes to U+FFFF, which then fails to encode.
    return dict.fromkeys(range(256), 0xFFFF) | {ord(letter): i for i, letter in enumerate(byte_letters(spelling))}


def unspell(token: str, spelling: Spelling) -> bytes | None:
    """Return the bytes that `token` stands for, or None if it holds a character that `spelling` cannot.

    >>> unspell("Ġthe", "gpt2"), unspell(" the", "gpt2")
    (b' the', None)
    """
    try:
        return token.encode() if spelling == "text" else token.translate(_bytes_of_letters(spelling)).encode("latin-1")
    except UnicodeEncodeError:
        return None


@dataclass(frozen=True)
class Column:
    """Byte strings end to end. `offsets` holds one more uint32 than there are strings.

    >>> list(Column.of([b"a", b"", b"bc"]))
    [b'a', b'', b'bc']
    """

    blob: bytes = field(default=b"", repr=False)
    offsets: bytes = field(default=bytes(4), repr=False)

    @classmethod
    def of(cls, items: Sequence[bytes]) -> Column:
        """Return the column that holds `items`."""
        return cls(b"".join(items), array("I", accumulate(map(len, items), initial=0)).tobytes())

    def __len__(self) -> int:
        return len(self.offsets) // 4 - 1

    def __getitem__(self, index: int) -> bytes:
        offsets = memoryview(self.offsets).cast("I")
        return self.blob[offsets[index] : offsets[index + 1]]

    def __iter__(self) -> Iterator[bytes]:
        blob = self.blob
        return (blob[start:end] for start, end in pairwise(memoryview(self.offsets).cast("I")))


@dataclass(frozen=True)
class Vocabulary:
    """Every token, by id.

    With the spelling "text", `tokens` holds UTF-8 (`▁` included) and models work on characters.
    With "gpt2" or "icefall" it holds the raw bytes that a token stands for, and they work on bytes.
    """

    tokens: Column
    kinds: bytes = field(repr=False)  # one Kind for each id
    scores: bytes = field(default=b"", repr=False)  # one float64 for each id, or none at all
    spelling: Spelling = "text"

    @classmethod
    def of(
        cls,
        tokens: Sequence[bytes],
        kinds: Iterable[int] | None = None,
        scores: Iterable[float] = (),
        *,
        spelling: Spelling = "text",
    ) -> Vocabulary:
        """Return the vocabulary with these tokens, all NORMAL unless `kinds` is given.

        >>> Vocabulary.of([b"a", b" b"], spelling="icefall").spelled()
        ['a', '▁b']
        """
        packed_kinds = bytes([Kind.NORMAL]) * len(tokens) if kinds is None else bytes(kinds)
        return cls(Column.of(tokens), packed_kinds, array("d", scores).tobytes(), spelling)

    def __len__(self) -> int:
        """Return the highest id plus one; gaps count."""
        return len(self.kinds)

    @property
    def on_bytes(self) -> bool:
        """Whether tokens are raw bytes, which may be part of a character."""
        return self.spelling != "text"

    def token(self, token_id: int) -> str:
        """Return one token as its file spells it. `token_id` must be in range."""
        return spell(self.tokens[token_id], "text" if self.kinds[token_id] in LITERAL_KINDS else self.spelling)

    def spelled(self) -> list[str]:
        """Return every token as its file spells it, by id. A gap is an empty string."""
        pairs = zip(self.tokens, self.kinds, strict=True)
        return [spell(data, "text" if kind in LITERAL_KINDS else self.spelling) for data, kind in pairs]

    def score_list(self) -> list[float]:
        """Return the scores by id; empty if the vocabulary has none."""
        return array("d", self.scores).tolist()

    def ids_of_kind(self, kind: int) -> list[int]:
        """Return the ids of one kind, in order."""
        found, at = [], -1
        while (at := self.kinds.find(kind, at + 1)) >= 0:
            found.append(at)
        return found
