"""A corpus with one source for each language."""

from collections.abc import Generator, Iterator, Mapping
from dataclasses import replace

from vocable.corpus.block import Block
from vocable.corpus.reading.corpus import BLOCK_BYTES, Corpus, CorpusFile, CorpusLike, as_corpus
from vocable.corpus.reading.shard import Shard
from vocable.errors import UsageError, WrongTypeError, shown


class Languages(Corpus):
    """Several languages' corpora as one, which training can balance and reports break down.

    A manifest with a language field needs no `Languages`.

    Args:
        sources: `{language: corpus}`. These names override any language field in the sources.

    Raises:
        UsageError: There is no language.

    Examples:
        >>> [block.languages for block in Languages({"en": ["one", "two"], "de": ["eins"]}).blocks()]
        [('en', 'en'), ('de',)]
    """

    def __init__(self, sources: Mapping[str, CorpusLike]) -> None:
        if not isinstance(sources, Mapping):
            raise WrongTypeError(f"Languages needs a dict like {{'en': corpus}}, not {shown(sources)}")
        if not sources:
            raise UsageError("Languages needs at least one language")
        for name, source in sources.items():
            if not isinstance(name, str) or not name.strip():
                raise WrongTypeError(f"a language's name must be a str like 'en', not {shown(name)}")
            if isinstance(source, Mapping):
                raise WrongTypeError(f"the corpus of {shown(name)} must be paths or texts, not a dict")
        self.sources = {name: as_corpus(source) for name, source in sources.items()}
        super().__init__((), monitor=next(iter(self.sources.values()))._monitor)
        self.paths = [path for source in self.sources.values() for path in source.paths]

    @property
    def rereadable(self) -> bool:
        """Whether a second pass is possible over every source."""
        return all(source.rereadable for source in self.sources.values())

    @property
    def size(self) -> int | None:
        """The bytes that the files take on disk, or None if any source is texts or a pipe."""
        sizes = [source.size for source in self.sources.values()]
        return None if None in sizes else sum(filter(None, sizes))

    def _describe_files(self) -> Iterator[CorpusFile]:
        self._passes += 1
        for source in self.sources.values():
            yield from source._describe_files()

    def shards(self, size: int = BLOCK_BYTES) -> Generator[Shard | Block, None, None]:
        """Yield the parts of each source in turn, marked with its language.

        Args:
            size: The approximate number of bytes in each.

        Examples:
            >>> [part.languages for part in Languages({"en": ["one"]}).shards()]
            [('en',)]
        """
        self._passes += 1
        for name, source in self.sources.items():
            for part in source.shards(size):
                yield replace(part, language=name) if isinstance(part, Shard) else part.in_language(name)
