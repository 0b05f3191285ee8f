"""vocable encode"""

from contextlib import nullcontext
from typing import Any

import click

from vocable._support.messages import counted
from vocable.cli import console
from vocable.cli.options import PATH, Loading, Reading, _output_option, corpus_options, model_options
from vocable.corpus import encode_corpus


@click.command()
@click.argument("model", type=PATH)
@click.argument("sources", metavar="[INPUT]...", nargs=-1, type=PATH)
@_output_option
@click.option(
    "--output-format",
    type=click.Choice(["text", "jsonl", "parquet", "npy"]),
    help="By default, what the suffix of OUT says, or else text.",
)
@click.option("--tokens", is_flag=True, help="Write tokens: instead of ids in text, beside them elsewhere.")
@click.option("--dtype", type=click.Choice(["int32", "uint16"]), help="The type of npy's ids. By default, int32.")
@click.option("--allow-special", is_flag=True, help="Turn special tokens spelled in the text into their ids.")
@click.option("--add-special", is_flag=True, help="Put the model's template, such as [CLS] ... [SEP], around each.")
@model_options
@corpus_options
def command(
    model: str,
    sources: tuple[str, ...],
    output: str | None,
    output_format: str | None,
    loading: Loading,
    reading: Reading,
    **options: Any,
) -> None:
    """Turn each transcript into ids.

    INPUT is plain lines or a manifest: files, folders, globs, or stdin by default. Keys, order and empty
    transcripts are kept. Text that became unknown or was dropped is reported at the end.
    """
    path = None if console.is_stdout(output) else output
    if path is None and console.is_terminal() and output_format == "parquet":
        raise click.UsageError("parquet is not for a terminal. Name a file with -o.")
    tokenizer = loading.load(model)
    corpus = reading.open(sources, bar=path is not None or not console.is_terminal())
    with console.output(None) if path is None else nullcontext(path) as target:
        done = encode_corpus(
            tokenizer, corpus, target, format=output_format, jobs=reading.jobs, client=reading.scheduler, **options
        )
    if path is not None:
        console.say(f"{path}: wrote {counted(done.lines, 'line')} and {counted(done.tokens, 'token')}")
    for sentence in done.loss.sentences():
        console.warn(sentence)
    if done.loss.lines:
        console.say(f"Text was lost in {done.loss.lines:,} of {counted(done.lines, 'line')}. See: vocable audit")
