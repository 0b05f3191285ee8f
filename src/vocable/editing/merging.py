"""Adding another tokenizer's vocabulary."""

import warnings

from vocable._util.messages import format_count
from vocable.editing.bare_model import Merges, trainable_pieces
from vocable.editing.given_tokens import (
    add_given,
    add_merged,
    continuation_prefix,
    find_pretoken_and_piece,
    find_winning_score,
    is_reserved,
    raise_hidden,
)
from vocable.editing.growth import Growth
from vocable.engine.base import BaseTokenizer
from vocable.errors import UnsupportedError, UsageError, VocableWarning, shown
from vocable.spec import Bpe, Protect, Spec, Unigram, WordPiece
from vocable.vocabulary import SPACE_MARK, Kind


def merge_vocabularies(old: BaseTokenizer, other: BaseTokenizer) -> Growth:
    """Return `old` grown by the tokens of `other`. Warns of those that the steps of `old` would never let through."""
    growth, segmenter, theirs = Growth(old.spec), old.spec.segmenter, other.spec
    if isinstance(segmenter, Bpe) and (segmenter.prefix or segmenter.suffix):
        raise UnsupportedError("cannot merge into a BPE model that marks the ends of words; give the tokens")
    merges = Merges(trainable_pieces(old.spec), segmenter) if isinstance(segmenter, Bpe) else None
    pieces, left_out = theirs.own_pieces, []
    scores = pieces.score_list() if isinstance(theirs.segmenter, Unigram) else []
    matched = [it.text for step in theirs.steps if isinstance(step, Protect) for it in step.tokens if not it.special]
    given = [*matched, *map(pieces.token, pieces.ids_of_kind(Kind.USER_DEFINED))]
    not_text = {token.encode() for token in (*other.special_ids, *given)}
    for piece_id in pieces.ids_of_kind(Kind.NORMAL):
        if (data := pieces.tokens[piece_id]) in not_text:
            continue
        if (piece := _convert_piece(old, theirs, data)) is None:
            continue
        if not piece or (merges is not None and not add_merged(growth, merges, piece, piece)):
            left_out.append(pieces.token(piece_id))
        elif isinstance(segmenter, Unigram) and scores:
            growth.add(piece, max(scores[piece_id], growth.lowest_score))
        elif isinstance(segmenter, Unigram):
            growth.add(piece, find_winning_score(growth, piece, piece))
        elif merges is None:
            given.append(piece.decode())
    if isinstance(segmenter, Unigram):
        raise_hidden(growth)
    add_given(growth, old, tuple(token for token in given if token not in other.special_ids))
    for token, token_id in other.special_ids.items():
        if token_id != theirs.unknown.id and not is_reserved(old, token):
            if token.encode() in growth.table.ids:
                left_out.append(token)
            else:
                growth.add_special(token, old)
    if left_out:
        warnings.warn(
            f"left out {format_count(len(left_out), 'token')} that this tokenizer would cut or could not give, such as "
            f"{', '.join(map(shown, left_out[:5]))}. To have one matched whole, give it by name.",
            VocableWarning,
            stacklevel=4,
        )
    return growth


def _convert_piece(old: BaseTokenizer, theirs: Spec, data: bytes) -> bytes | None:
    """Return a piece of `theirs` as a token string of `old`: empty if it cannot, and None if the piece is no text."""
    spelling = theirs.own_pieces.spelling
    is_same = spelling == old.spec.vocabulary.spelling != "text"
    try:
        text = data.decode()
    except UnicodeDecodeError:  # part of a character
        return data if is_same else None
    if is_same:
        return data if spelling == "icefall" or len(old.spans(text)) == 1 else b""
    if spelling == "text":
        text = text.replace(SPACE_MARK, " ").removesuffix(theirs.decoder.word_end)
    prefix = theirs.segmenter.prefix if isinstance(theirs.segmenter, WordPiece) else ""
    if prefix and not continuation_prefix(old.spec, prefix):
        text = text.removeprefix(prefix) if text.startswith(prefix) else " " + text
    try:
        piece = find_pretoken_and_piece(old, text)[1] if text.strip() else None
    except UsageError:  # normalizing leaves nothing of it
        return None
    # Over bytes, the space that opens every text comes with it, and this piece may be the rest of a word.
    return piece.removeprefix(b" ") if piece and text[0] != " " else piece
