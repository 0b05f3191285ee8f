"""vocable decode"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, BinaryIO

import click

from vocable._io.files import normalize_line_ends
from vocable._io.output_names import choose_format, formats_for
from vocable._util.messages import format_count
from vocable.cli import console
from vocable.cli.options import PATH, Loading, Reading, jobs_option, model_options, output_option, transcript_options
from vocable.cli.values import Choice, Count, FrameShift
from vocable.corpus import Block, Corpus
from vocable.corpus.encoding.id_files import json_blocks, kind_of, npy_blocks
from vocable.corpus.encoding.id_lines import LINE_END_IN_TEXT, Decoded, LineReader, is_json
from vocable.corpus.parts_folder import check_tokenizer, holds_parts, part_paths
from vocable.corpus.reading.shard import Shard
from vocable.errors import FormatError
from vocable.tokenizer import thread_count

_FORMS = ("text", "json", "sherpa", "sherpa-onnx", "srt", "vtt", "ctm")


@click.command()
@click.argument("model", type=PATH)
@click.argument("sources", metavar="[INPUT]...", nargs=-1, type=PATH)
@output_option
@click.option(
    "--keys/--no-keys",
    default=None,
    help="Whether lines start with an utterance key. Detected by default, but a plain number needs --keys or a tab.",
)
@click.option("--tokens/--ids", default=None, help="Whether lines hold tokens or ids. Detected by default.")
@click.option("--skip-special", is_flag=True, help="Leave out special tokens and negative ids.")
@click.option("--spacing", type=Choice(["natural"]), help="Drop the spaces put between CJK characters.")
@click.option(
    "--to",
    "form",
    type=Choice(_FORMS),
    help="What to write. By default, what the name of OUT says; or else json for ids with times, and text for others.",
)
@click.option("--frame-shift", type=FrameShift(), metavar="SECONDS", help="Times count such frames.")
@click.option(
    "--blank",
    "--ctc-blank",
    "ctc_blank",
    type=Count(0),
    metavar="ID",
    help="Ids are a CTC model's frames; collapse them.",
)
@jobs_option
@transcript_options
@model_options
def command(
    model: str,
    sources: tuple[str, ...],
    output: str | None,
    keys: bool | None,
    tokens: bool | None,
    form: str | None,
    frame_shift: float | None,
    ctc_blank: int | None,
    jobs: int | None,
    cjk_words: bool,
    loading: Loading,
    **layout: Any,
) -> None:
    """Turn each line of ids back into text, or into timed words and subtitles.

    INPUT, or stdin, is what `vocable encode` writes, or JSON lines like
    {"key": "utt1", "ids": [15, 6], "times": [0.0, 0.52]}, which may also have
    "ends", "confidences", "frame_shift" and "offset". The JSON results of
    sherpa-onnx, with "timestamps" for "times", are read too.

    Without times, it writes one line for each row. A text that holds a line end needs --to json, or --to text,
    which writes it as an escape.

    Example:

        vocable decode bpe.model labels.txt -o decoded.txt
    """
    options = {name: layout.pop(name) for name in ("skip_special", "spacing")}
    may_escape = form == "text"
    if form or formats_for(output) is not None:
        form = choose_format(output, form, _FORMS, "text")
    tokenizer = loading.load(model)
    check_tokenizer(sources, tokenizer)
    has_bar = not (console.is_stdout(output) and console.is_terminal())
    corpus = Reading(input_format="plain", encoding="utf-8").open(_expand_parts(sources), bar=has_bar, notes=False)
    kinds = list(map(kind_of, corpus.paths))
    if any(kinds) and not all(kinds):
        raise click.UsageError("decode npy and parquet files apart from text files")
    wants_text = form in (None, "text") and ctc_blank is None and frame_shift is None
    if wants_text and set(kinds) == {"npy"}:
        rest: Iterator[Block] = chain.from_iterable(map(npy_blocks, corpus.paths))
        keys = tokens = False
    elif any(kinds):
        rest = chain.from_iterable(map(json_blocks, corpus.paths, filter(None, kinds)))
    else:
        rest = _read_blocks(corpus)
    with console.output(output) as file:
        first = list(islice(rest, 1))
        blocks, has_json = chain(first, rest), any(is_json(block.data) for block in first)
        if wants_text and not has_json:
            reader = LineReader(tokenizer, keys, tokens)
            _write_lines(reader.decode_blocks(blocks, thread_count(jobs), **options), reader, file, may_escape)
            return
        from vocable.speech.transcript.result_lines import Converter
        from vocable.speech.transcript.subtitles import CueLayout

        has_times = has_json and re.match(rb'\s*.*"(times|timestamps|frame_shift)"\s*:', first[0].data)
        form = form or ("json" if has_times or frame_shift else "text")
        converter = Converter(
            tokenizer, form, CueLayout(**layout), keys, frame_shift, ctc_blank, options, tokens, cjk_words, may_escape
        )
        for text in converter.convert(blocks):
            file.write(text.encode())
    if converter.broken_bytes:
        console.warn(f"the ids hold {format_count(converter.broken_bytes, 'byte')} of broken UTF-8")


def _expand_parts(sources: Iterable[str]) -> Iterator[str]:
    for source in sources:
        yield from part_paths(source) if holds_parts(source) else [source]


def _read_blocks(corpus: Corpus) -> Iterator[Block]:
    for shard in corpus.shards():
        assert isinstance(shard, Shard)
        # sherpa-onnx writes a token that is part of a character as its bytes, which are then no UTF-8.
        yield (
            Block(shard.source, normalize_line_ends(shard.data), shard.lines) if is_json(shard.data) else shard.parse()
        )


def _write_lines(decoded: Iterable[Decoded], reader: LineReader, file: BinaryIO, may_escape: bool) -> None:
    keyed_source = None
    for block in decoded:
        if reader.keys is None and reader.has_seen_key and keyed_source != block.source:
            console.say(f"{block.source}: lines start with an utterance key")
            keyed_source = block.source
        if block.multiline and not may_escape:
            raise FormatError(f"{block.source}: {LINE_END_IN_TEXT}")
        file.write(block.lines)
