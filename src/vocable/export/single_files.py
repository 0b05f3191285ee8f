"""Exports that are one file."""

import json
from dataclasses import replace

from vocable import patterns
from vocable._util.options import option
from vocable.errors import UnsupportedError
from vocable.export.draft import WHERE, Draft, blame_export, check_pieces, check_steps
from vocable.formats import byte_level
from vocable.formats.huggingface import reader, writer
from vocable.formats.messages import describe
from vocable.formats.own import runtime, stored
from vocable.formats.sentencepiece import model_file
from vocable.formats.sentencepiece.byte_letters import is_byte_bpe
from vocable.formats.tables import symbols, tiktoken, whisper_tokens
from vocable.formats.toolkits import dlib
from vocable.spec import (
    Bpe,
    Case,
    Characters,
    PieceNormalize,
    Protect,
    SpaceAround,
    Spec,
    Split,
    Squeeze,
    Step,
    UnicodeForm,
    Unigram,
)
from vocable.vocabulary import Kind, Vocabulary

_ICEFALL_STEPS: dict[Step, str] = {
    Case("upper"): "upper-case it",
    SpaceAround(patterns.WIDE_CJK): "put spaces around CJK characters",
    Squeeze(): "collapse its whitespace",
}


def to_vocable(spec: Spec) -> Draft:
    """Return the draft of vocable's own JSON."""
    data = stored.write(spec)
    return Draft(data, stored.read(data, where=WHERE))


def to_runtime(spec: Spec) -> Draft:
    """Return the draft of the file that the C library opens."""
    data = runtime.write(spec)
    return Draft(data, runtime.read(data, where=WHERE))


def to_sentencepiece(spec: Spec) -> Draft:
    """Return the draft of a `.model`. For byte BPE, the steps before the byte letters are the caller's."""
    data, on_letters = model_file.write(spec), spec.vocabulary.spelling == "icefall"
    with blame_export():
        copy = model_file.read(data, where=WHERE, byte_bpe=on_letters)
    left = []
    if spec.segmenter == Unigram("sentencepiece-0.2.1"):
        copy, left = replace(copy, segmenter=spec.segmenter), ["Run it with sentencepiece 0.2.1, for the same ties."]
    if not on_letters:
        return Draft(data, check_steps(spec, copy), tuple(left))
    if any(isinstance(step, SpaceAround) and step not in _ICEFALL_STEPS for step in spec.steps):
        raise UnsupportedError(
            "icefall puts spaces around each Hangul syllable, and this vocabulary keeps Korean words whole. "
            f"Save it as vocable's own JSON, or train with {option(keep_korean_spaces=False)}."
        )
    own = tuple(step for step in spec.steps if step in _ICEFALL_STEPS)
    todo = ", ".join([*(_ICEFALL_STEPS[step] for step in own), "write its bytes in icefall's letters (byte_encode)"])
    left.append(f"Before SentencePiece sees the text: {todo}.")
    if not is_byte_bpe(spec.vocabulary.spelled()):
        left.append(f"The pieces do not show that this is byte BPE, so load it with {option(format='bbpe')}.")
    return Draft(data, check_steps(spec, copy), tuple(left))


def to_huggingface(spec: Spec) -> Draft:
    """Return the draft of a tokenizer.json."""
    data = writer.write(spec)
    with blame_export():
        copy = reader.from_json(reader.parse(data, where=WHERE), where=WHERE)
    check_pieces(spec.vocabulary, copy.vocabulary.spelled())
    templates = [(it.before, it.after, it.type_ids, it.pair or copy.pair) for it in (spec, copy)]
    if templates[0] != templates[1] or (spec.pair and not copy.pair):
        raise UnsupportedError("its template reads back with other ids")
    causes = {
        "breaks ties between equal scores by other arithmetic": isinstance(spec.segmenter, Unigram)
        and spec.segmenter != copy.segmenter,
        "applies the character map a grapheme at a time": any(
            isinstance(step, PieceNormalize) and step.charsmap for step in spec.steps
        ),
    }
    known = ", and ".join(cause for cause, applies in causes.items() if applies)
    caveat = f"tokenizers {known}, so a line can differ from SentencePiece. Only the lines compared are proved."
    left = "Keep special tokens such as <unk> out of text: tokenizers finds them there, and SentencePiece does not."
    return Draft(data, copy, (left,) * (Kind.UNKNOWN in spec.vocabulary.kinds), (caveat,) if known else ())


