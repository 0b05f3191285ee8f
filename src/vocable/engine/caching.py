"""How much memory the word caches may take."""

import functools
import os

from vocable._native import _core
from vocable._util.sizes import parse_size
from vocable.errors import UsageError, shown

_VARIABLE = "VOCABLE_CACHE_BUDGET"


def cache_budget() -> int:
    """Return the most bytes that a tokenizer's word cache takes for each thread."""
    read_environment()
    return _core.cache_budget()


def set_cache_budget(size: int | str) -> None:
    """Let each tokenizer's word cache take up to `size` for each thread: bytes, or a size such as "256M".

    The default is 64M, or what VOCABLE_CACHE_BUDGET says. A cache takes only what its words need, and for calls on
    under a million characters at most 4M. The ids do not depend on it. Raises UsageError outside 64K to 1G.
    """
    read_environment()
    _apply_budget(size, "the cache budget")


def _apply_budget(size: int | str, name: str) -> None:
    amount = parse_size(size, name)
    if not 1 << 16 <= amount <= 1 << 30:
        raise UsageError(f"{name} must be from 64K to 1G, not {shown(size)}")
    _core.set_cache_budget(amount)


@functools.cache
def read_environment() -> None:
    """Apply VOCABLE_CACHE_BUDGET. This waits for the first use, so that a bad value cannot break the import."""
    if size := os.environ.get(_VARIABLE):
        _apply_budget(size, _VARIABLE)
