"""Adding tokens that the user names, so that the tokenizer really gives each of them."""

import math
import re
from collections.abc import Container, Iterable

from vocable import patterns
from vocable.counting.trainers import round_to_float32
from vocable.editing.bare_model import Merges, split_units, trainable_pieces
from vocable.editing.growth import Growth
from vocable.engine.base import BaseTokenizer
from vocable.engine.tokens import Token
from vocable.errors import UsageError, shown
from vocable.spec import Bpe, Characters, PieceNormalize, Protect, Spec, Unigram, WordPiece, Words
from vocable.vocabulary import SPACE_MARK, Kind

_MARK = SPACE_MARK.encode()
_MARGIN = 0.01  # far above the rounding of float32 scores
_LONGEST_MERGED = 256  # bytes; a longer token is matched whole, and not built from as many merges


def add_given(growth: Growth, tokenizer: BaseTokenizer, tokens: tuple[str, ...], whole: Container[str] = ()) -> None:
    """Add each of `tokens` that is not one yet, as text that the tokenizer's own steps normalize.

    One that the model cannot be made to give, such as a phrase that the steps cut, is matched whole instead,
    as are those in `whole`. Raises UsageError for one that the steps leave nothing of.
    """
    spec, segmenter = growth.old, growth.old.segmenter
    merges = Merges(trainable_pieces(spec), segmenter) if isinstance(segmenter, Bpe) else None
    listed = set(segmenter.words) if isinstance(segmenter, Words) else set()
    has_symbols = any(isinstance(step, Protect) and step.whole for step in spec.steps)
    found = {token: find_pretoken_and_piece(tokenizer, token) for token in tokens if not is_reserved(tokenizer, token)}
    # Shortest first: a new piece can hide only longer ones.
    for token, (pretoken, piece) in sorted(
        found.items(), key=lambda item: len(item[1][1]) * isinstance(segmenter, Unigram)
    ):
        if token in whole:
            growth.add_whole(as_text(tokenizer, token), tokenizer)
        elif has_symbols and re.fullmatch(patterns.BRACKETS, token):
            growth.list_symbol(token.upper(), tokenizer)
        elif piece and piece in growth.table.ids and (merges is None or not growth.model.is_normal(piece)):
            growth.add(piece)
        elif not piece or len(piece) > _LONGEST_MERGED or piece in listed:
            growth.add_whole(as_text(tokenizer, token), tokenizer)
        elif isinstance(segmenter, Unigram):
            growth.add(piece, find_winning_score(growth, pretoken, piece))
        elif isinstance(segmenter, Bpe) and merges is not None:
            if segmenter.prefix or segmenter.suffix or not add_merged(growth, merges, pretoken, piece):
                growth.add_whole(as_text(tokenizer, token), tokenizer)
        elif isinstance(segmenter, Characters) and len(piece.decode()) > 1:
            growth.add(piece, 0.0, Kind.USER_DEFINED)
        elif isinstance(segmenter, WordPiece) and len(piece.decode()) > segmenter.max_characters:
            growth.add_whole(token, tokenizer)
        else:
            growth.add(piece)


def raise_hidden(growth: Growth) -> None:
    """Raise the score of each new unigram piece that would lose to a sequence of other pieces, shortest first."""
    model = growth.model
    new = (i for i in range(len(trainable_pieces(growth.old)), len(model.texts)) if model.kinds[i] == Kind.NORMAL)
    for piece_id in sorted(new, key=lambda i: len(model.texts[i])):
        if (best := _find_best_score(growth, model.texts[piece_id])) > model.scores[piece_id]:
            model.scores[piece_id] = round_to_float32(best + _MARGIN)