def to_tiktoken(spec: Spec) -> Draft:
    """Return the draft of a rank file. The pattern and the special tokens are the caller's."""
    segmenter, vocabulary = spec.segmenter, spec.vocabulary
    if not isinstance(segmenter, Bpe) or vocabulary.spelling != "gpt2" or spec.pieces is not None:
        raise UnsupportedError("tiktoken runs only BPE over raw bytes, with the model's own ids")
    joined = [token_id for _, _, token_id in byte_level.unpack_merges(segmenter.merges)]
    if joined != sorted(joined) or segmenter.prefix or segmenter.suffix:
        raise UnsupportedError("tiktoken merges in the order of the ids, with no prefix or suffix, and this does not")
    protect = [step for step in spec.steps[:2] if isinstance(step, Protect) and not step.whole]
    pattern = _find_single_pattern(spec.steps[len(protect) :])
    # A token that is both an added token and an ordinary token of the model stays a rank as well.
    made = set(joined) if segmenter.rank == "merges" else set(range(len(vocabulary)))
    special = {token.text: token.id for step in protect for token in step.tokens}
    data = tiktoken.write(
        vocabulary, frozenset(i for i in special.values() if i not in made and len(vocabulary.tokens[i]) > 1)
    )
    with blame_export():
        tokens = tiktoken.parse(data, where=WHERE)
        copy = tiktoken.build(tokens, pattern, {}, family=spec.family, where=WHERE)
    listed = [*tokens, *[None] * (len(vocabulary) - len(tokens))]
    extra = {text: i for text, i in special.items() if listed[i] is None}
    copy = byte_level.build(spec.family, listed, (*protect, *copy.steps), tiktoken.RANKS, extra)
    copy = replace(copy, steps=copy.steps[bool(extra) :])
    name = next((f" (that is, {name})" for name, known in patterns.NAMED.items() if known == pattern), "")
    return Draft(
        data,
        copy,
        (f"Split the text with this pattern{name}: {pattern}", *_advise_on_special_tokens(protect, len(tokens))),
    )


def _find_single_pattern(steps: tuple[Step, ...]) -> str:
    if not steps:
        return r"[\s\S]+"
    step = steps[0]
    if len(steps) > 1 or not isinstance(step, Split) or not step.is_regex:
        odd = next((step for step in steps if not isinstance(step, Split)), steps[-1] if len(steps) == 1 else None)
        raise UnsupportedError(f"it has nothing like {describe(odd) if odd else 'a second split step'}")
    if step == Split(patterns.DLIB_BLANKS):
        return r"[ \t\r\n]|[^ \t\r\n]+"
    matches_all = step.pattern in (patterns.LLAMA3, patterns.QWEN, *patterns.NAMED.values())
    if (step.behavior, step.invert) != ("removed", True) and not (matches_all and step.behavior == "isolated"):
        raise UnsupportedError(f"it keeps only what its pattern matches, unlike {describe(step)}")
    return step.pattern


def _advise_on_special_tokens(protect: list[Protect], base_tokens: int) -> list[str]:
    tokens = [token for step in protect for token in step.tokens]
    special = {token.text: token.id for token in tokens}
    for count in (99, 100):
        if special == whisper_tokens.special_tokens(base_tokens, count):
            return [f"Add Whisper's special tokens for {count} languages, from the id {base_tokens}."]
    left = [f"Pass these special tokens: {json.dumps(special, ensure_ascii=False)}"] if special else []
    if always := sum(not token.special for token in tokens):
        left.append(f"Of those, {always} are matched in all text: put them in allowed_special.")
    if odd := [token.text for token in tokens if token.lstrip or token.rstrip or token.single_word]:
        left.append(f"Apply lstrip, rstrip or single_word, as the source does, to: {' '.join(odd)}")
    return left


def to_dlib(spec: Spec) -> Draft:
    """Return the draft of dlib's current layout."""
    data = dlib.write(spec)
    with blame_export():
        return Draft(data, check_steps(spec, dlib.read(data, where=WHERE)))


def write_table(vocabulary: Vocabulary, *, scores: bool = False) -> bytes:
    """Return `symbols.write(vocabulary)`, once it has read back with the same piece at each id."""
    data = symbols.write(vocabulary, scores=scores)
    with blame_export():
        check_pieces(vocabulary, symbols.parse(data, where=WHERE).tokens)
    return data


def to_table(spec: Spec) -> Draft:
    """Return the draft of a tokens.txt. That of a table of characters opens as a tokenizer, so it must lose no step."""
    if spec.segmenter == Characters() and not spec.vocabulary.scores:
        for step in spec.steps:
            if isinstance(step, Case | UnicodeForm | PieceNormalize):
                raise UnsupportedError(f"a table cannot hold the step {describe(step)}. vocable's own JSON can.")
    return Draft(write_table(spec.vocabulary), None)


def to_vocab(spec: Spec) -> Draft:
    """Return the draft of a `.vocab`. Where BPE has no scores they are minus the id, as SentencePiece's are."""
    vocabulary = spec.vocabulary
    scores = vocabulary.score_list()
    if spec.pieces is not None and spec.pieces.scores:
        own = dict(zip(spec.pieces.spelled(), spec.pieces.score_list(), strict=True))
        scores = [own.get(token, 0.0) for token in vocabulary.spelled()]
    elif not scores and isinstance(spec.segmenter, Bpe):
        scores = [-i * (kind == Kind.NORMAL) for i, kind in enumerate(vocabulary.kinds)]
    scored = Vocabulary.of(list(vocabulary.tokens), vocabulary.kinds, scores, spelling=vocabulary.spelling)
    return Draft(write_table(scored, scores=True), None)
