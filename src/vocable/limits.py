r"""Limits far above real use, so that a hostile or damaged file fails quickly. See docs/reference/limits.md.

The original libraries do not agree on a Unicode version, so vocable follows each one's own. `make unicode` checks
every scalar value, alone and between letters.

- `\p{L}`, `\p{N}`, `\w` and the other classes of the split patterns; Paraformer's letters. Version: 16. As in:
  tiktoken 0.14, tokenizers 1.0.
- NFC, NFD, NFKC, NFKD; graphemes. Version: 17. As in: tokenizers.
- Lower case; the `Digits` pre-tokenizer. Version: 18. As in: tokenizers.
- `StripAccents`. Version: 9. As in: tokenizers.
- BERT's control characters and accents. Version: 8. As in: tokenizers.
- Upper case, for WeNet and icefall. Version: 14 to 15.1, which agree. As in: Python 3.11 to 3.13.
- SentencePiece's normalization. Version: the model's own character map. As in: sentencepiece.

WeNet and icefall call `str.upper`, so their own ids depend on the Python that runs them: 3.10 lacks 40 of these
capitals, and 3.14 has 27 more. A regex that the core cannot run uses the installed `regex` package's version, so it
may class a character newer than Unicode 16 otherwise than the reference does.
"""

from vocable.errors import LimitError

__all__ = [
    "AUDIO_SECONDS",
    "COUNTED_CHARACTERS",
    "DELAY_STEPS",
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
    "TOKEN_UNITS",
    "TRAINING_UNITS",
    "UNITS",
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
UNITS = 1 << 20  # distinct speech units; the core takes each as a character above U+FFFF
TOKEN_UNITS = TOKEN_BYTES // 4
TRAINING_UNITS = 2_000_000_000  # with one more for each sequence; the trainer's positions have 31 bits
DELAY_STEPS = 10_000  # of one codebook
REGEX_CHARS = 10_000
REGEX_REPEATS = 1_000_000
REGEX_SECONDS = 5.0  # for one span, and as much again for each megabyte of it


def check(amount: float, limit: float, *, what: str, where: str) -> None:
    """Raise LimitError, starting with `where`, if `amount` is over `limit`.

    Args:
        amount: The measured value.
        limit: The highest value allowed.
        what: The name of the value, for the message.
        where: The file or other source, for the message.

    Raises:
        LimitError: `amount` is over `limit`.

    Examples:
        >>> check(9, 8, what="the number of legs", where="spider.txt")
        Traceback (most recent call last):
        vocable.errors.LimitError: spider.txt: the number of legs is 9, over the limit of 8
    """
    if amount > limit:
        raise LimitError(f"{where}: {what} is {amount:,}, over the limit of {limit:,}")
