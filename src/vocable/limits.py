"""Limits far above real use, so that a hostile or damaged file fails quickly. See docs/reference/limits.md."""

from vocable.errors import LimitError

__all__ = [
    "AUDIO_SECONDS",
    "COUNTED_CHARACTERS",
    "ENTRIES",
    "HUB_FILE_SECONDS",
    "HUB_SECONDS",
    "ID_LIMIT",
    "LANGUAGES",
    "LINE_BYTES",
    "MERGES",
    "MODEL_BYTES",
    "NESTING",
    "PHRASE_CHARS",
    "PRONUNCIATIONS",
    "REGEX_CHARS",
    "REGEX_REPEATS",
    "REGEX_SECONDS",
    "SPOOL_BYTES",
    "STEPS",
    "TEMPLATE_IDS",
    "TOKEN_BYTES",
    "WORD_ID",
    "YAML_ALIASES",
    "YAML_BYTES",
    "check",
]

MODEL_BYTES = 256 << 20
ID_LIMIT = (1 << 21) - 1  # ids are below this; the core packs two of them and a rank into 64 bits
MERGES = (1 << 22) - 2
TOKEN_BYTES = 8000
STEPS = 64
TEMPLATE_IDS = 1000
ENTRIES = 100_000  # keys in a GGUF file, and files in a NeMo archive
NESTING = 64
YAML_BYTES = 4 << 20
YAML_ALIASES = 1000
LANGUAGES = 10_000  # in one corpus
LINE_BYTES = 256 << 20
SPOOL_BYTES = 16 << 30  # of parquet that is piped or compressed, and so must first be copied to a temporary file
HUB_SECONDS = 10.0  # for each answer about a model's files, unless HF_HUB_ETAG_TIMEOUT is set
HUB_FILE_SECONDS = 300.0  # of silence while the start of a weights file is read; a download has no total limit
COUNTED_CHARACTERS = 1 << 50  # in a list of words with counts, so that sums of counts fit 64 bits
AUDIO_SECONDS = 1e10  # room for times that count from 1970
PHRASE_CHARS = 10_000  # of a hotword
PRONUNCIATIONS = 1024  # of one hotword
WORD_ID = (1 << 31) - 16  # an FST's labels are int32, and a few symbols follow the words
REGEX_CHARS = 10_000
REGEX_REPEATS = 1_000_000
REGEX_SECONDS = 5.0  # for one span, and as much again for each megabyte of it


def check(amount: float, limit: float, *, what: str, where: str) -> None:
    """Raise LimitError, starting with `where`, if `amount` is over `limit`.

    >>> check(9, 8, what="the number of legs", where="spider.txt")
    Traceback (most recent call last):
    vocable.errors.LimitError: spider.txt: the number of legs is 9, over the limit of 8
    """
    if amount > limit:
        raise LimitError(f"{where}: {what} is {amount:,}, over the limit of {limit:,}")
