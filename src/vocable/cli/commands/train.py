"""vocable train"""

import os
from typing import Any

import click

from vocable._io.output_names import formats_for
from vocable.cli import console, saving, units
from vocable.cli.options import Reading, corpus_argument, corpus_options
from vocable.cli.training_options import kind_of, train_arguments, training_options
from vocable.cli.values import Count
from vocable.errors import FormatError, UnsupportedError, UsageError

_MODELS = ("unigram", "bpe", "bbpe", "sp-char", "sp-word")
_TEXT_MODELS = ("unigram", "bpe", "sp-char", "sp-word")
_KINDS_OF_FORMAT = {
    "sentencepiece": _MODELS,
    "tiktoken": ("bytelevel", "dlib"),
    "dlib": ("dlib",),
    "wenet": ("char", *_TEXT_MODELS),
    "sherpa-onnx": ("char", *_MODELS),
    "espnet": ("char", *_TEXT_MODELS),
    "nemo": _TEXT_MODELS,
    "fairseq": _TEXT_MODELS,
}


@click.command()
@corpus_argument
@click.option(
    "--size",
    "--vocab-size",
    "vocab_size",
    type=Count(),
    metavar="N",
    help="Tokens in all, such as 8k. char needs none.",
)
@saving.output_options
@training_options
@click.option("--units", type=Count(), metavar="N", help="CORPUS is lines of speech units from 0 to N - 1: learn BPE.")
@click.option("--collapse-repeats", is_flag=True, help="With --units: cut each run of one unit to a single unit.")
@corpus_options
def command(sources: tuple[str, ...], output: str, to: str | None, reading: Reading, **options: Any) -> None:
    """Learn a vocabulary from a corpus.

    CORPUS is plain lines or manifests: files, folders, globs, or stdin by default. CODE=PATH gives a part of
    it a language.

    Examples:

        vocable train text --kind bpe --vocab-size 400 -o bpe.model

        vocable train text --kind char -o units.txt

        echo 7 3 5 7 3 | vocable train --units 10 --vocab-size 12 -o units.json
    """
    if options["units"] is not None:
        units.train(sources, output, reading, options)
        return
    del options["units"]
    if options.pop("collapse_repeats"):
        raise click.UsageError("--collapse-repeats goes with --units")
    from vocable.training import train

    kind = kind_of(options)
    names_file = console.is_stdout(output) or formats_for(output) is not None
    to = saving.format_of(output, to or (None if names_file else options["preset"]), is_table=kind == "char")
    if kind not in _KINDS_OF_FORMAT.get(to, (kind,)):
        kinds = ", ".join(_KINDS_OF_FORMAT[to])
        raise UsageError(
            f"{output}: the {to} format cannot hold a {kind} vocabulary, only {kinds}. "
            "Choose another name or --to: a name that ends in .json holds any."
        )
    corpus, options = train_arguments(sources, reading, options)
    saving.check_writable(output, folder=to in saving.FOLDERS)

    with console.progress("learning", 1) as update:
        tok = train(corpus, progress=update, **options)
    try:
        saving.save(tok, output, to)
    except (UnsupportedError, UsageError, FormatError) as error:
        rescued = output.rstrip("/") + ".json"
        if console.is_stdout(output) or os.path.exists(rescued):
            raise
        tok.save(rescued)
        raise type(error)(f"{error}\nSo that the training is not lost, it is in {rescued}.") from None
