"""What a tokenizer is, as frozen plain data.

Text runs through `Spec.steps` in order. Each step works on the spans that the last one left, and an
empty span goes no further. The segmenter then turns each span into tokens; the decoder joins them again.

Pickles and saved files hold these classes by name: add fields only with a default, and rename nothing.
The core reads each field by its name, in native/spec/spec.cpp, and refuses one that it does not know.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, TypeAlias

from vocable.vocabulary import SPACE_MARK, Column, Vocabulary

__all__ = [
    "NO_ID",
    "Append",
    "Bpe",
    "Case",
    "Characters",
    "Clean",
    "DecodeOnly",
    "Decoder",
    "DropBlank",
    "GraphemeMap",
    "MarkSpaces",
    "PairTemplate",
    "PieceNormalize",
    "Prepend",
    "Protect",
    "ProtectCharacters",
    "ProtectedToken",
    "Ranges",
    "Replace",
    "Segmenter",
    "SpaceAround",
    "Spaces",
    "Spec",
    "Split",
    "Squeeze",
    "Step",
    "Strip",
    "UnicodeForm",
    "Unigram",
    "Unknown",
    "WordPiece",
    "Words",
]

Ranges: TypeAlias = tuple[tuple[int, int], ...]  # code points, both ends included
# "unicode" is the White_Space property. "python" is str.isspace, which adds U+001C to U+001F.
Spaces: TypeAlias = Literal["python", "unicode"]
NO_ID = -1


def _as_tuples(value: object) -> object:
    if not isinstance(value, Iterable) or isinstance(value, str | bytes | Column):
        return value
    return tuple(map(_as_tuples, value.items() if isinstance(value, Mapping) else value))


class _TupleFields:
    """Makes a tuple of a list or any other collection in a field, so that equal Specs compare and hash as equal."""

    def __post_init__(self) -> None:
        vars(self).update({name: _as_tuples(value) for name, value in vars(self).items()})


# Protect: find tokens that are matched whole.


@dataclass(frozen=True)
class ProtectedToken:
    """Text that becomes one token, with the options of Hugging Face's added tokens."""

    text: str
    id: int  # NO_ID: the text is one unknown token
    special: bool = False  # matched only with allow_special=True
    lstrip: bool = False
    rstrip: bool = False
    single_word: bool = False


@dataclass(frozen=True)
class Protect(_TupleFields):
    """Take out the leftmost, longest matches of `tokens`; with `whole`, only a pre-token that is one of them."""

    tokens: tuple[ProtectedToken, ...] = field(repr=False)
    whole: bool = False


@dataclass(frozen=True)
class ProtectCharacters(_TupleFields):
    """Take out each character in `ranges` as the token of that spelling, or as one unknown token."""

    ranges: Ranges


# Normalize: rewrite text.


@dataclass(frozen=True)
class Case:
    """Change case as Python does; "lower_each" is Hugging Face's, which has no rule for a final sigma."""

    to: Literal["upper", "lower", "lower_each"]


@dataclass(frozen=True)
class UnicodeForm:
    """Apply a Unicode normalization form."""

    form: Literal["NFC", "NFD", "NFKC", "NFKD"]


@dataclass(frozen=True)
class Clean:
    """Drop characters or turn them into spaces, as one of Hugging Face's normalizers does.

    "bert" is BertNormalizer's clean_text, "nonspacing_marks" the second half of its strip_accents
    (NFD is the first), "marks" is StripAccents and "nmt" is Nmt.
    """

    rule: Literal["bert", "nonspacing_marks", "marks", "nmt"]


@dataclass(frozen=True)
class SpaceAround(_TupleFields):
    """Put a space on each side of every character in `ranges`."""

    ranges: Ranges


@dataclass(frozen=True)
class Squeeze:
    """`" ".join(text.split())`."""


@dataclass(frozen=True)
class Strip:
    """Drop whitespace at the ends."""

    left: bool = True
    right: bool = True
    spaces: Spaces = "python"


@dataclass(frozen=True)
class DropBlank:
    """Drop a pre-token that is all whitespace, by Python's rule. Leave any other as it is."""


@dataclass(frozen=True)
class Prepend:
    """Put `text` in front."""

    text: str


@dataclass(frozen=True)
class Append:
    """Put `text` at the end. A text that is empty, or became so, gets it too, unless an earlier step can cut it."""

    text: str


@dataclass(frozen=True)
class Replace:
    """Replace each match of `pattern` with `text`."""

    pattern: str
    text: str
    is_regex: bool = False


@dataclass(frozen=True)
class MarkSpaces:
    """Turn spaces into `marker`, and start with one unless there is one: Hugging Face's Metaspace, unsplit.

    With "first", only the span that opens the text gets a marker in front. With a space as the marker,
    this is ByteLevel's add_prefix_space.
    """

    marker: str = SPACE_MARK
    prepend: Literal["always", "first", "never"] = "always"


