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
BYTE_TOKENS = tuple(f"<0x{byte:02X}>" for byte in range(256))


class Kind:
    """What a token is to the model, as plain ints. 1 to 6 are SentencePiece's piece types.

    Attributes:
        GAP: No token has this id.
        NORMAL: An ordinary token.
        UNKNOWN: The unknown token, which is never matched in text.
        CONTROL: A token that is never matched in text.
        USER_DEFINED: A token that competes inside the model, and is never merged with a neighbour.
        UNUSED: A token that decodes, but is never produced.
        BYTE: One of `<0x00>` to `<0xFF>`, which stands for that byte.
        ADDED: A token outside the model, which only a `Protect` step produces.
    """

    GAP = 0
    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6
    ADDED = 7


LITERAL_KINDS = frozenset({Kind.UNKNOWN, Kind.CONTROL, Kind.ADDED})  # plain text under every spelling


@cache
def byte_letters(spelling: Spelling) -> str:
    """Return the 256 letters that stand for the bytes in a "gpt2" or "icefall" vocabulary.

    icefall's own letter for the space is a space; in its pieces that has become `▁`, as here.

    Args:
        spelling: The byte alphabet, "gpt2" or "icefall".

    Examples:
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

    Args:
        data: The token's bytes.
        spelling: The byte alphabet, "gpt2" or "icefall", or "text" for UTF-8.

    Examples:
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

    Args:
        token: The token string.
        spelling: The byte alphabet, "gpt2" or "icefall", or "text" for UTF-8.

    Examples:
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

    Attributes:
        blob: The strings, joined.
        offsets: Where each string starts, and where the last one ends.

    Examples:
        >>> list(Column.of([b"a", b"", b"bc"]))
        [b'a', b'', b'bc']
    """

    blob: bytes = field(default=b"", repr=False)
    offsets: bytes = field(default=bytes(4), repr=False)

    @classmethod
    def of(cls, items: Sequence[bytes]) -> Column:
        """Return the column that holds `items`.

        Args:
            items: The byte strings.

        Examples:
            >>> Column.of([b"a", b"bc"])[1]
            b'bc'
        """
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

    Attributes:
        tokens: The bytes of each token.
        kinds: One `Kind` for each id.
        scores: One float64 for each id, or none at all.
        spelling: The byte alphabet, or "text".
    """

    tokens: Column
    kinds: bytes = field(repr=False)
    scores: bytes = field(default=b"", repr=False)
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

        Args:
            tokens: The bytes of each token, by id.
            kinds: The `Kind` of each token.
            scores: The score of each token, if they have scores.
            spelling: The byte alphabet, "gpt2" or "icefall", or "text" for UTF-8.

        Examples:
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
        """Return one token as its file spells it. `token_id` must be in range.

        Args:
            token_id: The id.

        Examples:
            >>> Vocabulary.of([b"a", b"b"]).token(1)
            'b'
        """
        return spell(self.tokens[token_id], "text" if self.kinds[token_id] in LITERAL_KINDS else self.spelling)

    def spelled(self) -> list[str]:
        """Return every token as its file spells it, by id. A gap is an empty string.

        Examples:
            >>> Vocabulary.of([b"a", b"b"]).spelled()
            ['a', 'b']
        """
        pairs = zip(self.tokens, self.kinds, strict=True)
        return [spell(data, "text" if kind in LITERAL_KINDS else self.spelling) for data, kind in pairs]

    def score_list(self) -> list[float]:
        """Return the scores by id; empty if the vocabulary has none.

        Examples:
            >>> Vocabulary.of([b"a", b"b"], scores=[-1, -2]).score_list()
            [-1.0, -2.0]
        """
        return array("d", self.scores).tolist()

    def ids_of_kind(self, kind: int) -> list[int]:
        """Return the ids of one kind, in order.

        Args:
            kind: A member of `Kind`.

        Examples:
            >>> Vocabulary.of([b"a", b"b"]).ids_of_kind(Kind.NORMAL)
            [0, 1]
        """
        found, at = [], -1
        while (at := self.kinds.find(kind, at + 1)) >= 0:
            found.append(at)
        return found
