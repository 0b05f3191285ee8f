"""vocable decode"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import click

from vocable._io import inputs
from vocable._io.files import normalize_line_ends
from vocable._io.output_names import choose_format, formats_for
from vocable._util.messages import format_count
from vocable.cli import console, units
from vocable.cli.options import PATH, Loading, Reading, jobs_option, model_options, output_option, transcript_options
from vocable.cli.values import Choice, Count, FrameShift
from vocable.corpus import Block, Corpus
from vocable.corpus.encoding.id_files import array_blocks, json_blocks, kind_of
from vocable.corpus.encoding.id_lines import LINE_END_IN_TEXT, Decoded, LineReader, is_json
from vocable.corpus.parts_folder import check_tokenizer, holds_parts, part_paths
from vocable.corpus.reading.shard import Shard
from vocable.errors import FormatError
from vocable.tokenizer import Tokenizer, thread_count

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
    help="The blank of scores. With ids: they are a CTC model's frames; collapse them.",
)
@click.option("--beam", type=Count(), help="For scores: the hypotheses to keep; 8 by default.")
@click.option(
    "--hotwords", type=PATH, metavar="FILE", help="For scores: phrases to favour, one a line, as in Oslo :2.5."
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
    beam: int | None,
    hotwords: str | None,
    jobs: int | None,
    cjk_words: bool,
    loading: Loading,
    **layout: Any,
) -> None:
    """Turn each line of ids back into text, or into timed words and subtitles.

    INPUT, or stdin, is what `vocable encode` writes, or JSON lines like
    {"key": "utt1", "ids": [15, 6], "times": [0.0, 0.52]}, which may also have
    "ends", "confidences", "frame_shift" and "offset". The JSON results of
    sherpa-onnx, with "timestamps" for "times", are read too. A .npy file of a CTC
    model's scores is searched for its likeliest text, and needs --frame-shift.

    Without times, it writes one line for each row. A text that holds a line end needs --to json, or --to text,
    which writes it as an escape. If MODEL is a tokenizer of speech units, it writes lines of units.

    Example:

        vocable decode bpe.model labels.txt -o decoded.txt
    """
    has_bar = not (console.is_stdout(output) and console.is_terminal())
    if units.is_unit_model(model):
        return units.decode(model, _open_ids(sources, bar=has_bar, as_lines=True)[0], output, keys)
    options = {name: layout.pop(name) for name in ("skip_special", "spacing")}
    may_escape = form == "text"
    if form or formats_for(output) is not None:
        form = choose_format(output, form, _FORMS, "text")
    tokenizer = loading.load(model)
    if any(map(_holds_scores, sources)):
        if frame_shift is None or not all(map(_holds_scores, sources)):
            raise click.UsageError("scores need --frame-shift, and cannot be decoded together with ids")
        given = {"beam": beam or 8, "hotwords": hotwords, "blank": ctc_blank, "cjk_words": cjk_words}
        return _search(tokenizer, sources, output, form or "json", frame_shift, given, layout)
    if beam or hotwords:
        raise click.UsageError("--beam and --hotwords are for a .npy file of a CTC model's scores")
    check_tokenizer(sources, tokenizer)
    wants_text = form in (None, "text") and ctc_blank is None and frame_shift is None
    rest, are_bare_ids = _open_ids(sources, bar=has_bar, as_lines=wants_text)
    if are_bare_ids:
        keys = tokens = False
    with console.output(output) as file:
        first = list(islice(rest, 1))
        blocks, has_json = chain(first, rest), any(is_json(block.data) for block in first)
        if wants_text and not has_json:
            reader = LineReader(tokenizer, keys, tokens)
            _write_lines(reader.decode_blocks(blocks, thread_count(jobs), **options), reader, file, may_escape)
            return None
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
    return None


def _holds_scores(path: str) -> bool:
    """Return whether it is a .npy file of floats, which its header says near the start."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return bool(re.match(rb"(?s)\x93NUMPY.*'descr': '[<>]f", file.read(64)))


def _search(
    tok: Tokenizer,
    paths: Sequence[str],
    output: str | None,
    form: str,
    shift: float,
    given: dict[str, Any],
    layout: dict[str, Any],
) -> None:
    from vocable.speech import CtcDecoder
    from vocable.speech.transcript.result import json_line

    if form in ("srt", "vtt") and len(paths) > 1:
        raise click.UsageError("subtitles are of one recording. Name one file of scores.")
    decoder = CtcDecoder(tok, frame_shift=shift, **given)
    for path in paths:
        inputs.add(path)
    with console.output(output) as file:
        for path in paths:
            result, key = decoder.decode(path), "_".join(Path(path).stem.split())
            if form in ("srt", "vtt"):
                text = result.to_srt(**layout) if form == "srt" else result.to_vtt(**layout)
            elif form in ("ctm", "text"):
                text = (
                    result.to_ctm(key)
                    if form == "ctm"
                    else f"{key} " * (len(paths) > 1) + " ".join(result.text.split()) + "\n"
                )
            else:
                style: Any = None if form == "json" else form
                text = (
                    json_line({"key": key} | result.to_dict(style) | ({} if style else {"score": result.score})) + "\n"
                )
            file.write(text.encode())


def _open_ids(sources: Iterable[str], *, bar: bool, as_lines: bool) -> tuple[Iterator[Block], bool]:
    """Return the blocks of the inputs, and whether they are lines of ids alone, as npy's are with `as_lines`."""
    corpus = Reading(input_format="plain", encoding="utf-8").open(_expand_parts(sources), bar=bar, notes=False)
    kinds = list(map(kind_of, corpus.paths))
    if any(kinds) and not all(kinds):
        raise click.UsageError("decode npy, bin and parquet files apart from text files")
    if as_lines and set(kinds) in ({"npy"}, {"bin"}):
        return chain.from_iterable(map(array_blocks, corpus.paths)), True
    if any(kinds):
        return chain.from_iterable(map(json_blocks, corpus.paths, filter(None, kinds))), False
    return _read_blocks(corpus), False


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
