"""`train`: the one entry to every kind of vocabulary."""

from collections.abc import Iterable, Mapping
from typing import Literal

from vocable.tokenizer import Tokenizer
from vocable.training import byte_kinds, char_kind, piece_kinds
from vocable.training.counting import Job, Progress, TrainingCorpus
from vocable.training.options import Options


def train(
    corpus: TrainingCorpus,
    *,
    kind: str,
    vocab_size: int | None = None,
    exact_size: bool = True,
    preset: str | None = None,
    special_tokens: Iterable[str] | Mapping[str, int | None] | None = None,
    user_defined_symbols: Iterable[str] | None = None,
    unk_token: str | None = "<unk>",
    roles: Mapping[str, str] | None = None,
    character_coverage: float = 1.0,
    min_count: int = 1,
    required_characters: str = "",
    byte_fallback: bool = False,
    normalization: str | Mapping[str, str] | None = None,
    case: Literal["upper", "lower", "keep"] | None = None,
    add_dummy_prefix: bool = True,
    remove_extra_whitespaces: bool = True,
    whitespace_as_suffix: bool = False,
    max_piece_length: int | None = None,
    split_digits: bool = False,
    split_by_script: bool = True,
    split_by_number: bool = True,
    split_by_whitespace: bool = True,
    whitespace_pieces: bool = False,
    keep_korean_spaces: bool = False,
    pattern: str | None = None,
    word_counts: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    client: object = None,
    progress: Progress | None = None,
) -> Tokenizer:
    """Return a tokenizer learned from `corpus`: a path, several, an iterable of texts, or {text: count}.

    `kind` is "char", "unigram", "bpe", "bbpe", "bytelevel" or "dlib", or SentencePiece's "sp-char" or "sp-word".
    `vocab_size` counts every token; without `exact_size` it is only the most. docs/training.md has each option.

    `special_tokens` is a list, or {token: id} where a negative id counts from the end and None is the next free
    one. `user_defined_symbols` are matched in text; one that is also in `special_tokens` has its id from there.
    `memory` is in bytes, or like "500M". `client` is a Dask client or a scheduler's address, for the counting.
    `progress` is called with the share of the learning that is done.

    The same texts and options give the same tokenizer, in any order and on any number of threads or workers.
    Warns of what it left out to fit `memory`. Raises SizeError for a size that the corpus cannot give,
    FormatError for an empty or bad corpus, and UsageError for an option that `kind` does not have.

    >>> tok = train({"low lower": 5, "newest widest": 3}, kind="bpe", vocab_size=20)
    >>> tok.text2tokens("lowest")
    ['▁low', 'est']
    """
    given = dict(locals())
    options = Options.checked({name: given[name] for name in Options.names()})
    job = Job.of(corpus, word_counts=word_counts, threads=threads, memory=memory, client=client, progress=progress)
    module = char_kind if kind == "char" else byte_kinds if kind in ("bytelevel", "dlib") else piece_kinds
    return Tokenizer(module.learn(job, options))
