"""Other families' parts, rewritten in terms of those that tokenizer.json has."""

import re
from collections.abc import Iterator
from dataclasses import replace

from vocable import patterns
from vocable.errors import UnsupportedError
from vocable.formats import byte_level
from vocable.spec import (
    NO_ID,
    Bpe,
    Characters,
    DecodeOnly,
    GraphemeMap,
    PieceNormalize,
    Prepend,
    Protect,
    ProtectedToken,
    Replace,
    Spec,
    Split,
    Step,
    Strip,
    Unigram,
    Words,
)
from vocable.vocabulary import SPACE_MARK, Kind, Vocabulary


def lower(spec: Spec) -> Spec:
    """Return `spec` with listed merges, float64 scores, and regexes in place of SentencePiece's normalizer.

    Raises UnsupportedError for a part that cannot be rewritten so.
    """
    segmenter, vocabulary = spec.segmenter, spec.vocabulary
    obstacles = {
        "ids that come from a separate symbol table": spec.pieces is not None,
        "icefall's byte letters": vocabulary.spelling == "icefall",
        "a table of subwords without its model": isinstance(segmenter, DecodeOnly),
        "a dictionary of pieces": isinstance(segmenter, Words) and bool(len(segmenter.words) or segmenter.spell_out),
        "a template that adds ids after every token": bool(spec.after_each),
        "a run of unknown words as one token": isinstance(segmenter, Words) and spec.unknown.fuse,
        "unused pieces": bool(vocabulary.scores) and _is_pieces(spec) and Kind.UNUSED in vocabulary.kinds,
    }
    for obstacle, present in obstacles.items():
        if present:
            raise UnsupportedError(f"tokenizer.json has nothing like {obstacle}")
    steps = [new for step in spec.steps for new in _lower_step(_respell_contractions(step, spec))]
    user_defined = vocabulary.ids_of_kind(Kind.USER_DEFINED)
    if isinstance(segmenter, Unigram) and segmenter.arithmetic != "tokenizers":
        scores = vocabulary.score_list()
        for token_id in user_defined:
            scores[token_id] = 0.1 * (len(vocabulary.tokens[token_id]) - 1)
        vocabulary = Vocabulary.of(list(vocabulary.tokens), vocabulary.kinds, scores, spelling=vocabulary.spelling)
        segmenter = Unigram("tokenizers")
    elif isinstance(segmenter, Characters) or (isinstance(segmenter, Bpe) and segmenter.rank != "merges"):
        merges = _derive_merges(vocabulary, segmenter.rank) if isinstance(segmenter, Bpe) else b""
        segmenter = Bpe("merges", merges, bool(user_defined) or (isinstance(segmenter, Bpe) and segmenter.whole_spans))
        if user_defined:  # Each becomes a pre-token, which the model then takes whole.
            texts = sorted(map(vocabulary.token, user_defined), key=len, reverse=True)
            choices = [re.sub(r"([\\.^$*+?()\[\]{}|])", r"\\\1", text) for text in texts]
            # A table of characters splits the rest into characters, or text like `<unk>` would match whole.
            choices += [r"[\s\S]"] if isinstance(spec.segmenter, Characters) and not spec.unknown.fuse else []
            steps.append(Split("|".join(choices)))
    if reserved := [i for i in spec.special if vocabulary.kinds[i] in (Kind.CONTROL, Kind.UNKNOWN)]:
        own = next((step.tokens for step in steps[:1] if isinstance(step, Protect) and not step.whole), ())
        listed = {token.id for token in own}
        more = tuple(ProtectedToken(vocabulary.token(i), i, special=True) for i in reserved if i not in listed)
        steps[: bool(own)] = [Protect(own + more)]
    fallback = spec.unknown.byte_fallback
    decoder = spec.decoder if spec.decoder.broken == "run" else replace(spec.decoder, byte_tokens=fallback)
    if isinstance(spec.segmenter, Characters):  # wav2vec2 decodes its word delimiter as a space
        respelled = tuple((vocabulary.token(token_id), text) for token_id, text in decoder.respell)
        decoder = replace(decoder, replace=(*respelled, *decoder.replace))
    if isinstance(segmenter, Unigram) and spec.unknown.id == NO_ID and _is_pieces(spec):
        raise UnsupportedError("a Unigram model in tokenizer.json needs an unknown token")
    return replace(spec, steps=tuple(steps), segmenter=segmenter, vocabulary=vocabulary, decoder=decoder)


