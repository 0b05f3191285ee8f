"""Checks that a CTC model's scores fit its tokenizer."""

import operator
import re

from vocable._util.options import option
from vocable.engine.base import BaseTokenizer
from vocable.errors import UsageError, WrongTypeError, shown
from vocable.speech.token_reader import Role, roles_of
from vocable.vocabulary import Kind

_FST_SYMBOL = re.compile("#[0-9]+")


def choose_blank(tok: BaseTokenizer, blank: int | None) -> int:
    """Return `blank`, or the one that the files name. Raises UsageError or WrongTypeError."""
    if (blank := tok.blank_id if blank is None else blank) is None:
        raise UsageError(f"the tokenizer's files name no blank, so give its id, as in {option(blank=0)}")
    if isinstance(blank, bool) or not hasattr(blank, "__index__"):
        raise WrongTypeError(f"blank must be an id, not {shown(blank)}")
    if not 0 <= blank <= tok.id_limit():
        raise UsageError(f"the blank's id must be from 0 to {tok.id_limit()}, not {blank}")
    return operator.index(blank)


def check_width(tok: BaseTokenizer, blank: int, name: str, frames: int, width: int) -> None:
    """Raise UsageError unless there is a column for each id. Symbols at the end that no model emits need none."""
    vocabulary, roles = tok.spec.vocabulary, roles_of(tok)
    most = max(tok.id_limit(), blank + 1)
    if blank < width <= most and not any(
        vocabulary.kinds[i] != Kind.GAP and roles[i] is Role.TEXT and not _FST_SYMBOL.fullmatch(vocabulary.token(i))
        for i in range(width, tok.id_limit())
    ):
        return
    if frames == most:
        hint = "Transpose it"
    elif width == most + 1:
        hint = f"If the last column is the blank, pass {option(blank=most)}"
    else:
        hint = "Use the model's own tokenizer" + (", or cut off the padding" if width > most else "")
    raise UsageError(f"{name} must have the shape (frames, {most}), a column for each id, not {frames, width}. {hint}.")
