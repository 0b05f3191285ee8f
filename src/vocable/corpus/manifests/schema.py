"""How a file holds its utterances, and the names that manifests give their fields."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from vocable._util.options import option
from vocable.corpus.block import replace_surrogates
from vocable.errors import FormatError, shown

FORMATS = ("plain", "kaldi", "jsonl", "tsv", "csv", "parquet", "arrow", "document")
SAMPLE_LINES = 200  # the lines, blank ones aside, that a schema is detected from

# In order of preference, as `fold_name` spells them.
TEXT_NAMES = ("txt", "text", "sentence", "transcript", "transcription", "normalized_text", "wrd", "words", "raw_text")
ID_NAMES = ("key", "id", "utt_id", "uttid", "utt", "utterance_id", "audio_id", "segment_id")
KEY_NAMES = (
    *ID_NAMES,
    *("path", "audio_filepath", "audio_filename", "file_name", "filename", "wav_filename", "file", "wav", "audio"),
)
LANGUAGE_NAMES = ("lang", "language", "locale")
SECONDS_IN = {"duration": 1.0, "duration_s": 1.0, "dur": 1.0, "duration_ms": 0.001, "duration[ms]": 0.001}


@dataclass(frozen=True)
class Schema:
    """All that is needed to parse any part of one file."""

    format: str  # one of FORMATS, "list" for a file list, "chat" for JSON lines of messages, or "json" for one object
    label: str  # for people
    field: str = ""  # with the text, as the file spells it
    is_guess: bool = False  # it was detected and not named: a first word must look like a key, a field may vary
    header_line: int = 0  # records start after it
    separator: str = ""  # for a file list, the regex of a line
    columns: tuple[str, ...] = ()
    is_spaced: bool = False  # a space follows each separator
    may_quote: bool = False  # TSV whose writer may have quoted the cells that hold a quote


PLAIN = Schema("plain", "plain text")
AUDIO_SUFFIX = r"\.(?i:wav|flac|mp3|ogg|opus|m4a|mp4|aac|wma|webm|amr|aiff?|sph|pcm|raw)"


def fold_name(name: str) -> str:
    """Return a field's name without the differences that people do not mean.

    >>> fold_name(" Utt-ID ")
    'utt_id'
    """
    return name.strip().lower().replace(" ", "_").replace("-", "_")


def find_name(names: Iterable[str], wanted: Iterable[str]) -> str | None:
    """Return the one of `names` that matches the earliest of `wanted`: exactly if it can, else once folded."""
    names = list(names)
    by_fold = {fold_name(name): name for name in reversed(names)}
    found = (want if want in names else by_fold[fold_name(want)] for want in wanted if fold_name(want) in by_fold)
    return next(found, None)


def text_field(names: Sequence[str], field: str | None, *, where: str) -> str:
    """Return the one of `names` that is `field`, or else has a usual name for text. Raises FormatError if none."""
    if (found := find_name(names, TEXT_NAMES if field is None else [field])) is not None:
        return found
    listed = ", ".join(shown(name, 30) for name in names[:20]) or "no fields"
    wanted = "field with a usual name for text" if field is None else f"field {shown(field)}"
    raise FormatError(
        f"{where}: there is no {wanted}; found {listed}. Name the one with the text, with {option('field')}."
    )


def advise_column(example: int) -> str:
    """Return the sentence that tells the user how to choose a column of a file with no header."""
    return f"Give the number of the column with the text, as in {option(field=example)}."


def key_and_duration(columns: Sequence[str], text: str) -> tuple[str | None, str | None, float]:
    """Return the columns other than `text` that hold the key and the duration, and the duration's unit."""
    others = [column for column in columns if column != text]
    duration = find_name(others, SECONDS_IN)
    return find_name(others, KEY_NAMES), duration, SECONDS_IN[fold_name(duration)] if duration else 1.0


def language_column(columns: Sequence[str], text: str) -> str | None:
    """Return the column other than `text` that holds the language."""
    return find_name((column for column in columns if column != text), LANGUAGE_NAMES)


def language_name(value: object) -> str | None:
    """Return a manifest's language, or None if it is blank or neither a string nor a number.

    >>> language_name(" zh-CN "), language_name(7), language_name("")
    ('zh-CN', '7', None)
    """
    return replace_surrogates(str(value).strip()) or None if type(value) in (str, int) else None


def parse_seconds(value: object, unit: float = 1.0) -> float | None:
    """Return a manifest's duration in seconds, or None if it is no positive number.

    >>> parse_seconds("2,5"), parse_seconds(1500, 0.001), parse_seconds("n/a")
    (2.5, 1.5, None)
    """
    if value is None or isinstance(value, bool):
        return None
    if isinstance(value, str):
        value = "".join(unicodedata.normalize("NFKC", value).split())
        # A comma is the decimal point if it comes last, except that milliseconds have none.
        is_point = unit == 1 and value.rfind(",") > value.rfind(".")
        value = value.replace(".", "").replace(",", ".") if is_point else value.replace(",", "")
    try:
        number = float(value) * unit  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return None
    return number if 0 < number < math.inf else None
