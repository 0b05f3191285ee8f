"""A recognition result, and the formats it is written in."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from vocable.errors import UsageError, shown
from vocable.speech.transcript import sherpa_results, subtitles
from vocable.speech.transcript.subtitles import Cue, CueLayout, to_milliseconds
from vocable.speech.words import Segment, Word
from vocable.vocabulary import Spelling


@dataclass(frozen=True)
class Transcript:
    """What a recognizer's ids say. Get one from `Tokenizer.transcript` or `align`. It pickles.

    `ids`, `tokens` and `timestamps` run in step, without tags and special tokens. A token is the part of `text`
    that starts in it, so one that only completes a character is empty.
    """

    text: str
    ids: list[int] = field(repr=False)
    tokens: list[str] = field(repr=False)
    timestamps: list[float] = field(repr=False)  # each token's start in seconds; empty if not known
    words: list[Word] = field(repr=False)
    segments: list[Segment] = field(repr=False)  # empty without timestamp tokens
    broken_bytes: int  # the number of bytes that were not UTF-8
    _pieces: list[str] = field(repr=False)  # as the table spells them, with each ▁ as a space
    _spaced_text: str = field(repr=False)  # with every space that the tokens hold
    # For each word, when its silence may start. Without end times a pause hides inside the last token.
    _heard_until: list[float] = field(repr=False)
    # Language, task, emotion and event tokens such as <|en|>, in order and as the vocabulary spells them.
    tags: list[str] = field(default_factory=list, repr=False)

    _spelling: Spelling = field(default="text", repr=False, compare=False)  # of `_pieces`
    _ends: Sequence[float] = field(default=(), repr=False, compare=False)  # of each token, unless only implied

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"tags": []} | state)  # older pickles have none

    def to_dict(self, style: Literal["sherpa", "sherpa-onnx"] | None = None) -> dict[str, Any]:
        """Return what `to_json` writes."""
        if style == "sherpa":
            times = ",".join(f"{time:.2f}" for time in self.timestamps)
            return {"text": self._spaced_text, "timestamps": f"[{times}]", "tokens": list(self._pieces)}
        if style == "sherpa-onnx":
            return self._to_sherpa_onnx()
        if style is not None:
            raise UsageError(f"style must be None, 'sherpa' or 'sherpa-onnx', not {shown(style)}")
        return {
            "text": self.text,
            "ids": list(self.ids),
            "tokens": list(self.tokens),
            "timestamps": list(self.timestamps),
            "words": [
                {"text": word.text, "start": word.start, "end": word.end}
                | ({} if word.confidence is None else {"confidence": word.confidence})
                for word in self.words
            ],
            "segments": [{"text": part.text, "start": part.start, "end": part.end} for part in self.segments],
            "broken_bytes": self.broken_bytes,
        } | ({"tags": list(self.tags)} if self.tags else {})

    def _to_sherpa_onnx(self) -> dict[str, Any]:
        result: dict[str, Any] = sherpa_results.sort_tags(self.tags) | {
            "text": self._spaced_text if self._spelling == "gpt2" else self.text,  # only Whisper's is not stripped
            "timestamps": [round(time, 2) for time in self.timestamps],
            "durations": [round(end - start, 2) for start, end in zip(self.timestamps, self._ends, strict=False)],
            "tokens": [sherpa_results.format_token(piece, self._spelling) for piece in self._pieces],
            "words": [],  # the ids of a decoding graph's words
        }
        if self.segments:
            result["segment_timestamps"] = [round(part.start, 2) for part in self.segments]
            result["segment_durations"] = [round(part.end - part.start, 2) for part in self.segments]
            result["segment_texts"] = [part.text for part in self.segments]
        return result

    def to_json(self, style: Literal["sherpa", "sherpa-onnx"] | None = None) -> str:
        """Return one line of JSON: the fields of this class, or the result as the tool named by `style` logs it."""
        return json_line(self.to_dict(style))

    def to_srt(
        self,
        *,
        line_width: int = 42,
        max_lines: int = 2,
        pause: float = 0.8,
        max_seconds: float = 7,
        min_seconds: float = 0,
        balance: bool = False,
    ) -> str:
        """Return SubRip subtitles. Raises UsageError if the words have no times, and MissingExtraError without icu4py.

        A line holds `line_width` columns, and a CJK character takes two. A cue ends at a sentence's or a
        segment's end, at a silence of `pause` seconds, and before it passes `max_lines` or `max_seconds`.
        A cue shorter than `min_seconds` takes in the next words, or stays into the silence after it. `balance` evens
        out its lines, and the cues of a long sentence. No line starts where Unicode forbids it, so only text with no
        legal break is too wide.
        """
        layout = CueLayout(line_width, max_lines, pause, max_seconds, min_seconds, balance)
        return subtitles.format_srt(self._make_cues(layout))

    def to_vtt(
        self,
        *,
        line_width: int = 42,
        max_lines: int = 2,
        pause: float = 0.8,
        max_seconds: float = 7,
        min_seconds: float = 0,
        balance: bool = False,
    ) -> str:
        """Return WebVTT subtitles, cut as `to_srt` cuts them."""
        layout = CueLayout(line_width, max_lines, pause, max_seconds, min_seconds, balance)
        return subtitles.VTT_HEADER + subtitles.format_vtt(self._make_cues(layout))

    def _make_cues(self, layout: CueLayout) -> list[Cue]:
        """Return the cues that `to_srt` and `to_vtt` write."""
        closing = {segment.words[-1].index for segment in self.segments}
        return subtitles.make_cues(self.text, self.words, self._heard_until, closing, layout)

    def to_ctm(self, utterance: str, channel: str | int = 1) -> str:
        """Return NIST's CTM: utterance, channel, start, duration, word and any confidence, a word a line.

        Raises UsageError if the words have no times, or a name is not one field.
        """
        for name, value in (("utterance", str(utterance)), ("channel", str(channel))):
            if value.split() != [value] or value.startswith(";;"):
                raise UsageError(f"a CTM's {name} must be one word, and no comment, not {shown(value)}")
        lines = []
        for word in self.words:
            start, end = map(to_milliseconds, subtitles.times_of(word))
            score = "" if word.confidence is None else f" {word.confidence:.4f}"
            lines.append(f"{utterance} {channel} {start / 1000:.3f} {(end - start) / 1000:.3f} {word.text}{score}\n")
        return "".join(lines)


def json_line(value: object) -> str:
    """Return `value` as readable JSON that every reader of lines takes for one line."""
    return json.dumps(value, ensure_ascii=False).translate({c: f"\\u{c:04x}" for c in (0x85, 0x2028, 0x2029)})
