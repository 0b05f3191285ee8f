"""What other tools assume about the order of Whisper's ids: text, then special tokens, then timestamps."""

import re

from vocable._util.options import option
from vocable.errors import UnsupportedError, shown
from vocable.spec import Spec

_TIMESTAMP = re.compile(r"<\|[0-9]+\.[0-9]{2}\|>")


def advise() -> str:
    """Return the sentence that says how to add tokens without breaking the order."""
    return f"Extend with {option(before_special=True)}."


def control_tokens(spec: Spec) -> dict[str, int]:
    """Return {token: id} for the special tokens but the timestamps, in order, if they are Whisper's. Else nothing."""
    named = ((spec.vocabulary.token(i), i) for i in sorted(spec.special))
    special = {token: i for token, i in named if not _TIMESTAMP.fullmatch(token)}
    return special if {"<|startoftranscript|>", "<|endoftext|>", "<|notimestamps|>"} <= special.keys() else {}


def tokens_from(spec: Spec, first: int) -> dict[int, str]:
    """Return the text of each token from the id `first` on, timestamps and gaps aside."""
    texts = ((i, spec.vocabulary.tokens[i].decode(errors="replace")) for i in range(first, len(spec.vocabulary)))
    return {i: text for i, text in texts if text and not _TIMESTAMP.fullmatch(text)}


def check_order(spec: Spec) -> None:
    """Raise UnsupportedError if `spec` is Whisper's and has tokens where only timestamps are expected."""
    special = control_tokens(spec)
    if special and (late := tokens_from(spec, special["<|notimestamps|>"] + 1)):
        raise UnsupportedError(
            "transformers and openai-whisper take every id after <|notimestamps|> for a timestamp, so they would drop "
            f"the text of {len(late):,} of these tokens, such as {shown(late[max(late)])}. {advise()}"
        )
