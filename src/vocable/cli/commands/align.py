"""vocable align"""

from pathlib import Path
from typing import Any

import click

from vocable._io.output_names import choose_format
from vocable.cli import console
from vocable.cli.options import PATH, Loading, Reading, model_options, output_option, transcript_options
from vocable.cli.values import Choice, Count, FrameShift

_FORMS = ("json", "srt", "vtt", "ctm")


@click.command()
@click.argument("model", type=PATH)
@click.argument("log_probs", type=PATH)
@click.argument("text", type=PATH, default="-")
@click.option("--frame-shift", type=FrameShift(), required=True, metavar="SECONDS", help="The length of a frame.")
@click.option("--ctc-blank", "--blank", type=Count(0), metavar="ID", help="The blank, if MODEL names none.")
@click.option("--offset", type=float, default=0.0, metavar="SECONDS", help="Add this to every time.")
@output_option
@click.option(
    "--to",
    "form",
    type=Choice(_FORMS),
    help="What to write. By default, what OUT's suffix says, or else json.",
)
@click.option("--key", metavar="NAME", help="The recording's name in a CTM. That of LOG_PROBS by default.")
@click.option("--encoding", metavar="NAME", help="TEXT's encoding, such as gbk. UTF-8 or UTF-16 by default.")
@transcript_options
@model_options
def command(
    model: str,
    log_probs: str,
    text: str,
    frame_shift: float,
    ctc_blank: int | None,
    offset: float,
    output: str | None,
    form: str | None,
    key: str | None,
    encoding: str | None,
    cjk_words: bool,
    loading: Loading,
    **layout: Any,
) -> None:
    """Find when each word of a known text is spoken.

    LOG_PROBS is a .npy file of a CTC model's output for one recording, with a row
    for each frame and a column for each id. TEXT, or stdin, is all that is said in
    it, as written: with any case, punctuation and numbers.

    Example:

        vocable align bpe.model talk.npy talk.txt --frame-shift 0.04 --blank 0
    """
    from vocable.speech import align
    from vocable.speech.transcript.subtitles import CueLayout

    form = choose_format(output, form, _FORMS, "json")
    CueLayout(**layout)  # refuses a bad one before the search
    tokenizer = loading.load(model)
    written = "\n".join(Reading(input_format="plain", encoding=encoding).open(text, bar=False, notes=False))
    result = align(
        tokenizer, log_probs, written, frame_shift=frame_shift, blank=ctc_blank, offset=offset, cjk_words=cjk_words
    )
    if form in ("srt", "vtt"):
        data = result.to_srt(**layout) if form == "srt" else result.to_vtt(**layout)
    elif form == "ctm":
        data = result.to_ctm(key or "_".join(Path(log_probs).stem.split()))
    else:
        data = result.to_json() + "\n"
    with console.output(output) as file:
        file.write(data.encode())
