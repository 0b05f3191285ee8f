"""Checking that a given token comes out as one id, and the stronger ways to add one that does not."""

from collections.abc import Iterable

from vocable.editing.given_tokens import add_given, as_text, continuation_prefix, is_reserved
from vocable.editing.growth import Growth
from vocable.engine.base import BaseTokenizer, Token
from vocable.errors import UsageError, shown
from vocable.spec import Bpe
from vocable.vocabulary import SPACE_MARK


def with_given(old: BaseTokenizer, tokens: tuple[str, ...]) -> Growth:
    """Return `old` grown by `tokens`, each in the lightest way that makes it one id.

    That is the segmenter's own way; then, where a word carries the space before it, that form too; then matching
    it whole.
    """
    has_spaced_forms = old.spec.vocabulary.spelling == "gpt2" and isinstance(old.spec.segmenter, Bpe)
    spaced: set[str] = set()
    whole: set[str] = set()
    while True:
        growth = Growth(old.spec)
        forms = (form for token in tokens for form in [" " + token] * (token in spaced - whole) + [token])
        add_given(growth, old, tuple(forms), whole)
        failed = [token for token in _broken(old, BaseTokenizer(growth.spec()), tokens) if token not in whole]
        if not failed:
            return growth
        for token in failed:
            may_help = has_spaced_forms and token not in spaced and len(old.spans(" " + token)) == 1
            (spaced if may_help and not as_text(old, token)[0].isspace() else whole).add(token)


def check_given(old: BaseTokenizer, new: BaseTokenizer, tokens: Iterable[str], *, special: bool) -> None:
    """Raise UsageError unless `new` gives one id for each of `tokens`, alone and between two words."""
    if broken := _broken(old, new, tokens, special=special):
        cut = " ".join(token.text for token in new.explain(as_text(old, broken[0]), allow_special=special))
        others = f", nor can {len(broken) - 1:,} more" if len(broken) > 1 else ""
        raise UsageError(
            f"{shown(broken[0])} cannot be made one token both alone and in a sentence{others}. "
            f"Alone it would be {shown(cut)}. Leave it out, or spell it as the tokenizer normalizes it."
        )


def _broken(old: BaseTokenizer, new: BaseTokenizer, tokens: Iterable[str], *, special: bool = False) -> list[str]:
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
