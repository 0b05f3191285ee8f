"""Counting a corpus's distinct words, on local cores or a Dask cluster, within a memory cap."""

import warnings
from array import array
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from functools import lru_cache, partial
from itertools import groupby, islice
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

from vocable import limits
from vocable._io.compression import bare_name
from vocable._io.sinks import wrap_os_errors
from vocable._native import _core
from vocable._util.options import option
from vocable._util.sizes import parse_size
from vocable.corpus import Block, Corpus, CorpusLike, Languages, as_corpus, map_blocks
from vocable.corpus.block import NO_LANGUAGE
from vocable.counting.balance import CHARACTERS_PER_TOKEN, Balance
from vocable.counting.word_counts import Feed, read_weighted_feeds
from vocable.engine import compiler
from vocable.engine.base import thread_count
from vocable.errors import FormatError, LimitError, UsageError, VocableWarning
from vocable.spec import Step
from vocable.vocabulary import Column

TrainingCorpus: TypeAlias = CorpusLike | Mapping[str, int]
Progress: TypeAlias = Callable[[float], None]

_MB = 1 << 20
_FIXED_BYTES = 100 * _MB  # the interpreter, blocks in flight, the vocabulary
_BYTES_PER_UNIT = 22  # peak bytes for each unit of the native counter's budget, in counting or training
_BYTES_PER_THREAD = 32 * _MB
_BYTES_PER_TOKEN = 1024  # at the peak of the unigram trainer
_LIBRARY_BYTES = 150 * _MB  # pyarrow's, or Dask's
_LINE_SHARE = 32  # a line takes about 15 times its size while it is counted


class Cuts(NamedTuple):
    """Where a pre-token is cut into words. native/training/word_splitter.h explains each rule."""

    characters: bool = False
    whitespace: bool = False
    scripts: bool = False
    numbers: bool = True
    digits: bool = False
    suffix: bool = False
    space_runs: bool = False
    byte_letters: bool = False
    symbols: tuple[str, ...] = ()


class Counts(NamedTuple):
    """The words that fit, and every character of the corpus."""

    words: _core.Counter
    characters: dict[str, int]
    sampled: bool  # some words were left out
    languages: Mapping[str, tuple[float, dict[str, int]]]  # the part of each one's counts kept, and its characters

    def list_batches(self) -> Iterator[list[tuple[bytes, int]]]:
        """Yield `list_words` in lists of bounded size."""
        words = self.list_words()
        return iter(lambda: list(islice(words, 20_000)), [])

    def split_further(self, steps: tuple[Step, ...], cuts: Cuts, threads: int) -> "Counts":
        """Return the counts of what `steps` and `cuts` make of these words."""
        counter = _core.Counter(compiler.compile_steps(steps), 0, 1 << 31, threads, **cuts._asdict())
        for batch in self.list_batches():
            counter.add_texts(tuple(word.decode(errors="ignore") for word, _ in batch), [count for _, count in batch])
        counter.finish()
        return self._replace(words=counter)

    def list_words(self) -> Iterator[tuple[bytes, int]]:
        """Yield each word and its count, in no fixed order."""
        blob, offsets, counts = self.words.columns(scaled=True)
        return zip(Column(blob, offsets), array("Q", counts), strict=True)


