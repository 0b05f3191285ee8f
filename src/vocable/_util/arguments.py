"""Checks of the arguments that training and editing share."""

import operator
from collections.abc import Iterable
from typing import Any

from vocable import limits
from vocable.errors import UsageError, WrongTypeError, shown


def check_coverage(coverage: Any) -> float:
    """Return `character_coverage` as a float. Raises UsageError unless it is over 0 and at most 1."""
    if not (hasattr(coverage, "__float__") and 0 < coverage <= 1):
        raise UsageError(f"character_coverage must be over 0 and at most 1, like 0.9995, not {shown(coverage)}")
    return float(coverage)


def check_integer(name: str, value: Any, least: int, most: int) -> int:
    """Return `value` as an int. Raises WrongTypeError if it is none, and UsageError if it is out of range."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise WrongTypeError(f"{name} must be a whole number, not {shown(value)}")
    if not least <= value <= most:
        raise UsageError(f"{name} must be from {least:,} to {most:,}, not {shown(value)}")
    return operator.index(value)


def check_tokens(name: str, tokens: object, *, distinct: bool = True) -> tuple[str, ...]:
    """Return `tokens` as a tuple. Raises WrongTypeError, UsageError or LimitError unless each can be a token."""
    if isinstance(tokens, str | bytes) or not isinstance(tokens, Iterable):
        raise WrongTypeError(f"{name} must be a list of str, not {shown(tokens)}")
    seen: dict[str, None] = {}
    # A set has no order that lasts from one run to the next.
    for token in sorted(tokens, key=repr) if isinstance(tokens, set | frozenset) else tokens:
        size = len(check_text(f"each of {name}", token))
        limits.check(size, limits.TOKEN_BYTES, what=f"the length in bytes of {shown(token)}", where=name)
        if token in seen and distinct:
            raise UsageError(f"{name} holds {shown(token)} twice")
        seen[token] = None
    return tuple(seen)


def check_text(name: str, value: object) -> bytes:
    """Return `value` as UTF-8. Raises WrongTypeError, or UsageError if it is empty or holds a lone surrogate."""
    if not isinstance(value, str):
        raise WrongTypeError(f"{name} must be a str, not {shown(value)}")
    if not value or value.encode(errors="replace").decode() != value:
        raise UsageError(f"{name} must be valid text and not empty, but is {shown(value)}")
    return value.encode()
