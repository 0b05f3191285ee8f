"""A recognizer's results as lines of JSON or of ids, and their transcripts as one file."""

import json
import operator
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from vocable._util.options import option
from vocable.corpus import Block
from vocable.corpus.encoding.id_lines import LINE_END_IN_TEXT, LineReader, is_json
from vocable.engine.base import BaseTokenizer
from vocable.errors import FormatError, LimitError, VocableError, shown
from vocable.speech import timing
from vocable.speech.ctc import collapse_ctc
from vocable.speech.transcript import own_results, sherpa_results, subtitles
from vocable.speech.transcript.result import Transcript, json_line
from vocable.speech.transcript.subtitles import Cue, CueLayout
from vocable.speech.transcript.transcription import transcribe

# Each field, and the names that recognizers give it.
_NAMES = {
    "key": ("key", "utt", "utterance", "id"),
    "ids": ("ids", "token_ids", "tokens"),
    "times": ("times", "timestamps"),
    "ends": ("ends",),
    "confidences": ("confidences",),
    "frame_shift": ("frame_shift",),
    "durations": ("durations",),
    "offset": ("offset", "start_time"),
}


@dataclass
class Converter:
    """Turns results into text of one `form`: text, json, sherpa, sherpa-onnx, srt, vtt or ctm."""

    tok: BaseTokenizer
    form: str
    layout: CueLayout
    keys: bool | None = None  # whether lines of ids start with one; None to detect it
    frame_shift: float | None = None
    blank: int | None = None  # if given, ids are a CTC model's frames
    decode_options: dict[str, Any] = field(default_factory=dict)  # for the form "text"
    tokens: bool | None = None  # whether lines hold tokens and not ids; None to detect it
    cjk_words: bool = False
    may_escape: bool = False  # whether a line end in a text may be written as \n
    broken_bytes: int = 0  # in all so far
    _results: int = 0
    _cues: int = 0
    _held: list[Cue] = field(default_factory=list)  # the last cue, until the next result shows when it must end

    def convert(self, blocks: Iterable[Block]) -> Iterator[str]:
        """Yield the output in parts. Raises FormatError with the file and line of the first bad result."""
        if self.form == "vtt":
            yield subtitles.VTT_HEADER
        for where, result in sherpa_results.without_drafts(self._read_results(blocks)):
            with _locate_errors(where):
                yield self._format_result(result)
        if self._held:
            yield self._format_cues(self._held)

    def _read_results(self, blocks: Iterable[Block]) -> Iterator[tuple[str, dict[str, Any]]]:
        reader = LineReader(self.tok, self.keys, self.tokens)
        for block in blocks:
            has_json = is_json(block.data)
            plain = ((number, "", line) for number, line in zip(block.lines, block.data.split(b"\n"), strict=False))
            for number, key, line in plain if has_json else reader.rows(block):
                with _locate_errors(where := f"{block.source}:{number}"):
                    if has_json and line.strip():
                        yield where, _parse_line(line)
                    elif not has_json and (key or line.strip() or self.form == "text"):  # a line out for each line in
                        yield where, {"key": key or None, "ids": list(reader.ids(line))}

    def _format_result(self, result: dict[str, Any]) -> str:
        record, has_words = _read_record(result, self.tok), self.blank is None and own_results.has_words(result)
        self._results += 1
        key, shift = record.pop("key", None), record.setdefault("frame_shift", self.frame_shift)
        if self.blank is not None:
            if "times" in record or "ends" in record:
                raise FormatError(f"with {option('blank')}, ids are frames, so they cannot have times too")
            path = collapse_ctc(record["ids"], blank=self.blank, confidences=record.get("confidences"))
            record |= path._asdict() | ({"times": None, "ends": None} if shift is None else {})
        if self.form == "text":
            text = self.tok.decode(record["ids"], **self.decode_options)
            if has_words and result["text"] != (decoded := transcribe(self.tok, record["ids"])).text:
                text = own_results.restore_words(decoded, result, 0).text
            if "\n" in text and not self.may_escape:
                raise FormatError(LINE_END_IN_TEXT)
            return " ".join(filter(None, [key, text.replace("\n", "\\n")])) + "\n"
        ids, offset = self.tok._decoder.checked(record["ids"]), record.get("offset", 0.0)
        transcript = transcribe(
            self.tok,
            ids,
            record.get("times"),
            record.get("ends"),
            record.get("confidences"),
            frame_shift=shift,
            offset=offset,
            cjk_words=self.cjk_words,
            segment_edges=sherpa_results.read_segments(self.tok, ids, result),
        )
        if has_words and not (self.cjk_words and _is_cut_otherwise(transcript, result)):
            transcript = own_results.restore_words(transcript, result, offset)
        if tags := sherpa_results.tags_of(result):
            transcript = replace(transcript, tags=tags + transcript.tags)
        self.broken_bytes += transcript.broken_bytes
        if self.form == "ctm":
            return transcript.to_ctm(key or f"utt{self._results}")
        if self.form in ("srt", "vtt"):
            return self._format_subtitles(transcript)
        fields = transcript.to_dict(None if self.form == "json" else self.form)  # type: ignore[arg-type]
        return json_line(({} if key is None else {"key": key}) | fields) + "\n"

    def _format_subtitles(self, transcript: Transcript) -> str:
        cues = transcript._make_cues(self.layout)
        if cues and self._held:
            last = self._held[0]
            if cues[0].start <= last.start:
                raise FormatError(
                    f"this result starts at {cues[0].start / 1000:g} s, no later than the last subtitle. Subtitles are "
                    'for one recording: give each result its "offset" in seconds, or decode each recording on its own.'
                )
            self._held = [last._replace(end=min(last.end, cues[0].start))]  # its end may be only a guess
        cues = self._held + cues
        self._held = cues[-1:]
        return self._format_cues(cues[:-1])

    def _format_cues(self, cues: list[Cue]) -> str:
        first, self._cues = self._cues + 1, self._cues + len(cues)
        return subtitles.format_srt(cues, first) if self.form == "srt" else subtitles.format_vtt(cues)


