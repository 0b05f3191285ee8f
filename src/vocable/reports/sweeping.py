"""Vocabularies of several sizes, measured on text that they were not trained on."""

import zlib
from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from vocable._util.options import option
from vocable.corpus import Block, Corpus, CorpusLike, as_corpus
from vocable.corpus.reading.corpus import BLOCK_BYTES
from vocable.corpus.reading.shard import Shard
from vocable.display.document import Bars, Cell, Document, Heading, Part, Table
from vocable.display.formatting import format_count_and_share, format_ratio, format_share
from vocable.display.report import Report
from vocable.errors import UsageError
from vocable.reports.audit_reports import Audit
from vocable.reports.auditing import compare
from vocable.reports.views.audit_view import corpus_sentence
from vocable.reports.views.language_view import compared_language_parts

_HELD_OUT = 20  # one text in this many is held out


@dataclass(frozen=True, repr=False)
class Sweep(Report):
    """The audit of each size on the held-out text, the smallest first.

    Attributes:
        models: One audit for each size.
    """

    models: list[Audit]

    def document(self) -> Document:
        rows: list[tuple[Cell, ...]] = []
        for before, it in zip([None, *self.models], self.models, strict=False):
            saved = format_share(before.tokens - it.tokens, before.tokens) if before else ""
            lossy, unused = format_count_and_share(it.lines_with_unknown, it.lines), f"{len(it.unused):,}"
            rows.append(
                (f"{it.vocab_size:,}", f"{it.tokens:,}", saved, format_ratio(it.tokens_per_character), lossy, unused)
            )
        header = ("size", "tokens", "fewer by", "per character", "lines with loss", "unused")
        parts: list[Part] = [
            Heading("Held-out text"),
            corpus_sentence(self.models[0]),
            Bars("Tokens, by size", [(it.model, float(it.tokens), f"{it.tokens:,}") for it in self.models]),
            Table(header, "r" * len(header), rows),
        ]
        return Document(f"Sizes of {self.models[0].family}", [*parts, *compared_language_parts(self.models)])


def sweep(
    corpus: CorpusLike | Mapping[str, int],
    sizes: Iterable[int],
    *,
    held_out: CorpusLike | None = None,
    frame_rate: float = 25,
    rare_below: int = 5,
    **options: Any,
) -> Sweep:
    """Return the audit, on `held_out`, of a vocabulary of each of `sizes`. `corpus` is counted once.

    Args:
        corpus: The corpus, as for `train`.
        sizes: The vocabulary sizes.
        held_out: The text to measure on. Without it, one text in twenty is kept out of the training, by a hash of the
            text, so that its repeats are too.
        frame_rate: The encoder's frames a second, after subsampling, for the CTC check.
        rare_below: A token is rare if it is used fewer times than this.
        **options: The other arguments of `train`.

    Raises:
        SizeError: The corpus cannot give one of the sizes.
        UsageError: Nothing is held out, or an option cannot work.

    Examples:
        >>> found = vocable.reports.sweep(["low lower newest widest"], [18, 20], held_out=["lowest"], kind="bpe")
        >>> [it.vocab_size for it in found.models]
        [18, 20]
    """
    from vocable.training import train_sizes

    if held_out is None:
        if isinstance(corpus, Mapping) or options.get("word_counts") or not (whole := as_corpus(corpus)).rereadable:
            raise UsageError(f"no lines can be held out of counts, a pipe or an iterator: pass {option('held_out')}")
        corpus, held_out = _Part(whole, held_out=False), _Part(whole, held_out=True)
    held_out = as_corpus(held_out)  # so that a missing file is found before the training
    tokenizers = {f"{size:,}": tok for size, tok in train_sizes(corpus, sizes, **options).items()}
    means = {"jobs": options.get("threads"), "client": options.get("client")}
    audits = compare(tokenizers, held_out, frame_rate=frame_rate, rare_below=rare_below, **means).models
    if not audits[0].characters:
        raise UsageError(f"there is no held-out text to measure on: pass some, with {option('held_out')}")
    return Sweep(audits)


class _Part(Corpus):
    """The held-out texts of a corpus, or the others."""

    def __init__(self, whole: Corpus, *, held_out: bool) -> None:
        super().__init__(())
        self._whole, self._held_out, self.paths = whole, held_out, whole.paths

    def shards(self, size: int = BLOCK_BYTES) -> Generator[Shard | Block, None, None]:
        for block in self._whole.blocks(size):
            is_held = (zlib.crc32(text.encode()) % _HELD_OUT == 0 for text in block.texts())
            yield block.select([row for row, held in enumerate(is_held) if held == self._held_out])
