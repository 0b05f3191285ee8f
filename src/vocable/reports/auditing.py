"""Auditing one vocabulary on a corpus, or several in one pass."""

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from vocable.corpus import Block, CorpusLike, as_corpus, map_blocks
from vocable.errors import UsageError, WrongTypeError, shown
from vocable.reports.audit_reports import Audit, Comparison
from vocable.tokenizer import Tokenizer

if TYPE_CHECKING:
    from vocable.reports.statistics.counts import Meter, Statistics


def audit(
    tokenizer: Tokenizer,
    corpus: CorpusLike,
    *,
    name: str | None = None,
    frame_rate: float = 25,
    rare_below: int = 5,
    jobs: int | None = None,
    client: object = None,
) -> Audit:
    """Return what `tokenizer` loses, changes and spends on `corpus`, which is read once, in bounded memory.

    Fixes are tried alone and then together: case, NFC, NFKC, ASCII or full-width punctuation, and removing
    punctuation or spaces. They run on up to 1,000 lines with lost text and 1,000 without, drawn evenly from the
    corpus. "About" marks a figure from such a sample, and example lines come from it too.

    CTC needs a frame for each token, and one more between equal neighbours. An utterance has `floor(duration *
    frame_rate)` frames; a convolutional front end loses one or two more.

    Totals are exact. Past 200,000 distinct lost texts, the rarer half is forgotten, so one text's count can be too
    low. A lost text is listed by its first 100 characters, and a lost byte as the character that it belongs to.

    Args:
        tokenizer: The tokenizer to audit.
        corpus: A `Corpus`, a path, several paths or an iterable of texts.
        name: A label for the report.
        frame_rate: The encoder's frames a second, after subsampling, for the CTC check.
        rare_below: A token is rare if it is used fewer times than this.
        jobs: The number of local cores to use; all by default. It does not change the result.
        client: A Dask client or a scheduler's address, to run on that cluster. It does not change the result.

    Raises:
        FormatError: The corpus has a bad record.
        UsageError: `frame_rate` or `rare_below` is not positive.

    Examples:
        >>> found = vocable.reports.audit(vocable.train(["AB"], kind="char"), ["AB", "ab"])
        >>> found.unknown, found.fixes[0].change
        ({'a': 1, 'b': 1}, 'upper-casing')
    """
    named = [tokenizer] if name is None else {name: tokenizer}
    return compare(named, corpus, frame_rate=frame_rate, rare_below=rare_below, jobs=jobs, client=client).models[0]


def compare(
    tokenizers: Mapping[str, Tokenizer] | Iterable[Tokenizer],
    corpus: CorpusLike,
    *,
    frame_rate: float = 25,
    rare_below: int = 5,
    jobs: int | None = None,
    client: object = None,
) -> Comparison:
    """Return the `audit` of each tokenizer, side by side, from one pass over `corpus`.

    Args:
        tokenizers: The tokenizers, or `{name: tokenizer}`.
        corpus: A `Corpus`, a path, several paths or an iterable of texts.
        frame_rate: The encoder's frames a second, after subsampling, for the CTC check.
        rare_below: A token is rare if it is used fewer times than this.
        jobs: The number of local cores to use; all by default. It does not change the result.
        client: A Dask client or a scheduler's address, to run on that cluster. It does not change the result.

    Raises:
        FormatError: The corpus has a bad record.
        UsageError: `frame_rate` or `rare_below` is not positive.

    Examples:
        >>> both = {text: vocable.train([text], kind="char") for text in ("ab", "AB")}
        >>> [it.has_loss for it in vocable.reports.compare(both, ["ab"]).models]
        [False, True]
    """
    from vocable.reports.statistics.counts import Meter, Statistics
    from vocable.reports.statistics.summary import summarize

    if not (isinstance(frame_rate, int | float) and 0 < frame_rate < math.inf):
        raise UsageError(f"the frame rate is frames a second, such as 25, and cannot be {shown(frame_rate)}")
    if not isinstance(rare_below, int) or rare_below < 1:
        raise UsageError(f"rare_below must be 1 or more, not {shown(rare_below)}")
    named, corpus = _name_tokenizers(tokenizers), as_corpus(corpus)
    meters = [Meter(tokenizer, float(frame_rate)) for _, tokenizer in named]
    totals = [Statistics() for _ in meters]
    for block_stats in map_blocks(_measure, corpus, meters, jobs=jobs, client=client):
        for total, stats in zip(totals, block_stats, strict=True):
            total.add(stats)
    return Comparison(
        [
            summarize(total, meter, name=name, skipped=corpus.skipped, rare_below=rare_below)
            for (name, _), meter, total in zip(named, meters, totals, strict=True)
        ]
    )


def _name_tokenizers(tokenizers: Mapping[str, Tokenizer] | Iterable[Tokenizer]) -> list[tuple[str, Tokenizer]]:
    if not isinstance(tokenizers, Iterable):
        raise WrongTypeError(f"expected a list or a dict of tokenizers, not {shown(tokenizers)}")
    pairs = tokenizers.items() if isinstance(tokenizers, Mapping) else ((None, each) for each in tokenizers)
    named = []
    for name, tokenizer in pairs:
        if not isinstance(tokenizer, Tokenizer):
            raise WrongTypeError(f"expected a Tokenizer, not {shown(tokenizer)}. Get one from vocable.load.")
        tokenizer.encode("")  # a table that only decodes says so now, even for an empty corpus
        named.append((f"{tokenizer.spec.family} {tokenizer.vocab_size()}" if name is None else str(name), tokenizer))
    if not named:
        raise UsageError("there are no tokenizers to compare")
    return named


def _measure(block: Block, meters: list["Meter"]) -> list["Statistics"]:
    return [meter.measure(block) for meter in meters]