class Job(NamedTuple):
    """A corpus, with the threads, memory and cluster that counting and training may use."""

    corpus: Corpus | Mapping[Any, int]
    word_counts: bool
    threads: int
    memory: int | None
    client: object
    progress: Progress
    balance: Balance = Balance()
    by_language: bool = False  # count each language apart
    # If a list, the first counting leaves each language's words and characters here, and later ones use them.
    kept: list[tuple[dict[str, _core.Counter], dict[str, dict[str, int]]]] | None = None
    parity: Corpus | None = None  # parallel text: `corpus` itself, or a sample

    @classmethod
    def of(
        cls,
        corpus: TrainingCorpus,
        *,
        word_counts: bool = False,
        threads: int | None = None,
        memory: int | str | None = None,
        client: object = None,
        progress: Progress | None = None,
    ) -> "Job":
        """Return the job. Raises FileError for a missing file, and UsageError for a bad value."""
        cap, cores = None if memory is None else parse_size(memory), thread_count(threads)
        if not isinstance(corpus, Mapping | Corpus) and word_counts:
            corpus = Corpus(corpus, format="plain")
        return cls(
            corpus if isinstance(corpus, Mapping) else as_corpus(corpus),
            word_counts,
            min(cores, max(2, cap // _BYTES_PER_THREAD)) if cap else cores,
            cap,
            client,
            progress or (lambda done: None),
        )

    def count_words(self, steps: tuple[Step, ...], cuts: Cuts, *, check: Callable[[Counts], object] = len) -> Counts:
        """Return the counts of the words that `steps` and `cuts` make, with each language at its share.

        `check` gets the counts once their characters are known, and may raise to spare another pass.
        Warns of what is left out. Raises FormatError if there is no text, and whatever reading raises. Under a cap,
        raises UsageError at once if it is too small, and LimitError for a line that would not fit.
        """
        if self.memory is not None and self.memory < (least := self._find_least_memory()):
            raise UsageError(
                f"the memory cap is too small to be kept: this training needs {-(-least // _MB)}M, whatever it leaves "
                f"out. Raise it, with {option('memory')}."
            )
        # A table of characters is small and must be complete, so it is counted with no budget.
        cap = 0 if self.memory is None or cuts.characters else self.memory
        budget = max(cap - _FIXED_BYTES, cap // 4) // _BYTES_PER_UNIT
        # Without a longest word, one endless line could take the whole budget.
        longest = min(max(budget // 16, 16), 4096) if budget else 1 << 31
        pipeline = compiler.compile_steps(steps)

        def counter(units: int) -> _core.Counter:
            return _core.Counter(pipeline, units, longest, self.threads, **cuts._asdict())

        def check_characters(characters: dict[str, dict[str, int]]) -> Counts:
            if not characters:
                paths = self.corpus.paths if isinstance(self.corpus, Corpus) else []
                where = f"{paths[0]}: " if len(paths) == 1 and paths != ["-"] else ""
                raise FormatError(f"{where}the corpus is empty: it has no text to learn from")
            rates = self.balance.rates({name: sum(own.values()) for name, own in characters.items()})
            languages = {name: (rates[name], characters[name]) for name in sorted(characters)}
            total: Counter[str] = Counter()
            for own in characters.values():
                total.update(own)
            counts = Counts(counter(0), dict(total), False, languages)
            check(counts)
            return counts

        if self.kept:
            counters, characters = self.kept[0]
            counts = check_characters(characters)
        else:
            with ExitStack() as stack:
                feeds = partial(self._read_feeds, steps, cuts, longest)
                passes = self._start_passes(stack, feeds, may_repeat=bool(budget))
                counters = _count_first_pass(passes, counter, budget)
                characters = {name: own for name, it in counters.items() if (own := it.characters())}
                counts = check_characters(characters)
                _sample_overflowed(counters, passes, characters)
        sampled = any(it.overflowed() for it in counters.values())
        if self.kept is None and len(counters) == 1:
            return counts._replace(words=counters.popitem()[1], sampled=sampled)
        if self.kept is not None:
            self.kept[:] = [(dict(counters), characters)]
        counters = dict(counters)
        for name, (rate, _) in counts.languages.items():
            counts.words.merge_thinned(counters.pop(name), rate)
        counts.words.finish()
        return counts._replace(sampled=sampled)

    def _find_least_memory(self) -> int:
        """Return the smallest cap that holds. The words keep to half of a cap, so all else must fit the other half."""
        paths = self.corpus.paths if isinstance(self.corpus, Corpus) else []
        libraries = any(bare_name(path).endswith((".parquet", ".arrow")) for path in paths) + (self.client is not None)
        tokens = self.balance.least // CHARACTERS_PER_TOKEN  # the size asked for
        return max(_FIXED_BYTES, 2 * (tokens * _BYTES_PER_TOKEN + libraries * _LIBRARY_BYTES))

    def _start_passes(self, stack: ExitStack, feeds: Callable[[], "_Feeds"], *, may_repeat: bool) -> Iterator["_Pass"]:
        """Yield one pass over the corpus after another."""
        if may_repeat and isinstance(self.corpus, Corpus) and not self.corpus.rereadable:
            spool = stack.enter_context(closing(_Spool()))
            yield spool.record(stack.enter_context(closing(feeds())))
            while True:
                yield spool.replay()
        while True:
            yield stack.enter_context(closing(feeds()))

    def _read_feeds(self, steps: tuple[Step, ...], cuts: Cuts, longest: int) -> "_Feeds":
        size = min(self.threads * _MB, 16 * _MB, max(self.memory // 128, _MB // 16) if self.memory else 16 * _MB)
        if isinstance(self.corpus, Mapping) or self.word_counts:
            named = self.corpus.sources if isinstance(self.corpus, Languages) and self.by_language else None
            for name, source in named.items() if named else [(NO_LANGUAGE, self.corpus)]:
                yield from ((name, feed) for feed in read_weighted_feeds(source))
        elif self.client is not None:
            shared = (steps, cuts, longest, self.by_language)
            for feeds in map_blocks(_count_block, self.corpus, *shared, client=self.client, size=size):
                yield from feeds
        else:
            for block in self.corpus.blocks(size):
                if self.memory is not None:
                    _check_lines(block, max(self.memory, _FIXED_BYTES) // _LINE_SHARE)
                yield from _make_feeds(block, self.by_language)


_Pass: TypeAlias = Iterable[tuple[str, Feed]]  # each with its language
_Feeds: TypeAlias = Generator[tuple[str, Feed], None, None]


def _check_lines(block: Block, most: int) -> None:
    if len(block.data) <= most:
        return
    texts = block.data.split(b"\n") if block.multiline is None else map(str.encode, block.multiline)
    for size, line in zip(map(len, texts), block.lines, strict=False):
        if size > most:
            raise LimitError(
                f"{block.source}:{line}: a text of {size:,} bytes cannot be counted within the memory cap. Cut it "
                f"into lines, or raise the cap to {size * _LINE_SHARE // _MB + 1}M, with {option('memory')}."
            )


def _count_first_pass(
    passes: Iterator[_Pass], counter: Callable[[int], _core.Counter], budget: int
) -> dict[str, _core.Counter]:
    """Return a counter for each language, after a pass. Under a budget they share it, so they must be known first."""
    counters: dict[str, _core.Counter] = {}
    names: set[str] = set()
    for name, (method, arguments) in next(passes):
        names.add(name)
        limits.check(len(names), limits.LANGUAGES, what="the number of languages", where="the corpus")
        if budget and len(names) > 1:
            counters.clear()
            continue
        if name not in counters:
            counters[name] = counter(budget)
        getattr(counters[name], method)(*arguments)
    if budget and len(names) > 1:
        counters = {name: counter(max(budget // len(names), 1)) for name in names}
        _count_capped_pass(counters, next(passes))
    for it in counters.values():
        it.finish()
    return counters


def _count_capped_pass(counters: Mapping[str, _core.Counter], feeds: _Pass) -> None:
    for name, own in groupby(feeds, itemgetter(0)):
        if name in counters:
            for _, (method, arguments) in own:
                getattr(counters[name], method)(*arguments)
            counters[name].finish()  # only one at a time may hold its working memory


def _sample_overflowed(
    counters: Mapping[str, _core.Counter], passes: Iterator[_Pass], characters: Mapping[str, dict[str, int]]
) -> None:
    if overflowed := {name: it for name, it in counters.items() if it.overflowed()}:
        for it in overflowed.values():
            it.start_second_pass()
        _count_capped_pass(overflowed, next(passes))
        words, total = sum(map(len, counters.values())), sum(sum(own.values()) for own in characters.values())
        kept = sum(sum(it.characters().values()) for it in counters.values())
        lost = total - kept
        message = (
            f"to fit the memory cap, rare words were left out: {lost:,} of {total:,} characters ({lost / total:.1%}). "
            f"The {words:,} distinct words kept are the frequent ones, and a sample that stands for the rest. "
            "The alphabet comes from the whole corpus."
        )
        warnings.warn(message, VocableWarning, stacklevel=6)


def _make_feeds(block: Block, by_language: bool) -> Iterator[tuple[str, Feed]]:
    for name, part in (block.by_language() if by_language else {NO_LANGUAGE: block}).items():
        feed: Feed = ("add_lines", (part.data,)) if part.multiline is None else ("add_texts", ((*part.multiline,), []))
        yield name, feed


_pipeline = lru_cache(maxsize=1)(compiler.compile_steps)


def _count_block(
    block: Block, steps: tuple[Step, ...], cuts: Cuts, longest: int, by_language: bool
) -> list[tuple[str, Feed]]:
    counted: list[tuple[str, Feed]] = []
    for name, (method, arguments) in _make_feeds(block, by_language):
        counter = _core.Counter(_pipeline(steps), 0, longest, 1, **cuts._asdict())
        getattr(counter, method)(*arguments)
        counted.append((name, ("merge", counter.columns(scaled=False))))
    return counted


class _Spool:
    """A nameless temporary file that gives a pipe or an iterator a second pass."""

    def __init__(self) -> None:
        import tempfile

        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._folder, self._count = tempfile.gettempdir(), 0

    def record(self, feeds: _Pass) -> _Pass:
        import pickle

        for feed in feeds:
            with wrap_os_errors(self._folder, "keep a copy of the corpus for a second pass"):
                pickle.dump(feed, self._file)
                self._file.flush()
            self._count += 1
            yield feed

    def replay(self) -> _Pass:
        import pickle

        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))

    def close(self) -> None:
        with suppress(OSError):  # a full disk, which `record` has reported
            self._file.close()