def _respell_contractions(step: Step, spec: Spec) -> Step:
    """Return llama.cpp's split in the models' own spelling, which is all that gigatoken knows, if no id changes.

    That spelling also cuts after `'ſ`. This is moot unless a token can cross there, or whole pre-tokens are looked up.
    """
    if not isinstance(step, Split) or not isinstance(spec.segmenter, Bpe) or spec.segmenter.whole_spans:
        return step
    usual = step.pattern.replace(patterns.ASCII_CONTRACTIONS, patterns.LLAMA3.partition(")")[0] + ")")
    if usual == step.pattern or usual not in (patterns.LLAMA3, patterns.QWEN):
        return step
    crosses = re.compile(rb"(\A|\xc5)\xbf[^\x80-\xbf]")
    return step if any(map(crosses.search, spec.vocabulary.tokens)) else replace(step, pattern=usual)


def _is_pieces(spec: Spec) -> bool:
    return any(isinstance(step, PieceNormalize) for step in spec.steps)


def _lower_step(step: Step) -> Iterator[Step]:
    if isinstance(step, PieceNormalize):
        if step.whitespace_as_suffix:
            raise UnsupportedError("tokenizer.json has nothing like treat_whitespace_as_suffix")
        space = SPACE_MARK if step.escape_whitespaces else " "
        if step.charsmap:
            yield GraphemeMap(step.charsmap)
        if step.remove_extra_whitespaces:
            yield from (Replace(patterns.SPACE_RUNS, " ", is_regex=True), Replace(r"\A ", "", is_regex=True))
        if step.add_dummy_prefix:
            yield Prepend(space)
        if step.escape_whitespaces:
            yield Replace(" ", space)
        if step.remove_extra_whitespaces:
            yield Replace(rf"{space}+\z", "", is_regex=True)
    elif isinstance(step, Strip) and step.spaces == "python":
        ends = [rf"\A{patterns.PYTHON_WHITESPACE}"] * step.left + [rf"{patterns.PYTHON_WHITESPACE}\z"] * step.right
        yield from (Replace(end, "", is_regex=True) for end in ends)
    elif isinstance(step, Split) and step.pattern in patterns.NAMED.values() and step.is_regex:
        # These patterns match all text, so keeping only the matches drops nothing.
        yield Split(step.pattern) if (step.behavior, step.invert) == ("removed", True) else step
    else:
        yield step


def _derive_merges(vocabulary: Vocabulary, rank: str) -> bytes:
    """Return the merges that give the same tokens as merging by the joined token's id or score.

    Nothing outside a token touches its bytes before it forms, so it always forms from the same two parts:
    the two that are left when its own text is merged.
    """
    scores = vocabulary.score_list()
    ids = {token: i for i, token in enumerate(vocabulary.tokens) if vocabulary.kinds[i] == Kind.NORMAL}
    ranks = {token: -scores[i] if rank == "scores" else i for token, i in ids.items()}
    merges = []
    for token in sorted(ids, key=ranks.__getitem__):
        letters = [bytes([b]) for b in token] if vocabulary.on_bytes else [c.encode() for c in token.decode()]
        parts = byte_level.merge_by_rank(letters, ranks, down_to=2)
        if len(parts) == 2 and parts[0] in ids and parts[1] in ids:
            merges.append((ids[parts[0]], ids[parts[1]], ids[token]))
    return byte_level.pack_merges(merges)
