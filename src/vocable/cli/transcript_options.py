"""The options of the commands that write timed words."""

from collections.abc import Callable

import click

from vocable.cli.options import Command

LAYOUT = ("line_width", "max_lines", "pause", "max_seconds", "min_seconds", "balance")  # as `to_srt` names them
_OPTIONS: list[Callable[[Command], Command]] = [
    click.option("--cjk-words", is_flag=True, help="Give Chinese and Japanese dictionary words, not characters."),
    click.option("--line-width", type=click.IntRange(2), default=42, metavar="N", help="Columns in a subtitle's line."),
    click.option("--max-lines", type=click.IntRange(1), default=2, metavar="N", help="Lines in a subtitle."),
    click.option("--pause", type=float, default=0.8, metavar="SECONDS", help="The silence that ends a subtitle."),
    click.option("--max-seconds", type=float, default=7.0, metavar="SECONDS", help="The speech in a subtitle."),
    click.option("--min-seconds", type=float, default=0.0, metavar="SECONDS", help="The least that a subtitle shows."),
    click.option("--balance", is_flag=True, help="Even out the lines of each subtitle."),
]


def transcript_options(command: Command) -> Command:
    """Give `command` the argument `cjk_words`, and those of LAYOUT."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
