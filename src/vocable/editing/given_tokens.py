"""Adding tokens that the user names, so that the tokenizer really gives each of them."""

import math
import re
from collections.abc import Container

from vocable import patterns
from vocable.counting.trainers import round_to_float32
from vocable.editing.bare_model import Merges, split_units, trainable_pieces
from vocable.editing.growth import Growth
from vocable.engine.base import BaseTokenizer
from vocable.errors import UsageError, shown
from vocable.spec import Bpe, Characters, PieceNormalize, Protect, Spec, Unigram, WordPiece, Words
from vocable.vocabulary import SPACE_MARK, Kind

_MARK = SPACE_MARK.encode()
_MARGIN = 0.01  # far above the rounding of float32 scores
_LONGEST_MERGED = 256  # bytes; a longer token is matched whole, and not built from as many merges


def add_given(growth: Growth, tokenizer: BaseTokenizer, tokens: tuple[str, ...], whole: Container[str] = ()) -> None:
    """Add each of `tokens` that is not one yet, as text that the tokenizer's own steps normalize.

    One that the segmenter cannot be made to give, such as a phrase that the steps cut, is matched whole instead,
    as are those in `whole`. Raises UsageError for one that the steps leave nothing of.
    """
    spec, segmenter = growth.old, growth.old.segmenter
    merges = Merges(trainable_pieces(spec), segmenter) if isinstance(segmenter, Bpe) else None
    listed = set(segmenter.words) if isinstance(segmenter, Words) else set()
    has_symbols = any(isinstance(step, Protect) and step.whole for step in spec.steps)
    found = {token: span_and_piece(tokenizer, token) for token in tokens if not is_reserved(tokenizer, token)}
    # Shortest first: a new piece can hide only longer ones.
    for token, (span, piece) in sorted(
        found.items(), key=lambda item: len(item[1][1]) * isinstance(segmenter, Unigram)
    ):
        if token in whole:
            growth.protect(as_text(tokenizer, token), tokenizer)
        elif has_symbols and re.fullmatch(patterns.BRACKETS, token):
            growth.list_symbol(token.upper(), tokenizer)
        elif piece and piece in growth.table.ids and (merges is None or not growth.model.is_normal(piece)):
            growth.add(piece)
        elif not piece or len(piece) > _LONGEST_MERGED or piece in listed:
            growth.protect(as_text(tokenizer, token), tokenizer)
        elif isinstance(segmenter, Unigram):
            add_scored(growth, span, piece)
        elif isinstance(segmenter, Bpe) and merges is not None:
            if segmenter.prefix or segmenter.suffix or not add_merged(growth, merges, span, piece):
                growth.protect(as_text(tokenizer, token), tokenizer)
        elif isinstance(segmenter, Characters) and len(piece.decode()) > 1:
            growth.add(piece, 0.0, Kind.USER_DEFINED)
        elif isinstance(segmenter, WordPiece) and len(piece.decode()) > segmenter.max_characters:
            growth.protect(token, tokenizer)
        else:
            growth.add(piece)


def raise_hidden(growth: Growth) -> None:
    """Raise each new unigram piece that would lose to a way of writing it with others, the shortest first."""
    model = growth.model
    new = (i for i in range(len(trainable_pieces(growth.old)), len(model.texts)) if model.kinds[i] == Kind.NORMAL)
    for piece_id in sorted(new, key=lambda i: len(model.texts[i])):
        if (best := _best_score(growth, model.texts[piece_id])) > model.scores[piece_id]:
            model.scores[piece_id] = round_to_float32(best + _MARGIN)


def raise_given(growth: Growth, tokenizer: BaseTokenizer, tokens: tuple[str, ...]) -> None:
    """Raise each of `tokens` that pieces learned since would hide, as one that takes its first letters may."""
    model, first_new = growth.model, len(trainable_pieces(growth.old))
    found = [span_and_piece(tokenizer, token) for token in tokens if not is_reserved(tokenizer, token)]
    for span, piece in sorted(found, key=lambda pair: len(pair[1])):
        if model.is_normal(piece) and (piece_id := model.ids[piece]) >= first_new and span not in model.ids:
            model.scores[piece_id] = max(model.scores[piece_id], _winning_score(growth, span, piece))


def is_reserved(tokenizer: BaseTokenizer, token: str) -> bool:
    """Return whether `token` is there already, as a special, user-defined, added or byte token."""
    token_id = tokenizer.symbol_table.get(token)
    kinds = tokenizer.spec.vocabulary.kinds
    return token_id is not None and (
        kinds[token_id] not in (Kind.NORMAL, Kind.UNUSED) or token in tokenizer.special_ids
    )


