"""What a tokenizer is, as frozen plain data.

Text runs through `Spec.steps` in order. Each step works on the pre-tokens that the last one left, and an
empty one goes no further. The model (`segmenter`) then turns each into tokens, and the decoder joins them again.

Pickles and saved files hold these classes by name: add fields only with a default, and rename nothing.
The core reads each field by its name, in native/spec/spec.cpp, and refuses one that it does not know.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Literal, TypeAlias

from vocable._util.extras import LateModule
from vocable.spec.common import NO_ID, PieceNormalize, Ranges, Spaces, TupleFields
from vocable.vocabulary import Column, Vocabulary

# Making the steps' classes takes longer than loading a small SentencePiece model, which has none of them.
if TYPE_CHECKING:
    from vocable.spec import steps as _steps
    from vocable.spec.steps import (
        Append,
        Case,
        Clean,
        DropBlank,
        GraphemeMap,
        MarkSpaces,
        Prepend,
        Protect,
        ProtectCharacters,
        ProtectedToken,
        Replace,
        SpaceAround,
        Split,
        Squeeze,
        Step,
        Strip,
        UnicodeForm,
    )
else:
    _steps = LateModule("vocable.spec.steps")

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(name, getattr(_steps, name))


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


def __dir__() -> list[str]:
    return __all__


# Segment: turn a pre-token into tokens.


@dataclass(frozen=True)
class Characters:
    """One token for each character or user-defined piece."""


@dataclass(frozen=True)
class Words(TupleFields):
    """One token for each pre-token, or the pieces that the dictionary lists for it.

    With `spell_out` only the dictionary counts, as in FunASR. A span that it lacks is looked up there a character at
    a time if it starts with one in these ranges, and is otherwise unknown.

    Attributes:
        words: The dictionary's words.
        pieces: The pieces of each word, with spaces between them.
        spell_out: The ranges of code points for which a missing word is spelled out.
    """

    words: Column = field(default=Column(), repr=False)
    pieces: Column = field(default=Column(), repr=False)
    spell_out: Ranges = ()


@dataclass(frozen=True)
class Bpe:
    """Merge the best pair of neighbours, leftmost first among equals, until none is left.

    `rank` says which pair is best: the earliest in `merges` (Hugging Face, dlib), the one that joins to
    the lowest id (tiktoken), or the one that joins to the highest score (SentencePiece).

    Attributes:
        rank: How pairs are ranked.
        merges: Three uint32 for each merge: the left, right and joined id.
        whole_spans: Whether a pre-token that is a token is taken at once, as with tiktoken and `ignore_merges`.
        prefix: The text before every character of a pre-token but the first.
        suffix: The text after the last character of a pre-token.
    """

    rank: Literal["merges", "ids", "scores"]
    merges: bytes = field(default=b"", repr=False)
    whole_spans: bool = False
    prefix: str = ""
    suffix: str = ""


@dataclass(frozen=True)
class Unigram:
    """The path with the highest total score. Ties depend on whose arithmetic adds it up.

    "sentencepiece" adds in float32, and scores a user-defined piece by its length. "tokenizers" adds in float64.
    "sentencepiece-0.2.1" is that release and earlier ones, which compare each sum before it is rounded to float32.

    Attributes:
        arithmetic: The library whose sums to reproduce.
    """

    arithmetic: Literal["sentencepiece", "sentencepiece-0.2.1", "tokenizers"] = "sentencepiece"


@dataclass(frozen=True)
class WordPiece:
    """Longest match first. A pre-token that cannot be covered, or is too long, is one unknown token.

    Attributes:
        prefix: The text that marks a piece inside a word.
        max_characters: The length of the longest pre-token that is not unknown.
    """

    prefix: str = "##"
    max_characters: int = 100


@dataclass(frozen=True)
class DecodeOnly:
    """No model: encoding raises UnsupportedError with `reason`.

    Attributes:
        reason: The error's message.
    """

    reason: str


Segmenter: TypeAlias = Characters | Words | Bpe | Unigram | WordPiece | DecodeOnly


@dataclass(frozen=True)
class Unknown:
    """What becomes of text that no token covers.

    Attributes:
        id: The unknown token's id. With `NO_ID` the text is dropped, and is reported as dropped.
        fuse: Whether unknown neighbours in one pre-token become one token.
        byte_fallback: Whether BYTE tokens stand in for the text.
        refuse: Whether `encode` raises UnsupportedError, as the file's own tool fails. Reports still list the text.
    """

    id: int = NO_ID
    fuse: bool = False
    byte_fallback: bool = False
    refuse: bool = False


@dataclass(frozen=True)
class Decoder(TupleFields):
    """How tokens join into text. Tokens of kind CONTROL give none.

    Each token's text is rewritten by `continuation`, `word_end` and `replace`, in that order.

    `lead` treats the start of the output. "marks": while nothing is written, each token loses one leading
    `▁` (SentencePiece). "one_mark": only once (the same, without remove_extra_whitespaces). "first_token":
    the first token's `replace` rules put nothing in (Metaspace). "one_space": one leading space goes.

    `broken` treats bytes that are not UTF-8. "replace" and "ignore" are Python's handlers. In a run of BYTE
    tokens, "each" gives U+FFFD for each bad byte (SentencePiece), and "run" for every byte of a bad run.

    Attributes:
        replace: Pairs of a text and its replacement.
        separator: The text between any two tokens.
        continuation: A prefix to drop after the first token. A token without it gets a space in front.
        word_end: A suffix to drop, which puts a space before the next token.
        lead: How to treat the start of the output.
        broken: How to treat bytes that are not UTF-8.
        byte_tokens: Whether a BYTE token gives its byte, instead of its token string.
        unknown_text: The text of a token of kind UNKNOWN, which the other rules leave alone.
        respell: Pairs of an id and the text that it starts from, in place of its own.
        collapse_repeats: Whether to skip an id that follows itself, as in CTC.
        strip: Whether to apply `str.strip` to the result.
        paraformer: Whether to join as WeNet's `paraformer_beautify_result` does, in place of all the above.
        denormalize: SentencePiece's denormalizer, which runs on the result.
        funasr: With `paraformer`, whether to follow FunASR's `sentence_postprocess`, which joins "u s a" to "USA".
        attach: Characters before which one whitespace character is dropped, as in NeMo.
    """

    replace: tuple[tuple[str, str], ...] = ()
    separator: str = ""
    continuation: str | None = None
    word_end: str = ""
    lead: Literal["keep", "marks", "one_mark", "first_token", "one_space"] = "keep"
    broken: Literal["replace", "ignore", "each", "run"] = "replace"
    byte_tokens: bool = True
    unknown_text: str | None = None
    respell: tuple[tuple[int, str], ...] = ()
    collapse_repeats: bool = False
    strip: bool = False
    paraformer: bool = False
    denormalize: PieceNormalize | None = None
    funasr: bool = False
    attach: str = ""


@dataclass(frozen=True)
class PairTemplate(TupleFields):
    """The ids around two texts. `Batch.model_inputs` applies it, and exports keep it.

    Attributes:
        before: The ids before both texts.
        between: The ids between them.
        after: The ids after both.
        type_ids: One type id for each of those ids and for each text, in their order.
        second_first: Whether the second text comes before `between`, and the first after it.
    """

    before: tuple[int, ...]
    between: tuple[int, ...]
    after: tuple[int, ...]
    type_ids: tuple[int, ...]
    second_first: bool = False


@dataclass(frozen=True)
class Spec(TupleFields):
    """The complete description of a tokenizer, as immutable data.

    Attributes:
        family: A label for people, such as "WeNet BPE". Nothing may depend on it.
        vocabulary: Every token, by id.
        steps: The added-token matching, normalizers and pre-tokenizers, in order.
        segmenter: The model, which turns a pre-token into tokens.
        unknown: What becomes of text that no token covers.
        decoder: How tokens join into text.
        pieces: The model's own pieces, where ids come from a separate symbol table. Each piece, and each run of
            unknown text, is then looked up in `vocabulary` by its token string.
        special: The ids in `Tokenizer.special_ids`.
        before: The ids that `add_special=True` puts before the text.
        after: The ids that it puts after the text.
        roles: Pairs such as ("eos", 2), for "bos", "eos", "pad" and "blank". An id may be one past the last.
        after_each: The ids that the template puts after every token, as Piper's does.
        pair: The template for two texts.
        trim_offsets: Whether offsets leave out a token's spaces, as in Hugging Face. "spaces_but_prefix" keeps one
            that opens the text.
        type_ids: The type ids of `before`, the text and `after`. It is empty if all are 0.
        sidecars: The name and text of each file that travels with the tokenizer and changes no id: chat templates,
            Whisper's normalizer.json, and a tokenizer_config.json with only the model's settings.
    """

    family: str
    vocabulary: Vocabulary
    steps: tuple[_steps.Step, ...]
    segmenter: Segmenter
    unknown: Unknown = Unknown()
    decoder: Decoder = Decoder()
    pieces: Vocabulary | None = None
    special: tuple[int, ...] = field(default=(), repr=False)
    before: tuple[int, ...] = ()
    after: tuple[int, ...] = ()
    roles: tuple[tuple[str, int], ...] = ()
    after_each: tuple[int, ...] = ()
    pair: PairTemplate | None = None
    trim_offsets: Literal["no", "spaces", "spaces_but_prefix"] = "no"
    type_ids: tuple[int, ...] = ()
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
        r"""Return this Spec with each id changed by {old: new}, but for those in the vocabularies and the model.

        Where `new_ids` lacks an id, a protected token becomes unknown text, and a special token or a role is dropped.

        Args:
            new_ids: The new id for each old id.

        Raises:
            KeyError: `new_ids` lacks an id of the template.

        Examples:
            >>> vocable.load(b"<unk> 0\na 1\n").spec.renumbered({0: 1, 1: 0}).unknown.id
            1
        """
        steps = tuple(
            replace(step, tokens=tuple(replace(token, id=new_ids.get(token.id, NO_ID)) for token in step.tokens))
            if isinstance(step, _steps.Protect)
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
