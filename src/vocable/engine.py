"""Compiles a Spec into the core's tables."""

from collections.abc import Sequence
from functools import partial

from vocable import _core, limits, patterns, shortcuts
from vocable import spec as specs
from vocable.errors import FormatError, VocableError, WrongTypeError, shown
from vocable.spec import NO_ID, Spec, Step
from vocable.vocabulary import SPACE_MARK, Kind, Vocabulary, spell

# The core takes an option by its place in one of these.
_CHAR_RULES = ("upper", "lower", "lower_each", "bert", "nonspacing_marks", "marks", "nmt", "space_around")
_PREPENDS = ("always", "first", "never")
_BEHAVIORS = ("isolated", "removed", "merged_with_previous", "merged_with_next", "contiguous", "fields")
_RANKS = (None, "merges", "ids", "scores")
_LEADS = ("keep", "marks", "one_mark", "first_token", "one_space")
_REPAIRS = {"replace": 0, "ignore": 0, "each": 1, "run": 2}


def compile_spec(spec: Spec) -> tuple[_core.Encoder, _core.Decoder]:
    """Return the native form of `spec`. Raises FormatError if it contradicts itself, and LimitError past a limit."""
    if not isinstance(spec, Spec):
        raise WrongTypeError(f"expected a Spec, not {shown(spec)}. To open a file, use vocable.load.")
    with _AsFormatErrors():
        vocabulary = _compile_vocabulary(spec.vocabulary)
        for role, token_id in spec.roles:
            if not 0 <= token_id < len(spec.vocabulary):
                raise FormatError(f"the {shown(role)} token has the id {token_id}, which is not in the vocabulary")
        return _compile_encoder(spec, vocabulary), _compile_decoder(spec, vocabulary)


def compile_steps(steps: Sequence[Step]) -> _core.Pipeline:
    """Return the native form of `steps` alone. Raises as `compile_spec` does."""
    with _AsFormatErrors():
        return _compile_steps(steps, None, swapped=False)


def normalize(steps: Sequence[Step], text: str) -> str:
    """Return the spans that `steps` leave of `text`, joined. For many texts, keep `compile_steps` instead.

    >>> normalize([specs.Case("upper"), specs.Squeeze()], " straße  7 ")
    'STRASSE 7'
    """
    return "".join(compile_steps(steps).spans(text, False))


