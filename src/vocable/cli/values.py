"""The kinds of value that options take."""

import difflib
import re
from collections.abc import Iterable
from typing import Any

import click

_SHORT_NAMES = {"hf": "huggingface"}


def suggest(typed: str, known: Iterable[str]) -> str:
    """Return a question that names what was probably meant, or nothing.

    >>> suggest("encdoe", ["train", "encode"]), suggest("x", ["train"])
    (" Did you mean 'encode'?", '')
    """
    return "".join(f" Did you mean {near!r}?" for near in difflib.get_close_matches(typed.lower(), list(known), 1))


class Choice(click.Choice):  # type: ignore[type-arg]  # generic only since click 8.2
    """One of some names, in any letter case."""

    def __init__(self, choices: Iterable[str]) -> None:
        super().__init__(list(choices), case_sensitive=False)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return super().convert(_SHORT_NAMES.get(value.lower(), value), param, ctx)
        except click.BadParameter as error:
            self.fail(error.message + suggest(value, self.choices), param, ctx)


class Count(click.ParamType):  # type: ignore[type-arg]
    """A whole number of at least `least`. With a k, it counts thousands."""

    name = "n"

    def __init__(self, least: int = 1) -> None:
        self._least = least

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        match = re.fullmatch(r"\s*\+?([0-9]{1,18})(k?)\s*", str(value).lower().replace("_", ""))
        if not match or (count := int(match[1]) * (1000 if match[2] else 1)) < self._least:
            self.fail(f"expected a whole number of at least {self._least}, not {value!r}.", param, ctx)
        return count


class FrameShift(click.ParamType):  # type: ignore[type-arg]
    """The length of a frame, in seconds."""

    name = "seconds"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        seconds = float(click.FLOAT.convert(value, param, ctx))
        if not 1e-6 <= seconds <= 3600:
            self.fail(f"expected the seconds that one frame lasts, such as 0.02, not {value}.", param, ctx)
        return seconds