def raise_given(growth: Growth, tokenizer: BaseTokenizer, tokens: tuple[str, ...]) -> None:
    """Raise the score of each of `tokens` that would lose to pieces that were learned after it was added."""
    model, first_new = growth.model, len(trainable_pieces(growth.old))
    found = [find_pretoken_and_piece(tokenizer, token) for token in tokens if not is_reserved(tokenizer, token)]
    for pretoken, piece in sorted(found, key=lambda pair: len(pair[1])):
        if model.is_normal(piece) and (piece_id := model.ids[piece]) >= first_new and pretoken not in model.ids:
            model.scores[piece_id] = max(model.scores[piece_id], find_winning_score(growth, pretoken, piece))


def is_reserved(tokenizer: BaseTokenizer, token: str) -> bool:
    """Return whether `token` is there already, as a special, user-defined, added or byte token."""
    if (token_id := tokenizer.symbol_table.get(token)) is None:
        return False
    return tokenizer.spec.vocabulary.kinds[token_id] not in (Kind.NORMAL, Kind.UNUSED) or token in tokenizer.special_ids


def as_text(tokenizer: BaseTokenizer, token: str) -> str:
    """Return `token` with `▁` read as the space that it stands for in this vocabulary."""
    if tokenizer.spec.vocabulary.spelling == "gpt2":  # it has no mark, but one that opens a token still starts a word
        return re.sub(f"^{SPACE_MARK}", " ", token)
    return token.replace(SPACE_MARK, " ") if SPACE_MARK in tokenizer.symbol_table else token


def continuation_prefix(spec: Spec, token: str) -> str:
    """Return WordPiece's prefix, such as `##`, if `token` starts with it. Otherwise return nothing."""
    prefix = spec.segmenter.prefix if isinstance(spec.segmenter, WordPiece) else ""
    return prefix if token.startswith(prefix) else ""


def find_pretoken_and_piece(tokenizer: BaseTokenizer, token: str) -> tuple[bytes, bytes]:
    """Return the pre-token that the steps make of `token`, and the piece in it. Both are empty if they make several."""
    spec, text = tokenizer.spec, as_text(tokenizer, token)
    if (prefix := continuation_prefix(spec, token)) and token != prefix:
        pretoken = prefix.encode() + find_pretoken_and_piece(tokenizer, token.removeprefix(prefix))[0]
        return pretoken, pretoken
    spans = tokenizer.spans(text)
    if not spans:
        raise UsageError(f"{shown(token)} cannot be a token: the tokenizer's normalization leaves nothing of it")
    if len(spans) > 1:
        return b"", b""
    pretoken = piece = spans[0].encode()
    # The metaspace that opens every text is no part of the token, unless asked for. Byte BPE has one before
    # each Chinese character, and pieces of whole words have theirs.
    if isinstance(spec.segmenter, Bpe | Unigram | Characters) and not spec.vocabulary.on_bytes:
        piece = (_MARK if text.startswith(" ") else b"") + pretoken.removeprefix(_MARK).removesuffix(_MARK)
        piece += _MARK if text.endswith(" ") and pretoken.endswith(_MARK) else b""
    if isinstance(spec.segmenter, Characters) and piece not in pretoken:  # a table strips its text
        piece = pretoken
    return (pretoken if piece in pretoken else piece), piece


def find_winning_score(growth: Growth, pretoken: bytes, piece: bytes) -> float:
    """Return a score with which `piece` beats other pieces, both by itself and inside `pretoken`."""
    before, _, after = pretoken.partition(piece)
    rest = _find_best_score(growth, before) + _find_best_score(growth, after)
    needed = max(_find_best_score(growth, piece), _find_best_score(growth, pretoken) - rest) + _MARGIN
    # A score far below all others would also lower that of unknown text, and so change how old text is cut.
    return round_to_float32(max(needed, growth.lowest_score))


def _find_best_score(growth: Growth, text: bytes) -> float:
    model, parts = growth.model, split_units(text, growth.old.vocabulary)
    best = [0.0] + [-math.inf] * len(parts)
    for end in range(1, len(parts) + 1):
        best[end] = best[end - 1] + growth.lowest_score - 10  # as unknown text
        for start in range(end):
            if model.is_normal(piece := b"".join(parts[start:end])):
                best[end] = max(best[end], best[start] + model.scores[model.ids[piece]])
    return best[-1]