class _AsFormatErrors:
    """A Spec is plain data that anyone can make, and the binding is what checks the type and range of its fields."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        is_misfit = isinstance(error, AttributeError | LookupError | TypeError | ValueError)
        if is_misfit and not isinstance(error, VocableError):
            raise FormatError(
                "the tokenizer holds a value of the wrong shape, a number out of range, or text with a lone surrogate"
            ) from error


def _place(value: object, choices: Sequence[object]) -> int:
    if value not in choices:
        raise FormatError(f"the tokenizer has the option {shown(value)}, which is not one of {choices}")
    return choices.index(value)


def _compile_vocabulary(vocabulary: Vocabulary) -> _core.Vocabulary:
    on_bytes = _place(vocabulary.spelling, ("text", "gpt2", "icefall")) != 0
    tokens = vocabulary.tokens
    return _core.Vocabulary(tokens.blob, tokens.offsets, vocabulary.kinds, vocabulary.scores, on_bytes)


def _matcher(step: specs.Split | specs.Replace) -> _core.Matcher:
    if not step.is_regex:
        return _core.Matcher.literal(step.pattern)
    if scanner := patterns.scanner_for(step.pattern):
        return _core.Matcher.scanner(scanner)
    return _core.Matcher.python(patterns.regex_matcher(step.pattern))


def _needs_python(step: Step) -> bool:
    return isinstance(step, specs.Split | specs.Replace) and step.is_regex and not patterns.scanner_for(step.pattern)


def _compile_steps(steps: Sequence[Step], vocabulary: _core.Vocabulary | None, *, swapped: bool) -> _core.Pipeline:
    """With `swapped`, the step that marks spaces writes each mark as a space."""
    limits.check(len(steps), limits.STEPS, what="the number of steps", where="the tokenizer")
    pipeline = _core.Pipeline()
    marking = shortcuts.marking_step(steps) if swapped else len(steps)
    rules: list[tuple[int, specs.Ranges]] = []  # a run of rules for single characters, fused into one pass

    def end_run(*, squeeze: bool = False) -> None:
        if rules or squeeze:
            pipeline.char_rules(rules, squeeze)
        rules.clear()

    for index, step in enumerate(steps):
        match step:
            case specs.Case(to):
                if to == "lower":  # a final sigma depends on its neighbours, which must be settled first
                    end_run()
                rules.append((_place(to, _CHAR_RULES[:3]), ()))
            case specs.Clean(rule):
                rules.append((3 + _place(rule, _CHAR_RULES[3:-1]), ()))
            case specs.SpaceAround(ranges):
                rules.append((_CHAR_RULES.index("space_around"), ranges))
            case specs.Squeeze():
                end_run(squeeze=True)
            case _:
                end_run()
                _add_step(pipeline, step, vocabulary, swapped=index >= marking)
    end_run()
    return pipeline


def _add_step(pipeline: _core.Pipeline, step: Step, vocabulary: _core.Vocabulary | None, *, swapped: bool) -> None:
    match step:
        case specs.Protect(tokens, whole):
            listed = [(t.text, t.id, t.special, t.lstrip, t.rstrip, t.single_word) for t in tokens]
            pipeline.protect(listed, whole, vocabulary)
        case specs.ProtectCharacters(ranges):
            pipeline.protect_characters(ranges, vocabulary)
        case specs.UnicodeForm(form):
            place = _place(form, ("NFD", "NFC", "NFKD", "NFKC"))
            pipeline.unicode_form(place % 2 == 1, place >= 2)
        case specs.Strip(left, right, spaces):
            pipeline.strip(left, right, _place(spaces, ("unicode", "python")) == 1)
        case specs.DropBlank():
            pipeline.drop_blank()
        case specs.Prepend(text):
            pipeline.prepend(text)
        case specs.Replace() if swapped:
            pipeline.mark_spaces(SPACE_MARK, " ", _PREPENDS.index("never"))
        case specs.Replace():
            pipeline.replace(_matcher(step), step.text)
        case specs.MarkSpaces(marker, prepend):
            pipeline.mark_spaces(marker, " " if swapped else marker, _place(prepend, _PREPENDS))
        case specs.GraphemeMap(charsmap):
            pipeline.grapheme_map(charsmap)
        case specs.PieceNormalize():
            whitespace = (step.add_dummy_prefix, step.remove_extra_whitespaces, step.escape_whitespaces)
            pipeline.piece_normalize(step.charsmap, step.keep, *whitespace, step.whitespace_as_suffix, swapped)
        case specs.Split():
            matcher = _core.Matcher.literal(" ") if swapped else _matcher(step)
            pipeline.split(matcher, _place(step.behavior, _BEHAVIORS), step.invert)
        case _:
            raise FormatError(f"{shown(step)} is not a step")


def _compile_encoder(spec: Spec, vocabulary: _core.Vocabulary) -> _core.Encoder:
    own = spec.vocabulary if spec.pieces is None else spec.pieces
    if (own.spelling == "text") != (spec.vocabulary.spelling == "text"):
        raise FormatError("one of the vocabulary and the segmenter's pieces is on bytes, and the other is not")
    pieces = vocabulary if spec.pieces is None else _compile_vocabulary(own)
    swapped = shortcuts.can_swap(spec, pieces)
    steps, starts_word = spec.steps, ""
    if isinstance(spec.segmenter, specs.Words) and spec.unknown.fuse and steps[-1:] == (shortcuts.BEFORE_MARKS,):
        steps, starts_word = steps[:-1], SPACE_MARK  # unknown words fuse across this cut, so the model makes it
    return _core.Encoder(
        pipeline=_compile_steps(steps, vocabulary, swapped=swapped),
        model=_compile_model(spec, own, pieces.swapped() if swapped else pieces, starts_word),
        vocabulary=vocabulary,
        unknown=spec.unknown.id,
        fuse=spec.unknown.fuse,
        byte_fallback=spec.unknown.byte_fallback,
        swapped=swapped,
        by_spelling=spec.pieces is not None,
        presplit=isinstance(spec.segmenter, specs.Characters) or bool(steps and isinstance(steps[-1], specs.Split)),
        word_gaps=shortcuts.parts_at_word_gaps(steps),
        by_character_but=shortcuts.by_character_but(spec, own),
        spaced=shortcuts.spaced_out(steps),
        needs_gil=any(map(_needs_python, steps)),
        before=spec.before,
        after=spec.after,
        spell=None if own.spelling == "text" else partial(spell, spelling=spec.vocabulary.spelling),
        refusal=spec.segmenter.reason or "it only decodes" if isinstance(spec.segmenter, specs.DecodeOnly) else "",
    )


def _compile_model(spec: Spec, own: Vocabulary, pieces: _core.Vocabulary, starts_word: str) -> _core.Model:
    match spec.segmenter:
        case specs.Characters() | specs.DecodeOnly():
            return _core.Model.bpe(pieces, 0, b"", False, "", "", NO_ID, False, False)
        case specs.Bpe(rank, merges, whole_spans, prefix, suffix):
            unknown = (_unknown_piece(spec), spec.unknown.fuse, spec.unknown.byte_fallback)
            return _core.Model.bpe(pieces, _place(rank, _RANKS), merges, whole_spans, prefix, suffix, *unknown)
        case specs.Unigram(arithmetic):
            if _place(arithmetic, ("sentencepiece", "tokenizers")):
                return _core.Model.tokenizers_unigram(pieces, _unknown_piece(spec))
            bonuses = [(i, 0.1 * (len(own.token(i).encode()) - 1)) for i in own.ids_of_kind(Kind.USER_DEFINED)]
            return _core.Model.sentencepiece_unigram(pieces, bonuses)
        case specs.WordPiece(prefix, max_characters):
            return _core.Model.wordpiece(pieces, prefix, max_characters)
        case specs.Words(words, spellings):
            return _core.Model.words(pieces, words.blob, words.offsets, spellings.blob, spellings.offsets, starts_word)
    raise FormatError(f"{shown(spec.segmenter)} is not a segmenter")


def _unknown_piece(spec: Spec) -> int:
    """Return the id among the segmenter's own pieces of the unknown token, if they hold it."""
    if spec.pieces is None or not 0 <= spec.unknown.id < len(spec.vocabulary):
        return spec.unknown.id
    wanted = spec.vocabulary.tokens[spec.unknown.id]
    return next((i for i, piece in enumerate(spec.pieces.tokens) if piece == wanted), NO_ID)


def _compile_decoder(spec: Spec, vocabulary: _core.Vocabulary) -> _core.Decoder:
    rules = specs.Decoder(byte_tokens=False) if spec.decoder.paraformer else spec.decoder
    limits.check(len(rules.replace), limits.STEPS, what="the number of replacements", where="the decoder")
    return _core.Decoder(
        vocabulary=vocabulary,
        special=spec.special,
        replace=rules.replace,
        separator=rules.separator,
        continuation=rules.continuation,
        word_end=rules.word_end,
        lead=_place(rules.lead, _LEADS),
        repair=_REPAIRS[spec.decoder.broken],
        byte_tokens=rules.byte_tokens,
        unknown_text=rules.unknown_text,
        respell=dict(rules.respell),
        collapse_repeats=rules.collapse_repeats,
    )