def as_text(tokenizer: BaseTokenizer, token: str) -> str:
    """Return `token` with `▁` read as the space that it stands for in this vocabulary."""
    if tokenizer.spec.vocabulary.spelling == "gpt2":  # it has no mark, but one that opens a token still starts a word
        return re.sub(f"^{SPACE_MARK}", " ", token)
    return token.replace(SPACE_MARK, " ") if SPACE_MARK in tokenizer.symbol_table else token


def continuation_prefix(spec: Spec, token: str) -> str:
    """Return WordPiece's prefix, such as `##`, if `token` starts with it. Otherwise return nothing."""
    prefix = spec.segmenter.prefix if isinstance(spec.segmenter, WordPiece) else ""
    return prefix if token.startswith(prefix) else ""


def span_and_piece(tokenizer: BaseTokenizer, token: str) -> tuple[bytes, bytes]:
    """Return the span that the steps make of `token`, and the piece in it. Both are empty if they make several."""
    spec, text = tokenizer.spec, as_text(tokenizer, token)
    if (prefix := continuation_prefix(spec, token)) and token != prefix:
        span = prefix.encode() + span_and_piece(tokenizer, token.removeprefix(prefix))[0]
        return span, span
    spans = tokenizer.spans(text)
    if not spans:
        raise UsageError(f"{shown(token)} cannot be a token: the tokenizer's normalization leaves nothing of it")
    if len(spans) > 1:
        return b"", b""
    span = piece = spans[0].encode()
    # The mark that opens every text is no part of the token, unless it asks for one. Byte BPE has one before
    # each Chinese character, and pieces of whole words have theirs.
    if isinstance(spec.segmenter, Bpe | Unigram | Characters) and not spec.vocabulary.on_bytes:
        piece = (_MARK if text.startswith(" ") else b"") + span.removeprefix(_MARK).removesuffix(_MARK)
        piece += _MARK if text.endswith(" ") and span.endswith(_MARK) else b""
    if isinstance(spec.segmenter, Characters) and piece not in span:  # a table strips its text
        piece = span
    return (span if piece in span else piece), piece


def add_scored(growth: Growth, span: bytes, piece: bytes) -> None:
    """Add `piece` with a score that wins by itself, and in `span`."""
    growth.add(piece, _winning_score(growth, span, piece))


def _winning_score(growth: Growth, span: bytes, piece: bytes) -> float:
    before, _, after = span.partition(piece)
    rest = _best_score(growth, before) + _best_score(growth, after)
    needed = max(_best_score(growth, piece), _best_score(growth, span) - rest) + _MARGIN
    # A score far below all others would also lower that of unknown text, and so change how old text is cut.
    return round_to_float32(max(needed, growth.lowest_score))


def _best_score(growth: Growth, text: bytes) -> float:
    model, parts = growth.model, split_units(text, growth.old.vocabulary)
    best = [0.0] + [-math.inf] * len(parts)
    for end in range(1, len(parts) + 1):
        best[end] = best[end - 1] + growth.lowest_score - 10  # as unknown text
        for start in range(end):
            if model.is_normal(piece := b"".join(parts[start:end])):
                best[end] = max(best[end], best[start] + model.scores[model.ids[piece]])
    return best[-1]


def add_merged(growth: Growth, merges: Merges, span: bytes, piece: bytes) -> bool:
    """Add the merges that lead to `piece`. Return False, having added nothing, if no merges can."""
    vocabulary, model = growth.old.vocabulary, growth.model
    parts, in_span = split_units(piece, vocabulary), split_units(span, vocabulary)
    if any(unit in model.ids and not model.is_normal(unit) for unit in parts):
        return False
    letters = list(parts)
    list(merges.run(parts))
    list(merges.run(in_span))
    if len(parts) == 1 and piece in model.ids:
        growth.add(piece)
        return True
    if span != piece and not any(in_span[at : at + len(parts)] == parts for at in range(len(in_span))):
        # An old merge takes its first letter for the mark before it, as it would in most text.
        if not any(isinstance(step, PieceNormalize) for step in growth.old.steps):
            return False
        growth.add(piece, 0.0, Kind.USER_DEFINED)
        return True
    for unit in letters:
        growth.add(unit)
    while len(parts) > 1:
        # Bytes first join into characters, so that the tokens on the way are text.
        inside = (at for at in range(1, len(parts)) if 0x80 <= parts[at][0] < 0xC0)
        at = next(inside, 1)
        growth.merge(parts[at - 1], parts[at])
        merges.append(parts[at - 1], parts[at])
        parts[at - 1 : at + 1] = [parts[at - 1] + parts[at]]
        list(merges.run(parts))
    return True
