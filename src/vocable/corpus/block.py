"""Consecutive utterances, stored so that native code can take them all at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from vocable._util.options import option
from vocable.engine.base import BaseTokenizer
from vocable.engine.batch import Batch
from vocable.errors import FormatError

NO_LANGUAGE = "und"  # BCP 47's "undetermined"


class Utterance(NamedTuple):
    """One text of a corpus, and what its manifest says about it.

    Attributes:
        text: The transcript.
        key: The utterance's id, if it has one.
        duration: Its length in seconds, if known.
        source: The file's name.
        line: Its line, from 1, or its row in Parquet and in an iterable.
    """

    text: str
    key: str | None
    duration: float | None  # seconds
    source: str  # the file's name
    line: int  # from 1; the row, in parquet and in an iterable


@dataclass(frozen=True)
class Block:
    """Consecutive utterances of one file.

    `data` is valid UTF-8 with an LF after every text. If some text itself holds an LF or ends with a CR,
    the lines of `data` are not the texts, and `multiline` holds them instead.

    Attributes:
        source: The file's name.
        data: The texts, as lines.
        lines: The line at which each utterance starts.
        keys: Each utterance's id, or None if none has one.
        durations: Each utterance's seconds, or None if none has any.
        multiline: The texts, if `data` cannot hold them.
        skipped: The location and cause of each bad record that was left out.
        languages: Each utterance's language, or None if none has one.
        chats: For JSON lines of `messages`, each record. Its text is then the messages' contents, a line each.
    """

    source: str
    data: bytes = field(repr=False)
    lines: Sequence[int] = field(repr=False)  # where each utterance starts in the file
    keys: Sequence[str | None] | None = field(default=None, repr=False)
    durations: Sequence[float | None] | None = field(default=None, repr=False)
    multiline: Sequence[str] | None = field(default=None, repr=False)
    skipped: Sequence[str] = field(default=(), repr=False)  # the location and cause of each bad record left out
    languages: Sequence[str | None] | None = field(default=None, repr=False)
    chats: Sequence[dict[str, Any]] | None = field(default=None, repr=False)

    @classmethod
    def of(
        cls,
        texts: Sequence[str],
        *,
        source: str,
        lines: Sequence[int],
        keys: Sequence[str | None] = (),
        durations: Sequence[float | None] = (),
        skipped: Sequence[str] = (),
        languages: Sequence[str | None] = (),
    ) -> "Block":
        """Return the block of `texts`. A lone surrogate becomes U+FFFD.

        Args:
            texts: The transcripts.
            source: The file's name.
            lines: The line of each text.
            keys: The id of each text.
            durations: The seconds of each text.
            skipped: The messages about bad records.
            languages: The language of each text.

        Examples:
            >>> Block.of(["a", "", "b"], source="list", lines=range(1, 4)).data
            b'a\\n\\nb\\n'
        """
        try:
            data = "\n".join([*texts, ""]).encode()
        except UnicodeEncodeError:
            texts = [replace_surrogates(text) for text in texts]
            data = "\n".join([*texts, ""]).encode()
        return cls(
            source,
            data,
            lines,
            keys if keys.count(None) < len(keys) else None,
            durations if durations.count(None) < len(durations) else None,
            texts if data.count(b"\n") != len(texts) or (b"\r" in data and b"\r\n" in data) else None,
            skipped,
            languages if languages.count(None) < len(languages) else None,
        )

    def __len__(self) -> int:
        return len(self.lines)

    def texts(self) -> Sequence[str]:
        """Return each text.

        Examples:
            >>> block = next(vocable.corpus.Corpus(["a", "b"]).blocks())
            >>> block.texts()
            ['a', 'b']
        """
        return self.data.decode().split("\n")[:-1] if self.multiline is None else self.multiline

    def utterances(self) -> Iterator[Utterance]:
        """Yield each text with its key, duration and place.

        Examples:
            >>> block = next(vocable.corpus.Corpus(["a", "b"]).blocks())
            >>> [it.line for it in block.utterances()]
            [1, 2]
        """
        absent = [None] * len(self)
        columns = zip(self.texts(), self.keys or absent, self.durations or absent, self.lines, strict=True)
        return (Utterance(text, key, duration, self.source, line) for text, key, duration, line in columns)

    def in_language(self, language: str) -> "Block":
        """Return this block with every utterance in `language`.

        Args:
            language: The language's name.

        Examples:
            >>> block = next(vocable.corpus.Corpus(["a", "b"]).blocks())
            >>> block.in_language("en").languages
            ('en', 'en')
        """
        return replace(self, languages=(language,) * len(self))

    def select(self, rows: Sequence[int]) -> "Block":
        """Return the block of these utterances.

        Args:
            rows: Their positions in this block, from 0.

        Examples:
            >>> block = next(vocable.corpus.Corpus(["a", "b"]).blocks())
            >>> block.select([1]).texts()
            ['b']
        """
        return self._select(self.texts(), rows)

    def by_language(self) -> dict[str, "Block"]:
        """Return each language's utterances. Those with none are under "und".

        Examples:
            >>> block = next(vocable.corpus.Corpus(["a", "b"]).blocks())
            >>> list(block.by_language())
            ['und']
        """
        languages = self.languages or [None]
        if languages.count(languages[0]) == len(languages):
            return {languages[0] or NO_LANGUAGE: self}
        texts, rows = self.texts(), dict[str, list[int]]()
        for row, language in enumerate(languages):
            rows.setdefault(language or NO_LANGUAGE, []).append(row)
        return {language: self._select(texts, own) for language, own in rows.items()}

    def _select(self, texts: Sequence[str], rows: Sequence[int]) -> "Block":
        columns = {"lines": self.lines, "keys": self.keys, "durations": self.durations, "languages": self.languages}
        chosen: dict[str, Any] = {name: [it[row] for row in rows] if it else () for name, it in columns.items()}
        block = Block.of([texts[row] for row in rows], source=self.source, **chosen)
        return replace(block, chats=[self.chats[row] for row in rows]) if self.chats else block

    def encode(self, tokenizer: BaseTokenizer, *, threads: int | None = 1, **options: bool) -> Batch:
        """Return `tokenizer.encode_batch` of the texts, with its options.

        Args:
            tokenizer: The tokenizer.
            threads: The number of cores, or None for all.
            **options: The options of `encode_batch`.

        Examples:
            >>> block = next(vocable.corpus.Corpus(["a", "b"]).blocks())
            >>> len(block.encode(vocable.train(["ab"], kind="char")))
            2
        """
        if self.multiline is None:
            return tokenizer.encode_lines(self.data, threads=threads, **options)
        return tokenizer.encode_batch(self.multiline, threads=threads, **options)


def replace_surrogates(text: str) -> str:
    """Return `text` with surrogate pairs joined, and each lone surrogate as U+FFFD."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class BlockBuilder:
    """Gathers a file's records, good and bad, into blocks."""

    def __init__(self, source: str, *, skip_bad: bool) -> None:
        self._source, self._skip_bad = source, skip_bad
        self._rows: list[tuple[str, int, str | None, float | None, str | None]] = []
        self._skipped: list[tuple[int, str]] = []
        self.size = 0  # roughly, the bytes held

    def add(
        self, text: str, line: int, key: str | None = None, duration: float | None = None, language: str | None = None
    ) -> None:
        """Take one utterance."""
        self._rows.append((text, line, key, duration, language))
        self.size += len(text) + 64

    def reject(self, line: int, fault: str) -> None:
        """Note a bad record, or without `skip_bad` raise FormatError for it. `fault` is one or more sentences."""
        message = f"{self._source}:{line}: {fault}"
        if not self._skip_bad:
            raise FormatError(f"{message} To go on without such records, pass {option(skip_bad=True)}.")
        self._skipped.append((line, message))
        self.size += len(message)

    def take(self) -> Block:
        """Return all that was gathered, and start afresh."""
        texts, lines, keys, durations, languages = zip(*self._rows, strict=True) if self._rows else ((), (), (), (), ())
        skipped = [message for _, message in sorted(self._skipped)]
        self._rows, self._skipped, self.size = [], [], 0
        return Block.of(
            texts,
            source=self._source,
            lines=lines,
            keys=keys,
            durations=durations,
            skipped=skipped,
            languages=languages,
        )
