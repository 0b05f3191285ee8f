"""How a message names an option: as a Python argument, or under the command line as that command's flag."""

from collections.abc import Mapping
from contextvars import ContextVar

# The flag for each "name" and "name=value" that has one. It is global, so that every thread sees it.
flags: Mapping[str, str] = {}
# A Dask worker serves several clients at once, so each task runs with the flags of its own client.
client_flags: ContextVar[Mapping[str, str]] = ContextVar("client_flags")


def option(name: str = "", /, **valued: object) -> str:
    """Return one option, alone or with a value, as the user would type it.

    >>> print(option("table"), option(format="kaldi"), option(skip_bad=True))
    table= format="kaldi" skip_bad=True
    """
    ((name, value),) = valued.items() or [(name, "")]
    known = client_flags.get(flags)
    if flag := known.get(f"{name}={value}"):
        return flag
    if flag := known.get(name):
        return f"{flag} {value}".rstrip()
    return f'{name}="{value}"' if value and isinstance(value, str) else f"{name}={value}"
