"""`train`: the one entry to every kind of vocabulary."""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

from vocable import limits
from vocable._util.arguments import check_integer, check_tokens
from vocable.corpus import Block, Corpus, Languages, map_blocks
from vocable.counting.balance import CHARACTERS_PER_TOKEN, Balance
from vocable.counting.job import Job, Progress, TrainingCorpus
from vocable.editing.growth import prepend_added_tokens
from vocable.errors import UsageError
from vocable.spec import Protect, ProtectedToken, Spec
from vocable.tokenizer import Tokenizer
from vocable.training.kinds import byte_kinds, char_kind, piece_kinds
from vocable.training.options import Options
from vocable.vocabulary import Kind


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
    keep_korean_spaces: bool | None = None,
    pattern: str | None = None,
    temperature: float = 1.0,
    weights: Mapping[str, float] | None = None,
    language_tags: bool | Iterable[str] = False,
    word_counts: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    client: object = None,
    progress: Progress | None = None,
) -> Tokenizer:
    """Return a tokenizer learned from `corpus`: a path, several, an iterable of texts, or {text: count}.

    `kind` is "char", "unigram", "bpe", "bbpe", "bytelevel" or "dlib", or SentencePiece's "sp-char" or "sp-word".
    `vocab_size` counts every token; without `exact_size` it is only the most. docs/guides/training.md has each option.

    `special_tokens` is a list, or {token: id} where a negative id counts from the end and None is the next free
    one. `user_defined_symbols` are matched in text; one that is also in `special_tokens` has its id from there.
    In a corpus with languages, each one's share is its size to the power `temperature`, or else its entry in
    `weights`. `language_tags` adds special tokens like `<|en|>`: for the corpus's languages, or for those listed.
    `memory` is in bytes, or like "500M". `client` is a Dask client or a scheduler's address, for the counting.
    `progress` is called with the share of the learning that is done.

    The same texts and options give the same tokenizer, in any order and on any number of threads or workers.
    Warns of what it left out to fit `memory`. Raises SizeError for a size that the corpus cannot give,
    FormatError for an empty or bad corpus, and UsageError for an option that `kind` does not have.

    >>> tok = train({"low lower": 5, "newest widest": 3}, kind="bpe", vocab_size=20)
    >>> tok.text2tokens("lowest")
    ['▁low', 'est']
    """
    return _learn(*_check_arguments(dict(locals())))


def train_sizes(corpus: TrainingCorpus, sizes: Iterable[int], **options: Any) -> dict[int, Tokenizer]:
    """Return {size: what `train` gives with these `options`}, the smallest first. The corpus is counted once."""
    ordered = sorted({check_integer("each of sizes", size, 1, limits.ID_LIMIT) for size in sizes})
    if not ordered:
        raise UsageError("there are no sizes to train")
    given = inspect.signature(train).bind(corpus, vocab_size=ordered[0], **options)
    given.apply_defaults()
    job, checked = _check_arguments(given.arguments)
    job = job._replace(kept=[])
    return {size: _learn(job, checked._replace(vocab_size=size)) for size in ordered}


def _check_arguments(given: dict[str, Any]) -> tuple[Job, Options]:
    values = {name: given[name] for name in Options._fields}
    options = Options.parse(values | {"language_tags": () if values["language_tags"] is False else ("any",)})
    balance = Balance.parse(given["temperature"], given["weights"])
    means = {name: given[name] for name in ("word_counts", "threads", "memory", "client", "progress")}
    job = Job.of(given["corpus"], **means)
    job = job._replace(balance=balance, by_language=not balance.is_plain or options.character_coverage < 1)
    return job, options._replace(language_tags=_make_language_tags(job, given["language_tags"]))


def _learn(job: Job, options: Options) -> Tokenizer:
    job = job._replace(balance=job.balance._replace(least=CHARACTERS_PER_TOKEN * (options.vocab_size or 0)))
    module = {"char": char_kind, "bytelevel": byte_kinds, "dlib": byte_kinds}.get(options.kind, piece_kinds)
    return Tokenizer(_add_language_tags(module.learn(job, options), options.language_tags))


def _make_language_tags(job: Job, languages: bool | Iterable[str]) -> tuple[str, ...]:
    """Return the tag of each of `languages`, or for True of each in the corpus, sorted. Raises UsageError."""
    if languages is True:
        languages = sorted(_find_languages(job))
        if not languages:
            raise UsageError("the corpus names no languages to make tags for")
    return tuple(f"<|{name}|>" for name in check_tokens("language_tags", languages or ()))


def _find_languages(job: Job) -> set[str]:
    if isinstance(job.corpus, Languages):
        return set(job.corpus.sources)
    if not isinstance(job.corpus, Corpus):
        return set()
    if not job.corpus.rereadable:
        raise UsageError("finding the languages to tag takes a pass of its own, so the corpus must be files")
    return set().union(*map_blocks(_list_block_languages, job.corpus, jobs=job.threads, client=job.client))


def _list_block_languages(block: Block) -> set[str]:
    return set(filter(None, block.languages or ()))


def _add_language_tags(spec: Spec, tags: tuple[str, ...]) -> Spec:
    """Return `spec`, whose vocabulary has `tags`, with each a special token that `allow_special` finds."""
    if not tags:
        return spec
    ids = {text: token_id for token_id, text in enumerate(spec.vocabulary.tokens)}
    matched = {token.text for step in spec.steps if isinstance(step, Protect) for token in step.tokens}
    tokens = [ProtectedToken(tag, ids[tag.encode()], special=True) for tag in tags if tag not in matched]
    special = tuple(sorted({*spec.special, *(token.id for token in tokens)}))
    kinds = bytearray(spec.vocabulary.kinds)
    for token in tokens:  # as control pieces, they can be exported to tools that never find them in text
        kinds[token.id] = Kind.CONTROL
    vocabulary = replace(spec.vocabulary, kinds=bytes(kinds))
    return replace(spec, vocabulary=vocabulary, steps=prepend_added_tokens(spec.steps, tokens), special=special)
