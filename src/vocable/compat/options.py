"""What every drop-in does with an option that it does not have."""

from collections.abc import Mapping

from vocable.errors import UnsupportedError, shown


def refuse(owner: str, options: Mapping[str, object]) -> None:
    """Raise UnsupportedError if there are any `options`, since ignoring one could change results unseen."""
    if options:
        listed = ", ".join(f"{name}={shown(value)}" for name, value in options.items())
        raise UnsupportedError(f"vocable's {owner} does not support {listed}")
