"""The native core. It is internal: only vocable's own modules call it."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Ranges: TypeAlias = Sequence[tuple[int, int]]
_Loss: TypeAlias = tuple[dict[str, int], dict[str, int], list[int]]

class Vocabulary:
    def __init__(self, blob: bytes, offsets: bytes, kinds: bytes, scores: bytes, on_bytes: bool, /) -> None: ...
    def swapped(self) -> Vocabulary: ...
    def has(self, token: str, /) -> bool: ...

class Matcher:
    @staticmethod
    def literal(text: str, /) -> Matcher: ...
    @staticmethod
    def scanner(name: str, /) -> Matcher: ...
    @staticmethod
    def python(matches: Callable[[str], Sequence[tuple[int, int]]], /) -> Matcher: ...

class Pipeline:
    def protect(
        self, tokens: Sequence[tuple[str, int, bool, bool, bool, bool]], whole: bool, vocabulary: Vocabulary | None, /
    ) -> None: ...
    def protect_characters(self, ranges: _Ranges, vocabulary: Vocabulary | None, /) -> None: ...
    def char_rules(self, rules: Sequence[tuple[int, _Ranges]], squeeze: bool, /) -> None: ...
    def unicode_form(self, compose: bool, compatible: bool, /) -> None: ...
    def strip(self, left: bool, right: bool, python_spaces: bool, /) -> None: ...
    def drop_blank(self) -> None: ...
    def prepend(self, text: str, /) -> None: ...
    def replace(self, matcher: Matcher, text: str, /) -> None: ...
    def mark_spaces(self, marker: str, written: str, prepend: int, /) -> None: ...
    def grapheme_map(self, charsmap: bytes, /) -> None: ...
    def piece_normalize(
        self,
        charsmap: bytes,
        keep: Sequence[str],
        prefix: bool,
        squeeze: bool,
        escape: bool,
        as_suffix: bool,
        swapped: bool,
        /,
    ) -> None: ...
    def split(self, matcher: Matcher, behavior: int, invert: bool, /) -> None: ...
    def spans(self, text: str, allow_special: bool, /) -> list[str]: ...

class Model:
    @staticmethod
    def bpe(
        pieces: Vocabulary,
        rank: int,
        merges: bytes,
        whole_spans: bool,
        prefix: str,
        suffix: str,
        unknown: int,
        fuse: bool,
        byte_fallback: bool,
        /,
    ) -> Model: ...
    @staticmethod
    def sentencepiece_unigram(pieces: Vocabulary, rescored: Sequence[tuple[int, float]], /) -> Model: ...
    @staticmethod
    def tokenizers_unigram(pieces: Vocabulary, unknown: int, /) -> Model: ...
    @staticmethod
    def wordpiece(pieces: Vocabulary, prefix: str, max_characters: int, /) -> Model: ...
    @staticmethod
    def words(
        pieces: Vocabulary,
        words: bytes,
        word_offsets: bytes,
        spellings: bytes,
        spelling_offsets: bytes,
        starts_word: str,
        /,
    ) -> Model: ...

class Rows:
    def __len__(self) -> int: ...
    def row(self, row: int, /) -> list[int]: ...
    def ids(self) -> NDArray[np.int32]: ...
    def offsets(self) -> NDArray[np.int64]: ...
    def to_lines(self) -> bytes: ...
    def to_bytes(self) -> tuple[bytes, bytes]: ...
    @staticmethod
    def from_bytes(ids: bytes, offsets: bytes, /) -> Rows: ...

class Encoder:
    pickles_as: tuple[object, ...]
    def __init__(
        self,
        pipeline: Pipeline,
        model: Model,
        vocabulary: Vocabulary,
        unknown: int,
        fuse: bool,
        byte_fallback: bool,
        swapped: bool,
        by_spelling: bool,
        presplit: bool,
        word_gaps: bool,
        by_character_but: Sequence[int] | None,
        spaced: Sequence[tuple[int, int]],
        needs_gil: bool,
        before: Sequence[int],
        after: Sequence[int],
        spell: Callable[[bytes], str] | None,
        refusal: str,
    ) -> None: ...
    def encode(self, text: str, *, allow_special: bool = False, add_special: bool = False) -> list[int]: ...
    def tokenize(self, text: str) -> tuple[list[str], list[int]]: ...
    def sample(self, text: str, seed: int, strength: float, /) -> tuple[list[str], list[int]]: ...
    def trace(self, text: str, allow_special: bool, add_special: bool, /) -> list[tuple[int, int, int, str | None]]: ...
    def encode_batch(
        self, texts: list[str], threads: int, allow_special: bool, add_special: bool, loss: bool, /
    ) -> tuple[Rows, _Loss | None]: ...
    def encode_lines(
        self, data: bytes, threads: int, allow_special: bool, add_special: bool, loss: bool, /
    ) -> tuple[Rows, _Loss | None]: ...

class Decoder:
    def __init__(
        self,
        vocabulary: Vocabulary,
        special: Sequence[int],
        replace: Sequence[tuple[str, str]],
        separator: str,
        continuation: str | None,
        word_end: str,
        lead: int,
        repair: int,
        byte_tokens: bool,
        unknown_text: str | None,
        respell: dict[int, str],
        collapse_repeats: bool,
    ) -> None: ...
    def checked(self, ids: object, /) -> list[int]: ...

class Joiner:
    def __init__(self, decoder: Decoder, skip_special: bool, repair: bool, /) -> None: ...
    def copy(self) -> Joiner: ...
    def push(self, ids: object, /) -> bytes: ...
    def push_spelled(self, token: bytes, /) -> bytes: ...
    def finish(self) -> bytes: ...

def scan_pieces(file: bytes, /) -> tuple[bytes, bytes, bytes, bytes, int] | None: ...
def count_line_ends(data: bytes, /) -> int: ...
def valid_prefix(data: bytes, /) -> int: ...
def count_text(text: bytes, scripts: bytes, /) -> tuple[list[tuple[int, int]], int, list[int]]: ...
def count_tokens(
    ids: NDArray[np.int32], rows: NDArray[np.int64], tokens: bytes, starts: NDArray[np.int64], scripts: bytes, /
) -> list[int]: ...
def decode_rows(
    decoder: Decoder, ids: NDArray[np.int32], rows: NDArray[np.int64], strip: bool, scripts: bytes, /
) -> tuple[bytes, bytes]: ...
def compare_texts(
    texts: bytes,
    starts: NDArray[np.int64],
    decoded: bytes,
    decoded_starts: NDArray[np.int64],
    rewrites: Sequence[tuple[int, str, int]],
    scripts: bytes,
    /,
) -> bytes: ...

class DecodeCall:
    def __init__(
        self,
        decoder: Decoder,
        errors: str | None,
        strip: bool,
        general: Callable[..., str],
        pickles_as: tuple[object, ...],
        /,
    ) -> None: ...
    def decode(self, ids: object, **options: object) -> str: ...

class Counter:
    def __init__(
        self,
        pipeline: Pipeline,
        budget: int,
        longest: int,
        threads: int,
        *,
        characters: bool,
        whitespace: bool,
        scripts: bool,
        numbers: bool,
        digits: bool,
        suffix: bool,
        space_runs: bool,
        byte_letters: bool,
        symbols: Sequence[str],
    ) -> None: ...
    def __len__(self) -> int: ...
    def add_lines(self, data: bytes, /) -> None: ...
    def add_texts(self, texts: list[str], weights: Sequence[int], /) -> None: ...
    def merge(self, blob: bytes, offsets: bytes, counts: bytes, /) -> None: ...
    def columns(self, scaled: bool) -> tuple[bytes, bytes, bytes]: ...
    def overflowed(self) -> bool: ...
    def start_second_pass(self) -> None: ...
    def finish(self) -> None: ...
    def characters(self) -> dict[int, int]: ...
    def take_words(self, alphabet: Sequence[bytes], on_bytes: bool, /) -> TrainingWords: ...

class TrainingWords:
    @staticmethod
    def of_ids(ids: bytes, ends: bytes, counts: bytes, tokens: Sequence[bytes], /) -> TrainingWords: ...
    def train_bpe(
        self,
        lengths: Sequence[int],
        tracked: int,
        pieces: int,
        longest: int,
        reserved: Sequence[bytes],
        threads: int,
        progress: Callable[[float], None],
        /,
    ) -> bytes: ...
    def train_unigram(
        self,
        fixed: Sequence[tuple[bytes, float]],
        seeds: int,
        pieces: int,
        longest: int,
        reserved: Sequence[bytes],
        threads: int,
        progress: Callable[[float], None],
        /,
    ) -> list[tuple[bytes, float]]: ...
    def expected_counts(self, pieces: Sequence[tuple[bytes, float]], threads: int, /) -> list[float]: ...
