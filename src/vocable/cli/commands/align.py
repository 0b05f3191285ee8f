"""vocable align"""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vocable._io.atomic import write_together
from vocable._io.output_names import choose_format
from vocable._util.messages import format_count
from vocable.cli import console, saving
from vocable.cli.options import PATH, Loading, Reading, model_options, output_option, transcript_options
from vocable.cli.values import Choice, Count, FrameShift
from vocable.errors import FormatError, UsageError

if TYPE_CHECKING:
    from vocable.speech import Transcript
    from vocable.speech.recordings.manifests import Audio
    from vocable.tokenizer import Tokenizer

_MANIFESTS = ("lhotse", "nemo", "kaldi")
_FORMS = ("json", "srt", "vtt", "ctm", "textgrid", *_MANIFESTS)


@click.command()
@click.argument("model", type=PATH)
@click.argument("recording", metavar="AUDIO|LOG_PROBS", type=PATH)
@click.argument("text", type=PATH, default="-")
@click.option("--frame-shift", type=FrameShift(), help="The length of a frame of LOG_PROBS.")
@click.option("--ctc-blank", "--blank", type=Count(0), metavar="ID", help="The blank, if MODEL names none.")
@click.option("--offset", type=float, default=0.0, metavar="SECONDS", help="Add this to every time.")
@output_option
@click.option(
    "--to", "form", type=Choice(_FORMS), help="What to write. By default, what OUT's suffix says, or else json."
)
@click.option("--audio", type=PATH, metavar="FILE", help="The audio of LOG_PROBS, for a manifest to point into.")
@click.option(
    "--cut-seconds", default=20.0, metavar="SECONDS", help="The longest utterance in a manifest; 20 by default."
)
@click.option("--min-confidence", default=0.5, metavar="SHARE", help="Of each word in a manifest; 0.5 by default.")
@click.option("--key", metavar="NAME", help="The recording's name in a CTM or a manifest. That of its file by default.")
@click.option("--encoding", metavar="NAME", help="TEXT's encoding, such as gbk. UTF-8 or UTF-16 by default.")
@transcript_options
@model_options
def command(
    model: str,
    recording: str,
    text: str,
    frame_shift: float | None,
    ctc_blank: int | None,
    offset: float,
    output: str | None,
    form: str | None,
    audio: str | None,
    cut_seconds: float,
    min_confidence: float,
    key: str | None,
    encoding: str | None,
    cjk_words: bool,
    loading: Loading,
    **layout: Any,
) -> None:
    """Time the words of a text, or cut its recording into a training set.

    Given AUDIO, MODEL is a CTC model that transformers runs. LOG_PROBS is a .npy file of any CTC model's output, with
    a row for each frame and a column for each id. TEXT, or stdin, is what is said, as written. It may lack some of the
    speech, and hold more. With --language, its numbers are read in that language.

    Example:

        vocable align bpe.model talk.npy talk.txt --frame-shift 0.04 --blank 0
    """
    from vocable.speech import align, number_readings
    from vocable.speech.recordings.manifests import Audio
    from vocable.speech.transcript.subtitles import CueLayout

    form = choose_format(output, form, _FORMS, "json")
    has_scores = frame_shift is not None or recording.lower().endswith(".npy")
    if has_scores and frame_shift is None:
        raise click.UsageError("Missing option '--frame-shift', which LOG_PROBS needs.")
    if has_scores and form in _MANIFESTS and not audio:
        raise click.UsageError(f"--to {form} points into an audio file. Name it with --audio.")
    if form == "kaldi" and console.is_stdout(output):
        raise click.UsageError("--to kaldi writes a folder. Name it with -o.")
    if not (cut_seconds > 0 and 0 <= min_confidence <= 1):
        raise click.UsageError("--cut-seconds must be over 0, and --min-confidence from 0 to 1.")
    CueLayout(**layout)  # refuses a bad one before the search
    tokenizer = _load(model, loading)
    written = "\n".join(Reading(input_format="plain", encoding=encoding).open(text, bar=False, notes=False))
    readings = number_readings(loading.language) if loading.language and any(map(str.isdigit, written)) else None
    source = Audio.of(audio or recording, key) if audio or not has_scores else None
    saving.check_writable(output, folder=form == "kaldi")
    scores: Any = recording
    if frame_shift is None:
        from vocable.speech.recordings.listening import listen

        heard = Audio.of(recording)
        with console.progress("listening", heard.seconds) as update:
            scores, frame_shift = listen(model, heard, update, loading.subfolder or "")
    options: dict[str, Any] = {"blank": ctc_blank, "offset": offset, "cjk_words": cjk_words, "readings": readings}
    result = align(tokenizer, scores, written, frame_shift=frame_shift, **options)
    if unheard := sum(not word.heard for word in result.words):
        console.say(f"{unheard:,} of the text's {format_count(len(result.words), 'word')} were not heard")
    if form in _MANIFESTS:
        assert source
        return _write_manifest(result, source, form, output, cut_seconds, min_confidence)
    if result.untranscribed:
        console.say(f"the text lacks {sum(end - start for start, end in result.untranscribed):,.1f} s of the speech")
    if form in ("srt", "vtt"):
        data = result.to_srt(**layout) if form == "srt" else result.to_vtt(**layout)
    elif form == "ctm":
        data = result.to_ctm(key or "_".join(Path(recording).stem.split()))
    else:
        data = result.to_textgrid() if form == "textgrid" else result.to_json() + "\n"
    with console.output(output) as file:
        file.write(data.encode())
    return None


def _load(model: str, loading: Loading) -> "Tokenizer":
    try:
        return loading.load(model)
    except UsageError:  # only a NeMo aggregate has languages of its own
        return replace(loading, language=None).load(model)


def _write_manifest(
    result: "Transcript", audio: "Audio", form: str, output: str | None, longest: float, least: float
) -> None:
    from vocable.speech.recordings import cutting, manifests

    first, last = result._extent or (0.0, 0.0)
    slack = min(0.5 + 0.02 * audio.seconds, 2)
    if last > audio.seconds + slack or (first == 0 and last < audio.seconds - slack):
        raise FormatError(
            f"{audio.path} lasts {audio.seconds:,.1f} s, but the scores end at {last:,.1f} s. "
            "Check --frame-shift, and that they are this file's."
        )
    utterances = cutting.cut(result, max_seconds=longest, min_seconds=min(1, longest / 2), min_confidence=least)
    kept = sum(it.end - it.start for it in utterances)
    causes = cutting.account_for(result, utterances, least)
    rest = "".join(f"\n  {seconds:,.1f} s of speech {cause}" for cause, seconds in causes.items() if seconds)
    summary = (
        f"kept {kept:,.1f} s of {last - first:,.1f} s in {format_count(len(utterances), 'utterance')}, and left out"
        f"{rest}\n  {max(0, last - first - kept - sum(causes.values())):,.1f} s of silence"
    )
    if not utterances:
        raise FormatError(summary)
    if form == "kaldi":
        files = {os.path.join(output or "", name): text for name, text in manifests.to_kaldi(audio, utterances).items()}
        if others := sorted(
            {"feats.scp", "utt2dur", "utt2num_frames"} & set(os.listdir(output) if os.path.isdir(output or "") else ())
        ):
            raise UsageError(f"{output}: its {others[0]} would not fit the new utterances. Name another folder.")
        os.makedirs(output or "", exist_ok=True)
    else:
        files = {output or "-": (manifests.to_nemo if form == "nemo" else manifests.to_lhotse)(audio, utterances)}
    with write_together():
        for path, text in files.items():
            with console.output(path) as file:
                file.write(text.encode())
    console.say(summary)
