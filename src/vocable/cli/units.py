"""What train, encode and decode do for a tokenizer of speech units. Each imports numpy only once it is chosen."""

import os
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import click
from click.core import ParameterSource

from vocable._io.output_names import choose_format
from vocable._util.messages import format_count
from vocable.cli import console, saving
from vocable.cli.options import Reading
from vocable.corpus import Block, Corpus
from vocable.corpus.encoding import writers
from vocable.formats.source_file import File
from vocable.formats.sources.recognition import holds_units

_ALWAYS = ("model", "sources", "corpus", "output", "jobs", "input_format", "field", "encoding")


def is_unit_model(model: str) -> bool:
    """Return whether a MODEL argument names a tokenizer of units."""
    return os.path.isfile(model) and holds_units(File(model))


def train(sources: tuple[str, ...], output: str, reading: Reading, options: dict[str, Any]) -> None:
    """Learn BPE over the units in `sources`, and save it."""
    from vocable.audio import train_units

    taken = ("units", "vocab_size", "collapse_repeats", "max_piece_length", "exact_size")
    _refuse_other_options(*taken, *(["kind"] if options["kind"] == "bpe" else []))
    if options["vocab_size"] is None:
        raise click.UsageError("Missing option '--vocab-size'.")
    choose_format(output, "vocable", ["vocable"], "vocable")
    corpus = _open(sources, reading, bar=True)
    saving.check_writable(output)
    with console.progress("learning", 1) as update:
        tok = train_units(corpus, threads=reading.jobs, progress=update, **{name: options[name] for name in taken})
    with console.output(output) as file:
        tok.save(file)
    console.say(f"{output}: BPE over {format_count(tok.units, 'unit')}, {format_count(tok.vocab_size(), 'token')}")


def encode(
    model: str, sources: tuple[str, ...], path: str | None, format: str, dtype: str | None, reading: Reading
) -> None:
    """Write the ids of each line of units to `path`, or else to stdout."""
    from vocable.audio import load_units
    from vocable.audio.unit_files import encode_files

    _refuse_other_options("output_format", "dtype")
    tok, corpus = load_units(model), _open(sources, reading, bar=path is not None or not console.is_terminal())
    with console.output(None) if path is None else nullcontext(path) as target:
        done = encode_files(tok, corpus, target, format=format, dtype=dtype, jobs=reading.jobs)
    if path is not None:
        console.say(f"{path}: wrote {format_count(done.lines, 'line')} and {format_count(done.tokens, 'token')}")


def decode(model: str, blocks: Iterable[Block], output: str | None, keys: bool | None) -> None:
    """Write the units of each row of ids, after its key if it has one."""
    from vocable.audio import load_units
    from vocable.audio.unit_files import read_blocks

    _refuse_other_options("keys")
    choose_format(output, "text", ["text"], "text")
    tok = load_units(model)
    with console.output(output) as file:
        for block in read_blocks(blocks, tok.vocab_size(), "id", keys):
            batch = tok.decode_batch(block.rows.to_batch())
            file.write(writers.render_text(writers.Rows(batch, block.keys if any(block.keys) else None, None)))


def _open(sources: tuple[str, ...], reading: Reading, *, bar: bool) -> Corpus:
    # The detection of text formats would take a line's first unit for a key that is a number.
    is_detected = reading.input_format is None and reading.field is None
    return (replace(reading, input_format="plain") if is_detected else reading).open(sources, bar=bar, notes=False)


def _refuse_other_options(*taken: str) -> None:
    context = click.get_current_context()
    for parameter in context.command.params:
        is_given = context.get_parameter_source(parameter.name or "") is ParameterSource.COMMANDLINE
        if is_given and parameter.name not in (*_ALWAYS, *taken):
            flags = "/".join(parameter.opts + parameter.secondary_opts)
            raise click.UsageError(f"{flags} does not apply to speech units")
