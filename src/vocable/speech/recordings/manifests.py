"""Utterances as the manifests of Lhotse, NeMo and Kaldi. They point into the audio file."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from vocable._io import inputs
from vocable._io.sinks import wrap_os_errors
from vocable._util.extras import require
from vocable.errors import FormatError, UsageError, shown
from vocable.speech.recordings.cutting import Utterance
from vocable.speech.transcript.result import json_line


class Audio(NamedTuple):
    """An audio file."""

    path: str  # absolute
    key: str
    rate: int
    samples: int
    channels: int
    is_plain_wav: bool  # as Kaldi reads it

    @classmethod
    def of(cls, path: str, key: str | None = None) -> "Audio":
        """Read the file's header. Raises FileError, FormatError or MissingExtraError."""
        soundfile = require("soundfile", extra="audio", purpose=f"reading {path}")
        inputs.add(path)
        try:
            with wrap_os_errors(path, "read"), open(path, "rb") as file:
                info = soundfile.info(file)
        except RuntimeError as error:
            cause = getattr(error, "error_string", error)
            raise FormatError(
                f"{path}: cannot be read as audio: {cause} Convert it to WAV, FLAC, Ogg or MP3."
            ) from None
        key = re.sub(r"\s+", "_", key or os.path.splitext(os.path.basename(path))[0])
        is_plain = (info.format, info.subtype, info.channels) == ("WAV", "PCM_16", 1)
        return cls(os.path.abspath(path), key, info.samplerate, info.frames, info.channels, is_plain)

    @property
    def seconds(self) -> float:
        """How long it lasts."""
        return self.samples / self.rate


def _locate(audio: Audio, utterances: Sequence[Utterance]) -> Iterator[tuple[str, float, float, Utterance]]:
    """Yield each with its id, and its start and duration in whole samples of the file."""
    for number, utterance in enumerate(utterances):
        start, end = (min(round(time * audio.rate), audio.samples) for time in (utterance.start, utterance.end))
        yield f"{audio.key}-{number:06}", start / audio.rate, (end - start) / audio.rate, utterance


def to_nemo(audio: Audio, utterances: Sequence[Utterance]) -> str:
    """Return JSON lines. `text` is what was said, and `text_no_preprocessing` what was written."""
    rows = (
        {"audio_filepath": audio.path, "offset": start, "duration": duration, "text": it.spoken}
        | {"text_no_preprocessing": it.text, "score": round(it.confidence, 4)}
        for _, start, duration, it in _locate(audio, utterances)
    )
    return "".join(json_line(row) + "\n" for row in rows)


def to_lhotse(audio: Audio, utterances: Sequence[Utterance]) -> str:
    """Return JSON lines of cuts. Each has one supervision, whose `text` is what was said."""
    channels = list(range(audio.channels))
    channel, kind = (0, "MonoCut") if audio.channels == 1 else (channels, "MultiCut")
    recording: dict[str, Any] = {
        "id": audio.key,
        "sources": [{"type": "file", "channels": channels, "source": audio.path}],
    }
    recording |= {
        "sampling_rate": audio.rate,
        "num_samples": audio.samples,
        "duration": audio.seconds,
        "channel_ids": channels,
    }
    lines = []
    for key, start, duration, it in _locate(audio, utterances):
        common = {"id": key, "start": start, "duration": duration, "channel": channel}
        said = {
            "start": 0,
            "recording_id": audio.key,
            "text": it.spoken,
            "custom": {"written": it.text, "confidence": round(it.confidence, 4)},
        }
        lines.append(json_line(common | {"supervisions": [common | said], "recording": recording, "type": kind}) + "\n")
    return "".join(lines)


def to_kaldi(audio: Audio, utterances: Sequence[Utterance]) -> dict[str, str]:
    """Return the files of a data folder, in which the recording is the speaker. Raises UsageError for an odd path."""
    if not audio.path.isprintable():
        raise UsageError(f"wav.scp cannot hold the path {shown(audio.path)}. Rename the file.")
    source = audio.path
    if not audio.is_plain_wav or shlex.quote(source) != source:  # Kaldi would take some names for commands
        source = f"ffmpeg -nostdin -loglevel error -i {shlex.quote(source)} -ac 1 -f wav - |"
    rows = list(_locate(audio, utterances))
    files = {
        "wav.scp": [f"{audio.key} {source}"],
        "reco2dur": [f"{audio.key} {audio.seconds}"],
        "segments": [f"{key} {audio.key} {start:.4f} {start + duration:.4f}" for key, start, duration, _ in rows],
        "text": [f"{key} {it.spoken}" for key, _, _, it in rows],
        "utt2spk": [f"{key} {audio.key}" for key, *_ in rows],
        "spk2utt": [" ".join([audio.key, *(key for key, *_ in rows)])],
    }
    return {name: "".join(f"{line}\n" for line in lines) for name, lines in files.items()}
