"""What commands print: messages and progress on stderr, data on stdout."""

import io
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from vocable._io import inputs
from vocable._io.atomic import atomic_write
from vocable._io.sinks import Sink, descriptor_of
from vocable._util import options
from vocable._util.messages import escape_controls

if TYPE_CHECKING:
    from rich.progress import Progress

STDOUT = 1
QUIET_SECONDS = 0.5  # a job that ends sooner shows no bar, and never imports rich
# The options whose library argument has another name. Where several stand for one, the value decides between them.
_ARGUMENTS = {"input_format": "format", "output_format": "format", "model_format": "format", "ctc_blank": "blank"}


def prepare_streams() -> None:
    """Make stdout UTF-8 with LF in any locale, and make every failed write raise, buffered or not."""
    # A closed stream gets a stand-in, and one for stdout that refuses every write.
    for name, mode, access in (("stdin", "r", os.O_RDONLY), ("stdout", "w", os.O_RDONLY), ("stderr", "w", os.O_WRONLY)):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.open(os.devnull, access), mode, closefd=False))  # noqa: SIM115
    sink: Any = Sink(io.FileIO(sys.stdout.fileno(), "w", closefd=False), "stdout")
    buffer = sink if isinstance(sys.stdout.buffer, io.RawIOBase) else io.BufferedWriter(sink)
    sys.stdout = io.TextIOWrapper(buffer, "utf-8", "backslashreplace", "\n", sink.isatty(), write_through=True)


def is_stdout(path: str | None) -> bool:
    """Return whether `path` stands for stdout: None, "-", or a name such as /dev/stdout."""
    return path is None or path == "-" or descriptor_of(path) == STDOUT


def is_terminal() -> bool:
    """Return whether stdout is a terminal, where a progress bar would run through the data."""
    return sys.stdout.isatty()


def list_flags(command: click.Command) -> dict[str, str]:
    """Return the table that `vocable._util.options` takes.

    >>> list_flags(click.Command("c", params=[click.Option(["--fst/--no-fst"]), click.Option(["--field"])]))
    {'fst': '--fst', 'fst=True': '--fst', 'fst=False': '--no-fst', 'field': '--field'}
    """
    flags: dict[str, str] = {}
    found = [option for option in command.params if isinstance(option, click.Option)]
    for option in sorted(found, key=lambda it: it.name != "model_format"):
        name, flag = _ARGUMENTS.get(option.name or "", option.name or ""), option.opts[-1]
        flags.setdefault(name, flag)
        if option.is_flag:
            flags |= {f"{name}=True": flag, f"{name}=False": (option.secondary_opts or option.opts)[-1]}
        for choice in option.type.choices if isinstance(option.type, click.Choice) else ():
            flags[f"{name}={choice}"] = f"{flag} {choice}"
    return flags


def speak_for(command: click.Command) -> None:
    """Let messages name the flags of `command`, from now on and on any thread."""
    options.flags = list_flags(command)


def say(message: str) -> None:
    """Print `message` on stderr, with its control characters escaped."""
    print(escape_controls(message, keep="\n"), file=sys.stderr, flush=True)


def warn(message: str) -> None:
    """Print `message` on stderr as a warning."""
    say(f"warning: {message}")


class _TerminalSafe(io.RawIOBase):
    """Writes whole lines of UTF-8 to a terminal, with their control characters escaped."""

    def write(self, data: bytes) -> int:  # type: ignore[override]
        sys.stdout.write(escape_controls(bytes(data).decode(errors="backslashreplace"), keep="\n\t\u200c\u200d"))
        sys.stdout.flush()
        return len(data)


@contextmanager
def output(path: str | None) -> Iterator[BinaryIO]:
    """Yield where data goes: stdout, or else a file that appears only once it is whole.

    A pipe or file gets the bytes as they are. On a terminal, control characters are shown as escapes.
    Raises FileError if they cannot be written, and UsageError if that would change an input.
    """
    if path is not None and not is_stdout(path):
        with atomic_write(path) as file:
            yield file
        return
    inputs.check(STDOUT)
    yield _TerminalSafe() if is_terminal() else sys.stdout.buffer  # type: ignore[misc]
    sys.stdout.flush()


@contextmanager
def progress(label: str, total: float | None = None, *, in_bytes: bool = False) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with the amount done so far. A bar shows on stderr, if it is a terminal."""
    bar: Progress | None = None
    due = time.monotonic() + QUIET_SECONDS if sys.stderr.isatty() else float("inf")

    def update(done: float) -> None:
        nonlocal bar
        if bar is None and time.monotonic() > due:
            bar = _make_bar(in_bytes)
            bar.add_task(escape_controls(label), total=total)
            bar.start()
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done)

    try:
        yield update
    finally:
        if bar is not None:
            bar.stop()


def _make_bar(in_bytes: bool) -> "Progress":
    from rich import progress as bars
    from rich.console import Console

    amount = (bars.DownloadColumn(), bars.TransferSpeedColumn()) if in_bytes else (bars.TaskProgressColumn(),)
    columns = (bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), *amount)
    return bars.Progress(
        *columns,
        bars.TimeRemainingColumn(),
        refresh_per_second=4,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
