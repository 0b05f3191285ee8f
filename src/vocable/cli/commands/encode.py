"""vocable encode"""

from contextlib import nullcontext
from typing import Any

import click

from vocable._io.output_names import choose_format
from vocable._util.messages import format_count
from vocable.cli import console, units
from vocable.cli.options import PATH, Loading, Reading, corpus_argument, corpus_options, model_options, output_option
from vocable.cli.values import Choice
from vocable.corpus import Corpus, Encoded, encode_corpus
from vocable.errors import MissingFileError

_FORMATS = ("text", "jsonl", "parquet", "npy", "bin")


@click.command()
@click.argument("model", type=PATH)
@corpus_argument
@output_option
@click.option("--text", "texts", multiple=True, metavar="TEXT", help="Encode this text, in place of CORPUS.")
@click.option(
    "--to",
    "--output-format",
    "output_format",
    type=Choice(_FORMATS),
    help="By default, what OUT's suffix says, or else text.",
)
@click.option("--parts", type=PATH, metavar="DIR", help="Write a folder of parts, and keep those that are whole there.")
@click.option("--part-size", metavar="SIZE", help="The input for one part. 256M by default.")
@click.option("--compression", type=Choice(["gz", "xz", "bz2", "zst"]), help="Compress each part.")
@click.option("--tokens", is_flag=True, help="Write tokens: instead of ids in text, beside them elsewhere.")
@click.option(
    "--dtype",
    type=Choice(["int32", "uint16"]),
    help="The ids' type. By default int32 for npy, and for bin the smaller that fits.",
)
@click.option("--allow-special", is_flag=True, help="Turn special tokens spelled in the text into their ids.")
@click.option("--add-special", is_flag=True, help="Put the model's template, such as [CLS] ... [SEP], around each.")
@click.option("--eod", is_flag=True, help="Put the model's end-of-text token after each document.")
@click.option("--eod-token", metavar="TOKEN", help="Put this token after each document instead.")
@model_options
@corpus_options
def command(
    model: str,
    sources: tuple[str, ...],
    texts: tuple[str, ...],
    output: str | None,
    output_format: str | None,
    parts: str | None,
    loading: Loading,
    reading: Reading,
    **options: Any,
) -> None:
    """Turn each transcript into ids.

    CORPUS is plain lines or a manifest: files, folders, globs, or stdin by default. Keys, order and empty
    transcripts are kept. Text that became unknown or was dropped is reported at the end.

    JSON lines of "messages" go through the model's chat template, and give ids and masks. A .bin file is Megatron's
    indexed dataset, with its .idx. --input-format document takes each file as one text.

    Examples:

        vocable encode bpe.model text -o labels.txt

        vocable encode bpe.model --text "hello world" --tokens

        vocable encode bpe.model transcripts.txt --eod -o train.bin
    """
    if (eod_token := options.pop("eod_token")) is not None:
        options["eod"] = eod_token
    of_parts = {name: value for name in ("part_size", "compression") if (value := options.pop(name)) is not None}
    if parts is None and of_parts:
        raise click.UsageError("--part-size and --compression go with --parts. The suffix of -o compresses one file.")
    if parts is not None and (output is not None or parts in ("", "-")):
        raise click.UsageError("--parts takes a folder's name, in place of -o")
    path = parts or (None if console.is_stdout(output) else output)
    asked, output_format = output_format, choose_format(None if parts else path, output_format, _FORMATS, "text")
    if path is None and console.is_terminal() and output_format == "parquet":
        raise click.UsageError("parquet is not for a terminal. Name a file with -o.")
    if units.is_unit_model(model):
        units.encode(model, sources, path, output_format, options["dtype"], reading)
        return
    tokenizer = loading.load(model)
    corpus = _open(sources, texts, reading, bar=path is not None or not console.is_terminal())
    options |= {"format": asked, "jobs": reading.jobs, "client": reading.scheduler}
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


def _open(sources: tuple[str, ...], texts: tuple[str, ...], reading: Reading, *, bar: bool) -> Corpus:
    if texts and sources:
        raise click.UsageError("pass --text or a CORPUS, and not both")
    try:
        return Corpus(iter(texts)) if texts else reading.open(sources, bar=bar)
    except MissingFileError as error:
        raise MissingFileError(f"{error}\nTo encode a text itself, pass it with --text.") from None
