"""How a message names an option: as a Python argument, or under the command line as that command's flag."""

from collections.abc import Mapping

# For each "name" and "name=value" that has one, the flag. It is the process's, so that every thread sees it.
flags: Mapping[str, str] = {}


def option(name: str = "", /, **valued: object) -> str:
    """Return one option, alone or with a value, as the user would type it.

    >>> print(option("table"), option(format="kaldi"), option(skip_bad=True))
    table= format="kaldi" skip_bad=True
    """
    ((name, value),) = valued.items() or [(name, "")]
    if flag := flags.get(f"{name}={value}"):
        return flag
    if flag := flags.get(name):
        return f"{flag} {value}".rstrip()
    return f'{name}="{value}"' if value and isinstance(value, str) else f"{name}={value}"
