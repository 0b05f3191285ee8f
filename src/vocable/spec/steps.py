"""The steps of a Spec, which find added tokens, normalize text and split it."""

from array import array
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

from vocable._util.public import publish
from vocable.spec.common import PieceNormalize, Ranges, Spaces, TupleFields
from vocable.vocabulary import SPACE_MARK, Column

# Protect: find tokens that are matched whole.


@dataclass(frozen=True)
class ProtectedToken:
    """Text that becomes one token, with the options of Hugging Face's added tokens.

    Attributes:
        text: The text to match.
        id: Its id. With `NO_ID`, the text is one unknown token.
        special: Whether it is matched only with `allow_special`.
        lstrip: Whether it absorbs the whitespace before it.
        rstrip: Whether it absorbs the whitespace after it.
        single_word: Whether it is matched only as a whole word.
    """

    text: str
    id: int
    special: bool = False
    lstrip: bool = False
    rstrip: bool = False
    single_word: bool = False


@dataclass(frozen=True)
class Protect(TupleFields):
    """Take out the leftmost, longest matches of `tokens`; with `whole`, only a pre-token that is one of them.

    Attributes:
        tokens: The added tokens.
        whole: Whether a match must be a whole pre-token.
    """

    tokens: tuple[ProtectedToken, ...] = field(repr=False)
    whole: bool = False

    def __getstate__(self) -> dict[str, object]:
        return {"tokens": self.tokens, "whole": self.whole}

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            if name != "tokens" or not (columns := vars(self).get("_columns")):
                raise AttributeError(f"'Protect' object has no attribute {name!r}")
            return vars(self).setdefault(name, columns.list_tokens())


@dataclass(repr=False, eq=False)
class ProtectColumns:
    """A Protect step as readers make it and the core takes it. A codec adds 65,536 tokens, which few callers read."""

    texts: Column
    ids: bytes  # an int32 for each token
    flags: bytes  # for each token, the bits of special, lstrip, rstrip and single_word, from the lowest
    whole: bool = False

    @classmethod
    def of(cls, step: Protect) -> "ProtectColumns":
        """Return the columns of a step that the core has accepted."""
        return vars(step).get("_columns") or cls(
            Column.of([token.text.encode() for token in step.tokens]),
            array("i", [token.id for token in step.tokens]).tobytes(),
            bytes(it.special | it.lstrip << 1 | it.rstrip << 2 | it.single_word << 3 for it in step.tokens),
            step.whole,
        )

    def to_step(self) -> Protect:
        """Return the step. It makes its `tokens` when they are first read."""
        step = Protect.__new__(Protect)
        vars(step).update(_columns=self, whole=self.whole)
        return step

    def list_tokens(self) -> tuple[ProtectedToken, ...]:
        """Return an object for each token."""
        options = [[bool(flags >> bit & 1) for bit in range(4)] for flags in range(16)]
        rows = zip(self.texts, array("i", self.ids), self.flags, strict=True)
        return tuple(ProtectedToken(text.decode(), token_id, *options[flags]) for text, token_id, flags in rows)


@dataclass(frozen=True)
class ProtectCharacters(TupleFields):
    """Take out each character in `ranges` as the token of that spelling, or as one unknown token.

    Attributes:
        ranges: Pairs of the first and last code point.
    """

    ranges: Ranges


# Normalize: rewrite text.


@dataclass(frozen=True)
class Case:
    """Change case as Python does; "lower_each" is Hugging Face's, which has no rule for a final sigma.

    Attributes:
        to: The case to change to.
    """

    to: Literal["upper", "lower", "lower_each"]


@dataclass(frozen=True)
class UnicodeForm:
    """Apply a Unicode normalization form.

    Attributes:
        form: The normalization form.
    """

    form: Literal["NFC", "NFD", "NFKC", "NFKD"]


