"""Tokens as a person can read them."""

from vocable.display.document import TokenView
from vocable.engine.base import AllowSpecial, BaseTokenizer
from vocable.engine.tokens import Token
from vocable.vocabulary import LITERAL_KINDS, SPACE_MARK, unspell

REST_OF_CHARACTER = "·"


def view_tokens(
    tokenizer: BaseTokenizer, text: str, *, allow_special: AllowSpecial = False, add_special: bool = False
) -> list[TokenView]:
    """Return the tokens of `text`, with `encode`'s options.

    A vocabulary over bytes spells them in letters that nobody can read. There, each token shows the characters
    that begin in it, or a dot if none does, and a lost token shows the text that it was part of.
    """
    tokens = tokenizer.explain(text, allow_special=allow_special, add_special=add_special)
    vocabulary = tokenizer.spec.vocabulary
    if not vocabulary.on_bytes:
        return [TokenView(token.text, token.text, token.id, token.loss) for token in tokens]

    def to_bytes(token: Token) -> bytes:
        is_literal = token.loss is None and token.id is not None and vocabulary.kinds[token.id] in LITERAL_KINDS
        return (None if is_literal else unspell(token.text, vocabulary.spelling)) or token.text.encode()

    parts = list(map(to_bytes, tokens))
    data, end = b"".join(parts), 0
    views = []
    for token, part in zip(tokens, parts, strict=True):
        start, end = end, end + len(part)
        shown = data[_find_next_character(data, start) : _find_next_character(data, end)].decode(errors="replace")
        shown = text[token.start : token.end] if token.loss else shown.replace(" ", SPACE_MARK)
        views.append(TokenView(shown or REST_OF_CHARACTER, token.text, token.id, token.loss))
    return views


def _find_next_character(data: bytes, at: int) -> int:
    while at < len(data) and data[at] & 0xC0 == 0x80:
        at += 1
    return at
