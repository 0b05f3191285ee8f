"""Timed words, alignment, hotwords, lang dirs and training targets. Each has a guide in docs/guides."""

from vocable._util.public import publish
from vocable.speech.alignment.aligner import align
from vocable.speech.alignment.readings import number_readings
from vocable.speech.ctc import CtcPath, collapse_ctc
from vocable.speech.hotwords.graph import HotwordGraph
from vocable.speech.hotwords.phrases import Coverage, Hotword, Hotwords, Rejected, encode_hotwords
from vocable.speech.lang.lang_dir import Lang, write_lang
from vocable.speech.recordings.cutting import Utterance, cut
from vocable.speech.search import CtcDecoder, CtcStream
from vocable.speech.targets import add_blank, add_sos_eos, add_whisper_tokens, whisper_special_tokens
from vocable.speech.transcript.live import LiveTranscript
from vocable.speech.transcript.result import Transcript
from vocable.speech.words import Segment, Word

__all__ = [
    "Coverage",
    "CtcDecoder",
    "CtcPath",
    "CtcStream",
    "Hotword",
    "HotwordGraph",
    "Hotwords",
    "Lang",
    "LiveTranscript",
    "Rejected",
    "Segment",
    "Transcript",
    "Utterance",
    "Word",
    "add_blank",
    "add_sos_eos",
    "add_whisper_tokens",
    "align",
    "collapse_ctc",
    "cut",
    "encode_hotwords",
    "number_readings",
    "whisper_special_tokens",
    "write_lang",
]
publish(__name__, Coverage, Hotword, HotwordGraph, Hotwords, Rejected)
publish(__name__, CtcDecoder, CtcStream, CtcPath, Lang, LiveTranscript, Segment, Transcript, Utterance, Word)
