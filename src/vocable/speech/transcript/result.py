"""A recognition result, and the formats it is written in."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from vocable.errors import UsageError, shown
from vocable.speech.transcript import sherpa_results, subtitles, textgrid
from vocable.speech.transcript.subtitles import Cue, CueLayout, to_milliseconds
from vocable.speech.words import Segment, Word
from vocable.vocabulary import Spelling

_BY_TOKEN = ("ids", "tokens", "timestamps", "_pieces")


@dataclass(frozen=True)
class Transcript:
    """What a recognizer's ids say. Get one from `Tokenizer.transcript` or `align`. It pickles.

    Attributes:
        text: Natural text, with no `▁` and none of the spaces that tokenizing put between CJK characters.
        ids: The ids, without tags and special tokens.
        tokens: For each id, the part of `text` that starts in it. One that only completes a character is empty.
        timestamps: Each token's start in seconds. It is empty if the times are not known.
        words: The words, in the order of their tokens.
        segments: The parts between timestamp tokens. It is empty if there are none.
        broken_bytes: The number of bytes that were not UTF-8.
        tags: Language, task, emotion and event tokens such as `<|en|>`, in order and as the vocabulary spells them.
        untranscribed: From `align`, the (start, end) in seconds of each stretch of speech that the text lacks.
        score: From a `CtcDecoder`, the log probability of the labels, plus any bonus. Otherwise None.
    """

    text: str
    ids: list[int] = field(repr=False)
    tokens: list[str] = field(repr=False)
    timestamps: list[float] = field(repr=False)
    words: list[Word] = field(repr=False)
    segments: list[Segment] = field(repr=False)
    broken_bytes: int
    _pieces: list[str] = field(repr=False)  # as the table spells them, with each ▁ as a space
    _spaced_text: str = field(repr=False)  # with every space that the tokens hold
    # For each word, when its silence may start. Without end times a pause hides inside the last token.
    _heard_until: list[float] = field(repr=False)
    tags: list[str] = field(default_factory=list, repr=False)

    _spelling: Spelling = field(default="text", repr=False, compare=False)  # of `_pieces`
    _ends: Sequence[float] = field(default=(), repr=False, compare=False)  # of each token, unless only implied
    untranscribed: list[tuple[float, float]] = field(default_factory=list, repr=False)
    _extent: tuple[float, float] | None = field(default=None, repr=False, compare=False)  # of the recording
    score: float | None = field(default=None, repr=False)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            # The lists with an entry for each token take a third of the time, and most callers never read them.
            if name in _BY_TOKEN and (make := vars(self).get("_list_tokens")):
                return vars(self).setdefault(name, make(name))
            raise AttributeError(f"'Transcript' object has no attribute {name!r}")

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*vars(self), *_BY_TOKEN) if name != "_list_tokens"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"tags": [], "untranscribed": []} | state)  # older pickles have none

    def to_dict(self, style: Literal["sherpa", "sherpa-onnx"] | None = None) -> dict[str, Any]:
        """Return what `to_json` writes, as a dict.

        Args:
            style: As in `to_json`.

        Raises:
            UsageError: The style is unknown.

        Examples:
            >>> tok = vocable.train(["hi you"], kind="char")
            >>> result = tok.transcript(tok.encode("hi you"), range(6), frame_shift=0.5)
            >>> result.to_dict()["words"][0]
            {'text': 'hi', 'start': 0.0, 'end': 1.0}
        """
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
                | ({} if word.heard else {"heard": False})
                | ({} if word.spoken is None else {"spoken": word.spoken})
                for word in self.words
            ],
            "segments": [{"text": part.text, "start": part.start, "end": part.end} for part in self.segments],
            "broken_bytes": self.broken_bytes,
        } | {
            name: value
            for name, value in (("tags", list(self.tags)), ("untranscribed", list(map(list, self.untranscribed))))
            if value
        }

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
        """Return the transcript as one line of JSON.

        `vocable decode` reads every style back. vocable's own keeps the text, words and segments, so an alignment can
        be turned into subtitles later. In sherpa-onnx's, `start_time` is read as the offset, `segment_timestamps` give
        segments, and `lang`, `emotion` and `event` become tags.

        Args:
            style: None writes the fields of this class, with `tags` only if there are any. "sherpa-onnx" writes the
                result as that tool logs it, but a Whisper token that holds part of a character is written as bytes,
                like `<0xE0><0xA4>`. "sherpa" writes `text`, `timestamps` and `tokens`, as the older sherpa logs them.

        Raises:
            UsageError: The style is unknown.

        Examples:
            >>> tok = vocable.train(["hi you"], kind="char")
            >>> result = tok.transcript(tok.encode("hi you"), range(6), frame_shift=0.5)
            >>> print(result.to_json())
            {"text": "hi you", "ids": [3, 4, 8, 7, 5, 6], ...}
        """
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
        """Return SubRip subtitles.

        A subtitle ends at the end of a sentence or a segment, and at the limits below. Sentences end at every script's
        full stop, but not after an initial, a common abbreviation (`Dr. Lee`, `Jan. 5`) or an ordinal (`am 3.
        Oktober`). No line starts inside a grapheme, or where Unicode's line rules (UAX #14) forbid it, except that a
        segment's first word always starts a subtitle. One that would be shorter than a frame of video stays for half a
        second, or until the next.

        SubRip has no escapes, so an invisible U+2060 breaks up `-->`, a backslash before `n`, and anything in angle
        brackets, which FFmpeg would take for a tag and drop.

        Args:
            line_width: The most columns in a line. A CJK character takes two. Text with no legal break stays whole, and
                is wider.
            max_lines: The most lines in a subtitle.
            pause: The seconds of silence that end a subtitle. Without end times, a word's last token that lasts this
                long counts as a pause, and the subtitle disappears at most 1.5 s after that token starts.
            max_seconds: A subtitle takes no word that is heard later than this after its start.
            min_seconds: A subtitle takes in the next words, or stays into the silence, until it has shown this long.
                Only a full one is shorter.
            balance: Whether to make the lines about equally wide, and share a long sentence between subtitles so that
                no last word is left alone.

        Raises:
            UsageError: The words have no times, or an option has a value that cannot work.
            MissingExtraError: icu4py is not installed.

        Examples:
            >>> tok = vocable.train(["hi you"], kind="char")
            >>> result = tok.transcript(tok.encode("hi you"), range(6), frame_shift=0.5)
            >>> print(result.to_srt(pause=2).strip())
            1
            00:00:00,000 --> 00:00:03,000
            hi you
        """
        layout = subtitles.check_layout(line_width, max_lines, pause, max_seconds, min_seconds, balance)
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
        """Return WebVTT subtitles, cut as `to_srt` cuts them, with `<`, `>` and `&` escaped.

        Args:
            line_width: The most columns in a line.
            max_lines: The most lines in a subtitle.
            pause: The seconds of silence that end a subtitle.
            max_seconds: The most seconds of speech in a subtitle.
            min_seconds: The least time that a subtitle shows, unless it is full.
            balance: Whether to even out the lines.

        Raises:
            UsageError: The words have no times, or an option has a value that cannot work.
            MissingExtraError: icu4py is not installed.

        Examples:
            >>> tok = vocable.train(["hi you"], kind="char")
            >>> result = tok.transcript(tok.encode("hi you"), range(6), frame_shift=0.5)
            >>> result.to_vtt().splitlines()
            ['WEBVTT', '', '00:00:00.000 --> 00:00:01.000', 'hi', '', '00:00:01.500 --> 00:00:03.000', 'you', '']
        """
        layout = subtitles.check_layout(line_width, max_lines, pause, max_seconds, min_seconds, balance)
        return subtitles.VTT_HEADER + subtitles.format_vtt(self._make_cues(layout))

    def _make_cues(self, layout: CueLayout) -> list[Cue]:
        """Return the cues that `to_srt` and `to_vtt` write."""
        closing = {segment.words[-1].index for segment in self.segments}
        return subtitles.make_cues(self.text, self.words, self._heard_until, closing, layout)

    def to_ctm(self, utterance: str, channel: str | int = 1) -> str:
        """Return NIST's CTM, with a line for each word: utterance, channel, start, duration, word and any confidence.

        Args:
            utterance: The recording's name.
            channel: Its channel.

        Raises:
            UsageError: The words have no times, or a name is not one field.

        Examples:
            >>> tok = vocable.train(["hi you"], kind="char")
            >>> result = tok.transcript(tok.encode("hi you"), range(6), frame_shift=0.5)
            >>> print(result.to_ctm("utt1"), end="")
            utt1 1 0.000 1.000 hi
            utt1 1 1.500 1.500 you
        """
        for name, value in (("utterance", str(utterance)), ("channel", str(channel))):
            if value.split() != [value] or value.startswith(";;"):
                raise UsageError(f"a CTM's {name} must be one word, and no comment, not {shown(value)}")
        lines = []
        for word in (word for word in self.words if word.heard):
            start, end = map(to_milliseconds, subtitles.times_of(word))
            score = "" if word.confidence is None else f" {word.confidence:.4f}"
            lines.append(f"{utterance} {channel} {start / 1000:.3f} {(end - start) / 1000:.3f} {word.text}{score}\n")
        return "".join(lines)

    def to_textgrid(self) -> str:
        """Return a TextGrid for Praat, with a tier of the words that have a length, and one of untranscribed speech.

        Raises:
            UsageError: The words have no times.

        Examples:
            >>> tok = vocable.train(["hi"], kind="char")
            >>> 'text = "hi"' in tok.transcript(tok.encode("hi"), [0, 1]).to_textgrid()
            True
        """
        return textgrid.format_textgrid(self.words, self.untranscribed, self._extent[1] if self._extent else 0)


def json_line(value: object) -> str:
    """Return `value` as readable JSON that every reader of lines takes for one line."""
    return json.dumps(value, ensure_ascii=False).translate({c: f"\\u{c:04x}" for c in (0x85, 0x2028, 0x2029)})
