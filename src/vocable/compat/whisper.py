"""openai-whisper's `whisper.tokenizer`.

The reference is openai-whisper 20250625. It differs from the original in these ways.

- `all_language_tokens`, `all_language_codes` are in the order of their ids. Whisper's order changes from run to
  run.
- `task`: one that is not `transcribe` or `translate` is an error. Whisper translates.
- `split_to_word_tokens` gives a result for broken bytes on which Whisper raises `IndexError`.
- `get_tokenizer` gives a new object each time, over a shared vocabulary. It is not a dataclass.
- `encoding` has the members of tiktoken's class, but is no instance of it.
"""

import os
import string
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any

from vocable import tokenizer
from vocable._io.files import StrPath
from vocable.compat.tiktoken_encoding import Encoding, MissingToken
from vocable.errors import UsageError, shown
from vocable.formats.tables.whisper_tokens import LANGUAGES
from vocable.formats.toolkits import whisper

__all__ = ["LANGUAGES", "TO_LANGUAGE_CODE", "Tokenizer", "get_encoding", "get_tokenizer"]

_OTHER_NAMES = {
    "ca": "valencian", "es": "castilian", "ht": "haitian", "lb": "letzeburgesch", "my": "burmese", "nl": "flemish",
    "pa": "panjabi", "ps": "pushto", "ro": "moldavian moldovan", "si": "sinhalese", "zh": "mandarin",
}  # fmt: skip
TO_LANGUAGE_CODE = {name: code for code, name in LANGUAGES.items()}
TO_LANGUAGE_CODE |= {name: code for code, names in _OTHER_NAMES.items() for name in names.split()}
_UNSPACED_LANGUAGES = ("ja", "lo", "my", "th", "yue", "zh")
# What marks a speaker or a sound in subtitles. Whisper suppresses those that are one token.
_MARKUP = (
    *'"#()*+/:;<=>@[\\]^_`{|}~「」『』',
    *(mark * 2 for mark in "<>-()[]{}♪"),
    *(mark * 3 for mark in "<>-()♪"),
    *("-(", "-[", "('", '("'),
)
_MUSIC = "♩♪♫♬♭♮♯"  # for these it suppresses the first token, however many they take


class Tokenizer:
    """Whisper's tokenizer for one language and task. Get one from `get_tokenizer`.

    Each special id is looked up in the vocabulary. `unwrapped` is the vocable Tokenizer that does the work.

    Args:
        encoding: The vocabulary, from `get_encoding`.
        num_languages: The number of language tokens: 99, or 100 for large-v3 and turbo.
        language: The language code for `sot_sequence`.
        task: "transcribe" or "translate", for `sot_sequence`.

    Raises:
        UsageError: The language or the task is unknown.

    Examples:
        >>> tokenizer = Tokenizer(get_encoding(), 99, "en")  # doctest: +SKIP
        >>> tokenizer.decode(tokenizer.sot_sequence)  # doctest: +SKIP
        '<|startoftranscript|><|en|>'
    """

    def __init__(
        self, encoding: Encoding, num_languages: int, language: str | None = None, task: str | None = None
    ) -> None:
        if task not in (None, "transcribe", "translate"):
            raise UsageError(f"task must be 'transcribe' or 'translate', not {shown(task)}")
        self.encoding, self.num_languages, self.language, self.task = encoding, num_languages, language, task
        self.unwrapped = encoding.unwrapped
        self.special_tokens = special = dict(self.unwrapped.special_ids)
        self.eot, self.sot = special["<|endoftext|>"], special["<|startoftranscript|>"]
        self.transcribe, self.translate = special["<|transcribe|>"], special["<|translate|>"]
        self.sot_lm, self.sot_prev = special["<|startoflm|>"], special["<|startofprev|>"]
        self.no_speech, self.no_timestamps = special["<|nospeech|>"], special["<|notimestamps|>"]
        self.timestamp_begin = special["<|0.00|>"]
        self.all_language_codes = tuple(code for code in LANGUAGES if f"<|{code}|>" in special)[:num_languages]
        self.all_language_tokens = tuple(map(self.to_language_token, self.all_language_codes))
        if language is not None and language not in self.all_language_codes:
            raise UsageError(f"{shown(language)} is not among the first {num_languages} of Whisper's languages")
        self.sot_sequence = (self.sot, *(special[f"<|{name}|>"] for name in (language, task) if name is not None))
        self.sot_sequence_including_notimestamps = (*self.sot_sequence, self.no_timestamps)

    @property
    def language_token(self) -> int:
        """The id of this tokenizer's language. Raises UsageError if it has none."""
        if self.language is None:
            raise UsageError("this tokenizer has no language, so it has no language token")
        return self.to_language_token(self.language)

    def to_language_token(self, language: str) -> int:
        """Return the id for a language code. Raises KeyError if there is none."""
        if f"<|{language}|>" not in self.special_tokens:
            raise MissingToken(f"this tokenizer has no token for the language {shown(language)}")
        return self.special_tokens[f"<|{language}|>"]

    def encode(self, text: str, **kwargs: Any) -> list[int]:
        """Return the ids of `text`. The options are tiktoken's: `allowed_special` and `disallowed_special`."""
        if kwargs or not isinstance(text, str) or "<|" in text:
            return self.encoding.encode(text, **kwargs)
        return self.unwrapped.encode(text)

    def decode(self, token_ids: Iterable[int], **kwargs: Any) -> str:
        """Return the text of `token_ids` without the timestamps. The one option is `errors`."""
        return self.encoding.decode([token for token in token_ids if token < self.timestamp_begin], **kwargs)

    def decode_with_timestamps(self, token_ids: Iterable[int], **kwargs: Any) -> str:
        """Return the text of `token_ids`, with each timestamp like `<|1.08|>`."""
        return self.encoding.decode(token_ids, **kwargs)

    @cached_property
    def non_speech_tokens(self) -> tuple[int, ...]:
        """The ids to suppress, so that a model writes no speaker tags, sound effects or music notes."""
        encode = self.unwrapped.encode
        markup = [encode(space + mark) for mark in _MARKUP for space in ("", " ")]
        always = [" -", " '", *(space + note for note in _MUSIC for space in ("", " "))]
        return tuple(sorted({ids[0] for ids in markup if len(ids) == 1} | {encode(text)[0] for text in always}))

    def split_to_word_tokens(self, tokens: Sequence[int]) -> tuple[list[str], list[list[int]]]:
        """Return (words, the ids of each): cut at spaces, or at whole characters in a language without spaces."""
        if self.language in _UNSPACED_LANGUAGES:
            return self.split_tokens_on_unicode(tokens)
        return self.split_tokens_on_spaces(tokens)

    def split_tokens_on_unicode(self, tokens: Sequence[int]) -> tuple[list[str], list[list[int]]]:
        """Return (texts, the ids of each), cut after every token that does not end inside a character."""
        whole = self.decode_with_timestamps(tokens)
        texts, groups, first, at = [], [], 0, 0
        for stop in range(1, len(tokens) + 1):
            text = self.decode_with_timestamps(tokens[first:stop])
            # Like Whisper, look only at the first U+FFFD: it is final if the whole text has one there too.
            broken = text.find("\ufffd")
            if broken < 0 or whole[at + broken : at + broken + 1] in ("\ufffd", ""):
                texts.append(text)
                groups.append(list(tokens[first:stop]))
                first, at = stop, at + len(text)
        return texts, groups

    def split_tokens_on_spaces(self, tokens: Sequence[int]) -> tuple[list[str], list[list[int]]]:
        """Return (words, the ids of each). A space, a punctuation mark or a special token starts a word."""
        words: list[str] = []
        groups: list[list[int]] = []
        for text, ids in zip(*self.split_tokens_on_unicode(tokens), strict=True):
            if words and ids[0] < self.eot and not text.startswith(" ") and text.strip() not in string.punctuation:
                words[-1] += text
                groups[-1] += ids
            else:
                words.append(text)
                groups.append(ids)
        return words, groups