@dataclass(frozen=True)
class Clean:
    """Drop characters or turn them into spaces, as one of Hugging Face's normalizers does.

    "bert" is BertNormalizer's clean_text, "nonspacing_marks" the second half of its strip_accents
    (NFD is the first), "marks" is StripAccents and "nmt" is Nmt.

    Attributes:
        rule: The normalizer to follow.
    """

    rule: Literal["bert", "nonspacing_marks", "marks", "nmt"]


@dataclass(frozen=True)
class SpaceAround(TupleFields):
    """Put a space on each side of every character in `ranges`.

    Attributes:
        ranges: Pairs of the first and last code point.
    """

    ranges: Ranges


@dataclass(frozen=True)
class Squeeze:
    """`" ".join(text.split())`."""


@dataclass(frozen=True)
class Strip:
    """Drop whitespace at the ends.

    Attributes:
        left: Whether to strip the start.
        right: Whether to strip the end.
        spaces: "unicode" is the White_Space property. "python" is `str.isspace`, which adds U+001C to U+001F.
    """

    left: bool = True
    right: bool = True
    spaces: Spaces = "python"


@dataclass(frozen=True)
class DropBlank:
    """Drop a pre-token that is all whitespace, by Python's rule. Leave any other as it is."""


@dataclass(frozen=True)
class Prepend:
    """Put `text` in front.

    Attributes:
        text: The text to add.
    """

    text: str


@dataclass(frozen=True)
class Append:
    """Put `text` at the end. A text that is empty, or became so, gets it too, unless an earlier step can cut it.

    Attributes:
        text: The text to add.
    """

    text: str


@dataclass(frozen=True)
class Replace:
    """Replace each match of `pattern` with `text`.

    Attributes:
        pattern: The text or regex to find.
        text: The replacement.
        is_regex: Whether `pattern` is a regex.
    """

    pattern: str
    text: str
    is_regex: bool = False


@dataclass(frozen=True)
class MarkSpaces:
    """Turn spaces into `marker`, and start with one unless there is one: Hugging Face's Metaspace, unsplit.

    With "first", only the span that opens the text gets a marker in front. With a space as the marker,
    this is ByteLevel's add_prefix_space.

    Attributes:
        marker: The character that stands for a space.
        prepend: Which pre-tokens get a marker in front.
    """

    marker: str = SPACE_MARK
    prepend: Literal["always", "first", "never"] = "always"


@dataclass(frozen=True)
class GraphemeMap:
    """A SentencePiece character map as Hugging Face's Precompiled applies it: a grapheme at a time.

    Attributes:
        charsmap: The precompiled character map.
    """

    charsmap: bytes = field(repr=False)


# Split: cut text into pre-tokens that no token crosses.


@dataclass(frozen=True)
class Split:
    """Cut at the matches of `pattern`. A regex is in the dialect of the `regex` package.

    `behavior` says what becomes of a match: it is a span of its own ("isolated"), is dropped ("removed"),
    joins a neighbour, or joins the matches beside it ("contiguous"). `invert` swaps matches and the rest.
    "fields" is `str.split(pattern)`: like "removed", but an empty field is one unknown token.

    Attributes:
        pattern: The regex or text to cut at.
        behavior: What becomes of a match.
        invert: Whether to swap the matches and the text between them.
        is_regex: Whether `pattern` is a regex.
    """

    pattern: str
    behavior: Literal["isolated", "removed", "merged_with_previous", "merged_with_next", "contiguous", "fields"] = (
        "isolated"
    )
    invert: bool = False
    is_regex: bool = True


Step: TypeAlias = (
    Protect
    | ProtectCharacters
    | Case
    | UnicodeForm
    | Clean
    | SpaceAround
    | Squeeze
    | Strip
    | DropBlank
    | Prepend
    | Append
    | Replace
    | MarkSpaces
    | GraphemeMap
    | PieceNormalize
    | Split
)
publish("vocable.spec", ProtectedToken, *get_args(Step))
