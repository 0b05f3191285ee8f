"""`train`: the one entry to every kind of vocabulary."""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any, Literal

from vocable import limits
from vocable._util.arguments import check_integer, check_tokens
from vocable.corpus import Block, Corpus, CorpusLike, Languages, map_blocks
from vocable.counting.balance import CHARACTERS_PER_TOKEN, Balance
from vocable.counting.job import Job, Progress, TrainingCorpus
from vocable.counting.parity import with_parity
from vocable.editing.growth import prepend_added_tokens
from vocable.errors import UsageError
from vocable.spec import Protect, ProtectedToken, Spec
from vocable.tokenizer import Tokenizer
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
    superwords: float = 0.0,
    max_token_words: int = 4,
    parity: bool | CorpusLike = False,
    temperature: float = 1.0,
    weights: Mapping[str, float] | None = None,
    language_tags: bool | Iterable[str] = False,
    word_counts: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    client: object = None,
    progress: Progress | None = None,
) -> Tokenizer:
    """Return a tokenizer learned from `corpus`.

    The same texts and options give the same tokenizer, in any order and on any number of threads or workers. No line
    is skipped for its length. A text is a line without its line end, so "bytelevel" learns line ends only from texts
    that hold them. A symbol table cannot hold a tab, a line end or NUL, so "char" leaves those unknown.
    SentencePiece cannot hold NUL.

    By default, "char" starts with `<blank>`, `<unk>` and `<sos/eos>`, then has its characters by code point, with
    `▁` for a space. SentencePiece's kinds start with `<unk>`, `<s>` and `</s>`. "bbpe" starts with `<blk>`,
    `<sos/eos>` and `<unk>`, and has a piece for each of the 243 bytes of UTF-8. "bytelevel" and "dlib" start with
    the bytes and end with the special tokens, of which dlib has 28.

    Balancing languages only scales word counts down, and the alphabet comes from all the text. At least 25
    characters of text are kept for each token of the vocabulary, so a very small language gets less than its share,
    with a warning if that is under half.

    If the distinct words do not fit `memory`, a second pass keeps the frequent ones and a hashed, weighted sample of
    the rest, with a warning. What is left out depends only on the corpus and the cap. Stdin and iterators are copied
    to a temporary file for that pass. Under a cap, a word of over 4,096 bytes is counted in parts, and a line longer
    than 1/32 of the cap is refused. Languages share the cap equally, and finding them takes one more pass.

    Args:
        corpus: A `Corpus`, a path, several paths, an iterable of texts, or `{text: count}`.
        kind: "char", "unigram", "bpe", "bbpe", "bytelevel" or "dlib", or SentencePiece's "sp-char" or "sp-word".
        vocab_size: The number of tokens, special ones included. "char", "sp-char" and "sp-word" need none.
        exact_size: If false, `vocab_size` is only an upper limit, as it always is for "dlib" and "sp-char".
        preset: "icefall" or "wenet", for that toolkit's special tokens and text rules. icefall's character tables leave
            out all whitespace. With "wenet", the units are sorted, user-defined symbols become non-language symbols,
            and whitespace other than a space is unknown, since its tables cannot hold it.
        special_tokens: A list, or `{token: id}`, in place of the usual ones. A negative id counts from the end, and
            None is the next free one.
        user_defined_symbols: Texts that are one token wherever they occur, and from which nothing is learned. One that
            is also in `special_tokens` has its id from there.
        unk_token: The unknown token, which is added if `special_tokens` lacks it. It can be None for "char" or with
            `byte_fallback`.
        roles: The special tokens that are "bos", "eos" and "pad", if not `<s>`, `</s>` and `<pad>`. "bytelevel" also
            knows names such as `<|endoftext|>`.
        character_coverage: Keep the most frequent characters that make up this share of each language's text.
        min_count: Keep only the characters that occur this often.
        required_characters: Keep these characters whatever their count.
        byte_fallback: Add 256 byte tokens, which stand in for unknown characters.
        normalization: "nmt_nfkc" or "nfkc", either with "_cf" to fold case, "identity", or `{text: replacement}`.
            "char", "bbpe" and "bytelevel" also take "nfc". The default is "nmt_nfkc" for SentencePiece's kinds, and
            none for the rest. A `.model` holds it as a precompiled character map. The four named maps have the rules of
            sentencepiece 0.2.3, from Unicode 17.
        case: "upper", "lower" or "keep". "bbpe" upper-cases by default. In a `.model`, this goes into the character
            map, a letter at a time.
        add_dummy_prefix: Put `▁` before the text, so that its first word is like any other.
        remove_extra_whitespaces: Trim the text, and collapse runs of spaces.
        whitespace_as_suffix: Put `▁` at the end of a word instead of its start.
        max_piece_length: The longest piece, 16 characters by default. It counts bytes for "bbpe", and for "bytelevel",
            whose default is 8,000.
        split_digits: Make each digit, ASCII or full-width, a token.
        split_by_script: Let no piece mix scripts.
        split_by_number: Let no piece join digits to letters.
        split_by_whitespace: Let no piece span words.
        whitespace_pieces: Allow pieces that are runs of `▁`.
        keep_korean_spaces: For "bbpe", do not space out Hangul, so that word boundaries survive. This is the default if
            the corpus has Hangul, except with the icefall preset. A `.model` cannot hold it.
        pattern: The pre-tokenizer of "bytelevel", which is "o200k" (the default), "gpt2", "cl100k", "llama3", "qwen" or
            a regular expression.
        superwords: For "bytelevel", the share of the merges, the last ones, that may cross words. The others keep to
            `pattern`. The result splits text only around digits, which stay in threes. Memory follows the distinct
            runs of text between digits, so give a large corpus a cap.
        max_token_words: The most words in such a token.
        parity: For "bytelevel" and "bpe", make the same content cost the same tokens in each language. It is true if
            the corpus's languages say the same things, or else a small `Languages` that does. Their numbers of lines
            must be within a tenth of each other.
        temperature: Each language's share is its size in characters to this power.
        weights: The shares themselves, for every language, such as `{"en": 2, "th": 1}`.
        language_tags: Add special tokens such as `<|en|>`, for the corpus's languages if true, or for those listed. In
            a `.model` they are control pieces, which SentencePiece never finds in text. "dlib" has none.
        word_counts: Read each line as a word and its count, or as a line of `uniq -c`.
        threads: The number of cores; all by default.
        memory: A cap in bytes, or such as "500M", which does not cover what your program already holds. The least is
            100M, or if that is more, 2 KiB for each token plus 300M for Parquet or Arrow and 300M for Dask.
        client: A Dask client or a scheduler's address. Workers count the words and this machine merges their counts,
            which limits how many workers help.
        progress: A function to call with the share of the learning that is done.

    Raises:
        SizeError: The corpus cannot give `vocab_size`. The message has the nearest size that works.
        FormatError: The corpus is empty or has a bad record.
        UsageError: `kind` does not have one of the options, or a value cannot work.

    Examples:
        >>> tok = vocable.train({"low lower": 5, "newest widest": 3}, kind="bpe", vocab_size=20)
        >>> tok.text2tokens("lowest")
        ['▁low', 'est']
    """
    return _learn(*_check_arguments(dict(locals())))


def train_sizes(corpus: TrainingCorpus, sizes: Iterable[int], **options: Any) -> dict[int, Tokenizer]:
    """Return {size: what `train` gives with these `options`}, the smallest first. The corpus is counted once.

    Args:
        corpus: The corpus, as for `train`.
        sizes: The vocabulary sizes.
        **options: The other arguments of `train`.

    Raises:
        SizeError: The corpus cannot give one of the sizes.
        UsageError: There are no sizes, or an option cannot work.

    Examples:
        >>> list(vocable.training.train_sizes(["low lower newest widest"], [20, 18], kind="bpe"))
        [18, 20]
    """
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
    job = with_parity(job, given["parity"]) if options.parity else job
    return job, options._replace(language_tags=_make_language_tags(job, given["language_tags"]))


def _learn(job: Job, options: Options) -> Tokenizer:
    job = job._replace(balance=job.balance._replace(least=CHARACTERS_PER_TOKEN * (options.vocab_size or 0)))
    name = {"char": "char_kind", "bytelevel": "byte_kinds", "dlib": "byte_kinds"}.get(options.kind, "piece_kinds")
    module = import_module(f"vocable.training.kinds.{name}")  # each imports its formats, which takes time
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