@dataclass(frozen=True)
class GraphemeMap:
    """A SentencePiece character map as Hugging Face's Precompiled applies it: a grapheme at a time."""

    charsmap: bytes = field(repr=False)


@dataclass(frozen=True)
class PieceNormalize(_TupleFields):
    """SentencePiece's normalizer: the character map by longest match, then its whitespace options."""

    charsmap: bytes = field(default=b"", repr=False)  # precompiled; empty for none
    name: str = "identity"  # of the rule that the map was built from; a label only
    keep: tuple[str, ...] = field(default=(), repr=False)  # user-defined pieces, which the map leaves alone
    add_dummy_prefix: bool = True
    remove_extra_whitespaces: bool = True
    escape_whitespaces: bool = True  # spaces become ▁. False for byte BPE, whose tokens hold real spaces
    whitespace_as_suffix: bool = False


# Split: cut text into pre-tokens that no token crosses.


@dataclass(frozen=True)
class Split:
    """Cut at the matches of `pattern`. A regex is in the dialect of the `regex` package.

    `behavior` says what becomes of a match: it is a span of its own ("isolated"), is dropped ("removed"),
    joins a neighbour, or joins the matches beside it ("contiguous"). `invert` swaps matches and the rest.
    "fields" is `str.split(pattern)`: like "removed", but an empty field is one unknown token.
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


# Segment: turn a pre-token into tokens.


@dataclass(frozen=True)
class Characters:
    """One token for each character or user-defined piece."""


@dataclass(frozen=True)
class Words(_TupleFields):
    """One token for each pre-token, or the pieces that the dictionary lists for it.

    With `spell_out` only the dictionary counts, as in FunASR. A span that it lacks is looked up there a character at
    a time if it starts with one in these ranges, and is otherwise unknown.
    """

    words: Column = field(default=Column(), repr=False)
    pieces: Column = field(default=Column(), repr=False)  # for each word, its pieces with a space between
    spell_out: Ranges = ()


@dataclass(frozen=True)
class Bpe:
    """Merge the best pair of neighbours, leftmost first among equals, until none is left.

    `rank` says which pair is best: the earliest in `merges` (Hugging Face, dlib), the one that joins to
    the lowest id (tiktoken), or the one that joins to the highest score (SentencePiece).
    """

    rank: Literal["merges", "ids", "scores"]
    merges: bytes = field(default=b"", repr=False)  # three uint32 for each merge: left, right and joined id
    whole_spans: bool = False  # a pre-token that is a token is taken at once (tiktoken; ignore_merges)
    prefix: str = ""  # on every character of a pre-token but the first
    suffix: str = ""  # on the last character of a pre-token


@dataclass(frozen=True)
class Unigram:
    """The path with the highest total score. Ties depend on whose arithmetic adds it up.

    "sentencepiece" adds in float32, and scores a user-defined piece by its length. "tokenizers" adds in float64.
    "sentencepiece-0.2.1" is that release and earlier ones, which compare each sum before it is rounded to float32.
    """

    arithmetic: Literal["sentencepiece", "sentencepiece-0.2.1", "tokenizers"] = "sentencepiece"


@dataclass(frozen=True)
class WordPiece:
    """Longest match first. A pre-token that cannot be covered, or is too long, is one unknown token."""

    prefix: str = "##"
    max_characters: int = 100


@dataclass(frozen=True)
class DecodeOnly:
    """No model: encoding raises UnsupportedError with `reason`."""

    reason: str


Segmenter: TypeAlias = Characters | Words | Bpe | Unigram | WordPiece | DecodeOnly


@dataclass(frozen=True)
class Unknown:
    """What becomes of text that no token covers."""

    id: int = NO_ID  # with NO_ID the text is dropped, and shows in the loss report
    fuse: bool = False  # neighbours in one pre-token become one token
    byte_fallback: bool = False  # BYTE tokens stand in for it
    refuse: bool = False  # `encode` raises UnsupportedError, as the file's own tool fails. A loss report still lists it


@dataclass(frozen=True)
class Decoder(_TupleFields):
    """How tokens join into text. Tokens of kind CONTROL give none.

    Each token's text is rewritten by `continuation`, `word_end` and `replace`, in that order.

    `lead` treats the start of the output. "marks": while nothing is written, each token loses one leading
    `▁` (SentencePiece). "one_mark": only once (the same, without remove_extra_whitespaces). "first_token":
    the first token's `replace` rules put nothing in (Metaspace). "one_space": one leading space goes.

    `broken` treats bytes that are not UTF-8. "replace" and "ignore" are Python's handlers. In a run of BYTE
    tokens, "each" gives U+FFFD for each bad byte (SentencePiece), and "run" for every byte of a bad run.
    """

    replace: tuple[tuple[str, str], ...] = ()
    separator: str = ""  # between any two tokens
    continuation: str | None = None  # after the first token: drop this prefix, or else put a space in front
    word_end: str = ""  # drop this suffix, and put a space before the next token
    lead: Literal["keep", "marks", "one_mark", "first_token", "one_space"] = "keep"
    broken: Literal["replace", "ignore", "each", "run"] = "replace"
    byte_tokens: bool = True  # False: a BYTE token is its spelling, not its byte
    unknown_text: str | None = None  # stands for a token of kind UNKNOWN, untouched by the rules above
    respell: tuple[tuple[int, str], ...] = ()  # ids that start from other text than their own
    collapse_repeats: bool = False  # CTC: an id that follows itself is skipped
    strip: bool = False  # str.strip on the result
    paraformer: bool = False  # join as WeNet's paraformer_beautify_result does, in place of all the above
    denormalize: PieceNormalize | None = None  # SentencePiece's denormalizer, run on the result
    funasr: bool = False  # with `paraformer`: as FunASR's sentence_postprocess, which also joins "u s a" to "USA"
    attach: str = ""  # one whitespace character before each of these characters is dropped (NeMo)


@dataclass(frozen=True)
class PairTemplate(_TupleFields):
    """The ids around two texts. `Batch.model_inputs` applies it, and exports keep it."""

    before: tuple[int, ...]
    between: tuple[int, ...]
    after: tuple[int, ...]
    type_ids: tuple[int, ...]  # one for each of those ids and for each text, in their order
    second_first: bool = False  # the second text comes before `between`, and the first after it


@dataclass(frozen=True)
class Spec(_TupleFields):
    """All that a tokenizer is."""

    family: str  # a label for people, such as "WeNet BPE"; nothing may depend on it
    vocabulary: Vocabulary
    steps: tuple[Step, ...]
    segmenter: Segmenter
    unknown: Unknown = Unknown()
    decoder: Decoder = Decoder()
    # The model's own pieces, where ids come from a separate symbol table. Each piece, and each run of
    # unknown text, is then looked up in `vocabulary` by its spelling.
    pieces: Vocabulary | None = None
    special: tuple[int, ...] = field(default=(), repr=False)  # the ids in Tokenizer.special_ids
    before: tuple[int, ...] = ()  # the template that add_special=True puts around the ids
    after: tuple[int, ...] = ()
    roles: tuple[tuple[str, int], ...] = ()  # "bos", "eos", "pad" and "blank", which may be one past the last id
    after_each: tuple[int, ...] = ()  # the template's ids after every token (Piper)
    pair: PairTemplate | None = None
    # Offsets leave out a token's spaces, as with Hugging Face's trim_offsets; or all but one that opens the text.
    trim_offsets: Literal["no", "spaces", "spaces_but_prefix"] = "no"
    type_ids: tuple[int, ...] = ()  # for `before`, the text and `after`; none if all are 0
    # (name, text) of the files that travel with a tokenizer and change no id: its chat templates, Whisper's
    # normalizer.json, and a tokenizer_config.json that holds only the model's settings, such as model_max_length.
    sidecars: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    @property
    def own_pieces(self) -> Vocabulary:
        """The vocabulary that the model works with: `pieces` if there are any, or else `vocabulary`."""
        return self.vocabulary if self.pieces is None else self.pieces

    @property
    def template_ids(self) -> tuple[int, ...]:
        """Every id that a template adds."""
        pair = (*self.pair.before, *self.pair.between, *self.pair.after) if self.pair else ()
        return (*self.before, *self.after, *self.after_each, *pair)

    def renumbered(self, new_ids: Mapping[int, int]) -> Spec:
        """Return this Spec with each id changed by {old: new}, but for those in the vocabularies and the model.

        Where `new_ids` lacks an id, a protected token becomes unknown text, and a special token or a role is dropped.
        Raises KeyError if it lacks one of the template's.
        """
        steps = tuple(
            replace(step, tokens=tuple(replace(token, id=new_ids.get(token.id, NO_ID)) for token in step.tokens))
            if isinstance(step, Protect)
            else step
            for step in self.steps
        )
        respell = tuple((new_ids[i], text) for i, text in self.decoder.respell if i in new_ids)
        moved = partial(map, new_ids.__getitem__)
        if pair := self.pair:
            before, between, after = (tuple(moved(ids)) for ids in (pair.before, pair.between, pair.after))
            pair = replace(pair, before=before, between=between, after=after)
        return replace(
            self,
            steps=steps,
            unknown=replace(self.unknown, id=new_ids.get(self.unknown.id, NO_ID)),
            decoder=replace(self.decoder, respell=respell),
            special=tuple(new_ids[i] for i in self.special if i in new_ids),
            before=tuple(moved(self.before)),
            after=tuple(moved(self.after)),
            after_each=tuple(moved(self.after_each)),
            pair=pair,
            roles=tuple((role, new_ids[i]) for role, i in self.roles if i in new_ids),
        )
