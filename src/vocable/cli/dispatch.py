"""The table of commands, and the one place where errors, warnings and signals become messages and an exit status."""

import os
import signal
import sys
import warnings
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

import click

from vocable import __version__
from vocable._io import inputs
from vocable.cli import console
from vocable.cli.values import suggest
from vocable.errors import UsageError, VocableError, VocableWarning

# Each is the module vocable.cli.commands.NAME, which defines `command` and is imported only when needed.
COMMANDS: list[str] = [
    "train",
    "show",
    "audit",
    "compare",
    "sweep",
    "encode",
    "decode",
    "align",
    "convert",
    "extend",
    "prune",
    "lang",
    "hotwords",
    "run",
]

BAD_DATA, BAD_USAGE = 1, 2
SIGNALLED = 128  # plus the signal's number, as shells report it
CLOSED_PIPE = SIGNALLED + 13
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Stopped(BaseException):
    """Unwinds the command, so that partial files are removed. Its argument is the exit status."""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"vocable.cli.commands.{cmd_name}").command
        command.name = cmd_name
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            ctx.fail(f"No such command {args[0]!r}.{suggest(args[0], COMMANDS)}")
        name, command, rest = super().resolve_command(ctx, args)
        console.speak_for(command or self)
        return name, command, rest

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args and not ctx.resilient_parsing:  # click's versions differ on this
            console.say(ctx.get_help())
            ctx.exit(BAD_USAGE)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        # Left to click, both of these would end with status 1, which here means bad data.
        try:
            try:
                with inputs.protect():
                    return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:
            raise _Stopped(CLOSED_PIPE) from None
        except KeyboardInterrupt:
            raise _Stopped(SIGNALLED + signal.SIGINT) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, "--version", message="vocable %(version)s")
def group() -> None:
    """One fast, exact tokenizer for speech and language models.

    Data goes to stdout, and messages to stderr. The exit status is 0 when done, 1 for bad data or a
    failed check, and 2 for bad usage.
    """


def main() -> NoReturn:
    """Run the command in `sys.argv`, and exit with its status."""
    console.prepare_streams()
    warnings.showwarning = lambda message, *_, **__: console.warn(str(message))
    warnings.simplefilter("always", VocableWarning)
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as nohup has it
            signal.signal(number, _stop)
    status = _run()
    try:
        sys.stdout.flush()
    except OSError:
        # What is left in the buffer can never be written, and Python would try again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if status > SIGNALLED:
        os._exit(status)  # does not wait for a thread that is deep in a long line
    sys.exit(status)


def _stop(number: int, frame: object) -> None:
    for other in _STOP_SIGNALS:  # a second one must not cut the cleaning up short
        signal.signal(other, signal.SIG_IGN)
    raise _Stopped(SIGNALLED + number)


def _run() -> int:
    try:
        return int(group.main(prog_name="vocable", standalone_mode=False) or 0)
    except _Stopped as stopped:
        return int(stopped.args[0])
    except (KeyboardInterrupt, click.Abort):
        return SIGNALLED + signal.SIGINT
    except click.UsageError as error:
        hint = f"\nSee '{error.ctx.command_path} --help'." if error.ctx else ""
        return _fail(error.format_message() + hint, BAD_USAGE)
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except VocableError as error:
        return _fail(str(error), BAD_USAGE if isinstance(error, UsageError) else BAD_DATA)
    except OSError as error:
        cause = error.strerror or error
        return _fail(f"{error.filename}: {cause}" if error.filename else str(cause), BAD_DATA)
    except MemoryError:
        return _fail("out of memory", BAD_DATA)


def _fail(message: str, status: int) -> int:
    with suppress(OSError):
        console.say(f"error: {message}")
    return status
