"""vocable encode"""

from contextlib import nullcontext
from typing import Any

import click

from vocable._io.output_names import choose_format
from vocable._util.messages import format_count
from vocable.cli import console
from vocable.cli.options import PATH, Loading, Reading, _output_option, corpus_options, model_options
from vocable.corpus import Encoded, encode_corpus

_FORMATS = ("text", "jsonl", "parquet", "npy")


@click.command()
@click.argument("model", type=PATH)
@click.argument("sources", metavar="[INPUT]...", nargs=-1, type=PATH)
@_output_option
@click.option("--output-format", type=click.Choice(_FORMATS), help="By default, what OUT's suffix says, or else text.")
@click.option("--parts", type=PATH, metavar="DIR", help="Write a folder of parts, and keep those that are whole there.")
@click.option("--part-size", metavar="SIZE", help="The input for one part. 256M by default.")
@click.option("--compression", type=click.Choice(["gz", "xz", "bz2", "zst"]), help="Compress each part.")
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
    parts: str | None,
    loading: Loading,
    reading: Reading,
    **options: Any,
) -> None:
    """Turn each transcript into ids.

    INPUT is plain lines or a manifest: files, folders, globs, or stdin by default. Keys, order and empty
    transcripts are kept. Text that became unknown or was dropped is reported at the end.
    """
    of_parts = {name: value for name in ("part_size", "compression") if (value := options.pop(name)) is not None}
    if parts is None and of_parts:
        raise click.UsageError("--part-size and --compression go with --parts. The suffix of -o compresses one file.")
    if parts is not None and (output is not None or parts in ("", "-")):
        raise click.UsageError("--parts takes a folder's name, in place of -o")
    path = parts or (None if console.is_stdout(output) else output)
    output_format = choose_format(None if parts else path, output_format, _FORMATS, "text")
    if path is None and console.is_terminal() and output_format == "parquet":
        raise click.UsageError("parquet is not for a terminal. Name a file with -o.")
    tokenizer = loading.load(model)
    corpus = reading.open(sources, bar=path is not None or not console.is_terminal())
    options |= {"format": output_format, "jobs": reading.jobs, "client": reading.scheduler}
    done: Encoded
    if parts is None:
        with console.output(None) if path is None else nullcontext(path) as target:
            done, where = encode_corpus(tokenizer, corpus, target, **options), ""
    else:
        from vocable.corpus import encode_parts

        done = made = encode_parts(tokenizer, corpus, parts, **of_parts, **options)
        kept = f", {made.reused:,} kept from an earlier run" if made.reused else ""
        where = f" in {format_count(made.parts, 'part')}{kept}"
    if path is not None:
        console.say(f"{path}: wrote {format_count(done.lines, 'line')} and {format_count(done.tokens, 'token')}{where}")
    for sentence in done.loss.sentences():
        console.warn(sentence)
    if done.loss.lines:
        console.say(f"Text was lost in {done.loss.lines:,} of {format_count(done.lines, 'line')}. See: vocable audit")