def add_merged(growth: Growth, merges: Merges, pretoken: bytes, piece: bytes) -> bool:
    """Add the merges that lead to `piece`. Return False, having added nothing, if no merges can."""
    vocabulary, model = growth.old.vocabulary, growth.model
    parts, in_pretoken = split_units(piece, vocabulary), split_units(pretoken, vocabulary)
    if any(unit in model.ids and not model.is_normal(unit) for unit in parts):
        return False
    letters = list(parts)
    list(merges.run(parts))
    list(merges.run(in_pretoken))
    if len(parts) == 1 and piece in model.ids:
        growth.add(piece)
        return True
    if pretoken != piece and not any(in_pretoken[at : at + len(parts)] == parts for at in range(len(in_pretoken))):
        # An old merge joins its first letter to the metaspace before it, so new merges would rarely apply.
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


def grow_by_tokens(old: BaseTokenizer, tokens: tuple[str, ...]) -> Growth:
    """Return `old` grown by `tokens`, each in the lightest way that makes it one id.

    First the token is added to the model. If that fails and words carry their leading space, that form is added too.
    As a last resort it becomes an added token.
    """
    has_spaced_forms = old.spec.vocabulary.spelling == "gpt2" and isinstance(old.spec.segmenter, Bpe)
    spaced: set[str] = set()
    whole: set[str] = set()
    while True:
        growth = Growth(old.spec)
        forms = (form for token in tokens for form in [" " + token] * (token in spaced - whole) + [token])
        add_given(growth, old, tuple(forms), whole)
        split = _find_broken(old, BaseTokenizer(growth.spec()), tokens)
        if not (failed := [token for token in split if token not in whole]):
            return growth
        for token in failed:
            may_help = has_spaced_forms and token not in spaced and len(old.spans(" " + token)) == 1
            (spaced if may_help and not as_text(old, token)[0].isspace() else whole).add(token)


def check_given(old: BaseTokenizer, new: BaseTokenizer, tokens: Iterable[str], *, special: bool) -> None:
    """Raise UsageError unless `new` gives one id for each of `tokens`, alone and between two words."""
    if broken := _find_broken(old, new, tokens, special=special):
        cut = " ".join(token.text for token in new.explain(as_text(old, broken[0]), allow_special=special))
        others = f", nor can {len(broken) - 1:,} more" if len(broken) > 1 else ""
        raise UsageError(
            f"{shown(broken[0])} cannot be made one token both alone and in a sentence{others}. "
            f"Alone it would be {shown(cut)}. Leave it out, or spell it as the tokenizer normalizes it."
        )


def _find_broken(old: BaseTokenizer, new: BaseTokenizer, tokens: Iterable[str], special: bool = False) -> list[str]:
    broken = []
    for token in tokens:
        text = token if special else as_text(old, token)
        if not special and (continuation_prefix(old.spec, token) or is_reserved(old, token) or text.isspace()):
            continue
        sentence = f"a{' ' * (text[0] != ' ')}{text}{' ' * (text[-1] != ' ')}a"
        places = ((text, 0), (sentence, 1 + (text[0] != " ")))
        if not all(_is_one_id(new, line, at, text, special) for line, at in places):
            broken.append(token)
    return broken


def _is_one_id(new: BaseTokenizer, line: str, at: int, text: str, special: bool) -> bool:
    """Return whether one id covers `text`, which is in `line` from the character `at`. Lone spaces do not count."""
    start, end = at + len(text) - len(text.lstrip()), at + len(text.rstrip())
    found = [it for it in new.explain(line, allow_special=special) if it.start < end and it.end > start]
    found = found if len(found) == 1 else [it for it in found if not _is_blank(new, it)]
    return len(found) == 1 and not found[0].loss


def _is_blank(new: BaseTokenizer, token: Token) -> bool:
    data = token.text.encode() if token.loss or token.id is None else new.spec.vocabulary.tokens[token.id]
    return not data.replace(SPACE_MARK.encode(), b"").strip()
