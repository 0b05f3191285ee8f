"""`vocable convert`."""

import sys

import click

from vocable._io.output_names import formats_for
from vocable._util.messages import format_count
from vocable.cli import console, saving
from vocable.cli.options import PATH, Loading, Reading, corpus_options, model_options
from vocable.cli.values import Choice
from vocable.formats import TARGETS


@click.command()
@click.argument("model", type=PATH)
@click.argument("positional", metavar="[OUT]", type=PATH, required=False)
@click.option("-o", "--output", type=PATH, metavar="OUT", help="Where to write it.")
@click.option(
    "--to",
    "target",
    type=Choice(TARGETS),
    help="The format to write; by default, what the name of OUT means. For transformers and toolkits, OUT is a folder.",
)
@click.option("--verify", type=PATH, metavar="CORPUS", multiple=True, help="Compare the ids on this corpus as well.")
@model_options
@corpus_options
def command(
    model: str,
    positional: str | None,
    output: str | None,
    target: str | None,
    verify: tuple[str, ...],
    loading: Loading,
    reading: Reading,
) -> None:
    """Write MODEL for another tool, with proof that its ids hold.

    The export is read back and compared with MODEL. If any id differs, nothing is written.

    Example:

        vocable convert bpe.model -o tokenizer.json --verify text
    """
    if (positional is None) == (output is None):
        raise click.UsageError("Name one output, with -o OUT.")
    output = output or positional or ""
    if target is None and formats_for(output) is None:
        raise click.UsageError(f"{output}: this name means no format. Pass --to, with one of {', '.join(TARGETS)}.")
    target = saving.format_of(output, target, is_table=True)
    tok = loading.load(model)
    corpus = reading.open(verify) if verify else ()
    saving.check_writable(output, folder=target in saving.FOLDERS)
    done = tok.export(sys.stdout.buffer if output == "-" else output, target, verify=corpus)
    saving.warn_of_stale_files(tok, output)
    if not done.probes:
        proof = "the same piece at each id" + (", so --verify had nothing to add" if verify else "")
    else:
        lines = f" and {format_count(done.verified, 'line')}" if verify else ""
        proof = f"the same ids on {format_count(done.probes, 'probe')}{lines}"
    console.say(f"wrote {'stdout' if output == '-' else output}: read back, it gives {proof}")
    for step in done.left_to_caller:
        console.say(f"left to you: {step}")
