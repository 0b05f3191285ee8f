"""vocable decode"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from vocable.cli import console
from vocable.cli.options import PATH, Loading, Reading, model_options, refuse_overwrite
from vocable.corpus import Block
from vocable.corpus.id_lines import decode_block, has_keys
from vocable.display import counted

if TYPE_CHECKING:
    from vocable.tokenizer import Tokenizer


@click.command()
@click.argument("model", type=PATH)
@click.argument("sources", metavar="[INPUT]...", nargs=-1, type=PATH)
@click.option("-o", "--output", type=PATH, metavar="OUT", help="Write here instead of to stdout.")
@click.option("--keys/--no-keys", default=None, help="Whether lines start with an utterance key. Detected by default.")
@click.option("--skip-special", is_flag=True, help="Leave out special tokens.")
@click.option("--spacing", type=click.Choice(["natural"]), help="Drop the spaces put between CJK characters.")
@model_options
def command(
    model: str, sources: tuple[str, ...], output: str | None, keys: bool | None, loading: Loading, **options: Any
) -> None:
    """Turn each line of ids back into text.

    INPUT is what `vocable encode` writes, or stdin by default.
    """
    refuse_overwrite(output, [model, loading.table])
    tokenizer = loading.load(model)
    has_bar = output is not None or not console.is_terminal()
    corpus = Reading(input_format="plain").open(sources, output=output, bar=has_bar, notes=False)
    with console.output(output) as file:
        _write_lines(corpus.blocks(), tokenizer, file, keys, options)


def _write_lines(
    blocks: Iterable[Block], tokenizer: "Tokenizer", file: BinaryIO, keys: bool | None, options: dict[str, Any]
) -> None:
    multiline = 0
    for block in blocks:
        if keys is None and (keys := has_keys(block)):
            console.say(f"{block.source}: lines start with an utterance key")
        texts = decode_block(block, tokenizer, keys=bool(keys), **options)
        multiline += sum("\n" in text for text in texts)
        file.write("".join(text.replace("\n", "\\n") + "\n" for text in texts).encode())
    if multiline:
        console.warn(f"line ends in {counted(multiline, 'text')} are written as \\n, to keep one line for each")
