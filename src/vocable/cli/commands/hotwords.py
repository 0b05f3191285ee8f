"""vocable hotwords"""

import sys

import click

from vocable._io import inputs
from vocable._io.files import decode_text, read_lines, read_stream, split_lines
from vocable._io.output_names import choose_format, formats_for
from vocable._util.messages import format_count
from vocable.cli import console
from vocable.cli.options import PATH, Loading, Reading, corpus_options, model_options, output_option
from vocable.cli.values import Choice
from vocable.errors import FormatError, shown

_FORMS = ("ids", "json", "sherpa", "keywords")


@click.command()
@click.argument("model", type=PATH)
@click.argument("source", metavar="[FILE]", type=PATH, default="-")
@output_option
@click.option(
    "--to",
    "form",
    type=Choice(_FORMS),
    help="Lines of ids or of JSON, or sherpa-onnx's hotwords file or keywords file. By default, by OUT's name.",
)
@click.option("--lexicon", type=PATH, metavar="FILE", help="Pronounce phrases with these 'word unit unit' lines.")
@click.option(
    "--weights/--no-weights",
    default=None,
    help="Read a bare last number as a boost. Needed only where the list could be read both ways.",
)
@click.option("--corpus", "sources", type=PATH, multiple=True, help="Say how often each phrase's entries match here.")
@click.option("--strict/--no-strict", default=True, help="Fail if a phrase cannot be used, or leave it out.")
@model_options
@corpus_options
def command(
    model: str,
    source: str,
    output: str | None,
    form: str | None,
    lexicon: str | None,
    weights: bool | None,
    sources: tuple[str, ...],
    strict: bool,
    loading: Loading,
    reading: Reading,
) -> None:
    """Encode phrases to boost, exactly as training labels are encoded.

    FILE, or stdin, has one phrase a line, and may give it a boost as a last field like :2.5.

    Example:

        echo "bluetooth :2.5" | vocable hotwords bpe.model --to json
    """
    from vocable.speech import encode_hotwords
    from vocable.speech.transcript.result import json_line

    if not sources and reading != Reading():
        raise click.UsageError("the options for reading a corpus need --corpus")
    if sources and lexicon:
        raise click.UsageError("--corpus needs a tokenizer that encodes text, and so does not go with --lexicon")
    form = choose_format(output, form, _FORMS, "ids")
    if form == "sherpa" and "ids" not in (formats_for(output) or ["ids"]):  # the table means sherpa's results
        raise click.UsageError(f"{output}: this name means JSON, but sherpa's hotwords are text. Choose another name.")
    tokenizer, name = loading.load(model), "stdin" if source == "-" else source
    if source == "-":
        inputs.add(source)
        lines = split_lines(decode_text(read_stream(sys.stdin.buffer, where=name), where=name))
    else:
        lines = read_lines(source)
    result = encode_hotwords(tokenizer, lines, lexicon, keywords=form == "keywords", weights=weights)
    if result.rejected and (strict or not result.accepted):
        faults = "".join(f"\n{name}:{entry.line}: {shown(entry.phrase)}: {entry.reason}" for entry in result.rejected)
        hint = " (--no-strict writes the rest)" if result.accepted else ""
        raise FormatError(f"{name}: {format_count(len(result.rejected), 'phrase')} cannot be encoded{hint}:{faults}")
    for entry in result.rejected:
        console.warn(f"{name}:{entry.line}: {shown(entry.phrase)} is left out: {entry.reason}")
    covered = result.coverage(reading.open(sources), jobs=reading.jobs, client=reading.scheduler) if sources else []
    if form == "json":
        fields = ({key: value for key, value in vars(entry).items() if value is not None} for entry in result.accepted)
        text = "".join(json_line(record) + "\n" for record in fields)
    else:
        text = {"ids": result.to_ids, "sherpa": result.to_sherpa, "keywords": result.to_keywords}[form](strict=strict)
    with console.output(output) as file:
        file.write(text.encode())
    for found in covered:
        occurs, match = format_count(found.occurrences, "time"), format_count(found.matches, "time")
        console.say(f"{name}:{found.line}: {shown(found.phrase)} occurs {occurs}, and its entries match {match}")
    phrases = len({entry.line for entry in result.accepted})
    hint = f". Give sherpa-onnx modeling_unit={result.modeling_unit}" if form == "sherpa" else ""
    console.say(f"{name}: {format_count(phrases, 'phrase')} encoded, {len(result.rejected):,} rejected{hint}")
