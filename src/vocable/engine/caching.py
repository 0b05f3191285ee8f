"""How much memory the word caches may take."""

import functools
import os

from vocable._native import _core
from vocable._util.sizes import parse_size
from vocable.errors import UsageError, shown

_VARIABLE = "VOCABLE_CACHE_BUDGET"


def cache_budget() -> int:
    """Return the most bytes that a tokenizer's word cache takes for each thread.

    Examples:
        >>> vocable.cache_budget() >= 65_536
        True
    """
    read_environment()
    return _core.cache_budget()


def set_cache_budget(size: int | str) -> None:
    """Set how much memory each tokenizer's word cache may take for each thread. The ids do not depend on it.

    A tokenizer keeps the ids of the words that it has met, in about 40 bytes each, and frees them with itself. Calls on
    under a million characters have caches of at most 4M, so a data loader's workers stay small. For the commands and
    for Dask's workers, set the variable VOCABLE_CACHE_BUDGET.

    Args:
        size: Bytes, or a size such as "256M". It is 64M by default.

    Raises:
        UsageError: The size is outside 64K to 1G.

    Examples:
        >>> vocable.set_cache_budget("64M")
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
