"""Sizes in bytes, as people write them."""

import re

from vocable.errors import UsageError, shown


def parse_size(size: int | str, name: str = "memory") -> int:
    """Return the bytes in a size such as "500M", where K, M, G and T are powers of 1024. Raises UsageError.

    >>> parse_size("1.5G"), parse_size("64 MiB"), parse_size(4096)
    (1610612736, 67108864, 4096)
    """
    match = re.fullmatch(r"([0-9]{1,16}(?:\.[0-9]+)?) ?(?:([KMGT])I?)?B?", str(size).strip().upper())
    amount = int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " ")) if match else 0
    if not 4096 <= amount < 1 << 60:
        raise UsageError(f"{name} must be a size of at least 4K, like 500M or 2G, not {shown(size)}")
    return amount