def get_encoding(name: str = "gpt2", num_languages: int = 99, *, vocab: StrPath | None = None) -> Encoding:
    """Return one of Whisper's two vocabularies, with its special tokens.

    Args:
        name: "gpt2" for the English vocabulary, or "multilingual".
        num_languages: The number of language tokens: 99, or 100 for large-v3 and turbo.
        vocab: The path of a rank file. By default the vocabulary comes from an installed `whisper` package, or else
            from the Hub.

    Raises:
        UsageError: The name is unknown.
        FileError: No vocabulary is found.

    Examples:
        >>> get_encoding().encode("a")  # doctest: +SKIP
        [64]
    """
    if name not in ("gpt2", "multilingual"):
        raise UsageError(f"name must be 'gpt2' or 'multilingual', not {shown(name)}")
    return _load_encoding(name, num_languages, None if vocab is None else os.path.abspath(vocab))


@lru_cache(maxsize=8)
def _load_encoding(name: str, num_languages: int, vocab: str | None) -> Encoding:
    spec = whisper.read(name == "multilingual", num_languages=num_languages, vocab=vocab)
    return Encoding(f"{name}.tiktoken", tokenizer.Tokenizer(spec))


def get_tokenizer(
    multilingual: bool,
    *,
    num_languages: int = 99,
    language: str | None = None,
    task: str | None = None,
    vocab: StrPath | None = None,
) -> Tokenizer:
    """Return Whisper's tokenizer for a language and a task.

    Args:
        multilingual: Whether to use the multilingual vocabulary instead of the English one.
        num_languages: The number of language tokens: 99, or 100 for large-v3 and turbo.
        language: A language code or an English name. The default is English. It needs `multilingual`.
        task: "transcribe", the default, or "translate". It needs `multilingual`.
        vocab: The path of a rank file. By default the vocabulary comes from an installed `whisper` package, or else
            from the Hub.

    Raises:
        UsageError: The language or the task is unknown.
        FileError: No vocabulary is found.

    Examples:
        >>> get_tokenizer(True, language="Chinese").language  # doctest: +SKIP
        'zh'
    """
    code = "en" if language is None else str(language).lower()
    code = code if code in LANGUAGES else TO_LANGUAGE_CODE.get(code, "")
    if not code:
        raise UsageError(f"{shown(language)} is not one of Whisper's languages, like 'en' or 'Chinese'")
    encoding = get_encoding("multilingual" if multilingual else "gpt2", num_languages, vocab=vocab)
    return Tokenizer(encoding, num_languages, *((code, task or "transcribe") if multilingual else (None, None)))