def _is_cut_otherwise(transcript: Transcript, result: dict[str, Any]) -> bool:
    return transcript.text == result["text"] and len(transcript.words) != len(result["words"])


@contextmanager
def _locate_errors(where: str) -> Iterator[None]:
    try:
        yield
    except VocableError as error:
        raise (LimitError if isinstance(error, LimitError) else FormatError)(f"{where}: {error}") from None


def _parse_line(line: bytes) -> dict[str, Any]:
    text = line.decode(errors="surrogateescape")  # sherpa-onnx writes a token that is part of a character as it is
    if not line.lstrip().startswith(b"{"):
        raise FormatError(f"expected one JSON object a line, but found {shown(text)}")
    try:
        given: dict[str, Any] = json.loads(text, strict=False)  # sherpa-onnx does not escape a tab
        for name in _NAMES["times"]:
            if isinstance(given.get(name), str):  # as sherpa writes them
                given[name] = json.loads(given[name])
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "it is nested too deeply, or has a huge number")
        raise FormatError(f"expected one JSON object a line, but {shown(text)} is none: {cause}") from None
    return given


def _read_record(given: dict[str, Any], tok: BaseTokenizer) -> dict[str, Any]:
    """Return a result's key, and the arguments of its transcript."""
    record = {}
    for name, spellings in _NAMES.items():
        if (value := next((given[s] for s in spellings if given.get(s) is not None), None)) is not None:
            record[name] = value
    tokens = record.get("ids")
    if tokens is given.get("tokens") and isinstance(tokens, list) and {*map(type, tokens)} == {str}:
        record["ids"] = sherpa_results.ids_of(tok, tokens, given.get("text"))
    if isinstance(record.get("ids"), list):  # a table library may have written 3 as 3.0
        record["ids"] = [int(i) if type(i) is float and i.is_integer() else i for i in record["ids"]]
    if not isinstance(record.get("ids"), list) or not set(map(type, record["ids"])) <= {int}:
        found = shown(record["ids"]) if "ids" in record else f"only the fields {shown(list(given))}"
        raise FormatError(f'expected "ids", a list of integers, but found {found}')
    if "key" in record:
        if type(record["key"]) not in (str, int) or not str(record["key"]).isprintable():
            raise FormatError(f"a key must be printable text or a number, not {shown(record['key'])}")
        record["key"] = str(record["key"])
    if record.get("times") == [] and record["ids"]:  # as --to json writes a result that had none
        del record["times"]
    if (durations := record.pop("durations", [])) != [] and "times" in record and "ends" not in record:
        count = len(record["ids"])
        starts = timing.check_numbers("times", record["times"], count)
        lengths = timing.check_numbers("durations", durations, count, least=0)
        record["ends"] = list(map(operator.add, starts, lengths))
    return record
