"""vocable sweep"""

import re
from typing import Any

import click

from vocable.cli import console
from vocable.cli.options import PATH, Reading, corpus_argument, corpus_options
from vocable.cli.reporting import Reporting, report_options
from vocable.cli.training_options import train_arguments, training_options
from vocable.cli.values import Count


@click.command()
@corpus_argument
@click.option("--sizes", required=True, metavar="N,N...", help="The sizes to try, such as 500,1k,2k.")
@click.option(
    "--held-out", multiple=True, type=PATH, metavar="CORPUS", help="Measure on this. By default, on one line in twenty."
)
@training_options
@report_options
@corpus_options
def command(
    sources: tuple[str, ...],
    sizes: str,
    held_out: tuple[str, ...],
    reporting: Reporting,
    reading: Reading,
    **options: Any,
) -> None:
    """Train several sizes, and chart their tokens on held-out text.

    The corpus is counted once. The other options are train's.

    Example:

        vocable sweep text --kind bpe --sizes 350,400 --html sizes.html
    """
    from vocable.reports import sweep

    listed = sizes.replace(",", " ").split()
    if not listed or not all(re.fullmatch("(?i)[1-9][0-9]{0,8}k?", size) for size in listed):
        raise click.BadParameter("expected whole numbers, such as 500,1k,2k", param_hint="--sizes")
    corpus, options = train_arguments(sources, reading, options)
    unseen = reading.open(held_out) if held_out else None
    with reporting.open() as deliver, console.progress("learning", 1) as update:
        options |= {"frame_rate": reporting.frame_rate, "rare_below": reporting.rare_below, "progress": update}
        deliver(sweep(corpus, [Count().convert(size, None, None) for size in listed], held_out=unseen, **options))
