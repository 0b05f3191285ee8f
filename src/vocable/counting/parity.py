"""Parity: merges that make the same content cost the same number of tokens in each language."""

from collections import Counter
from collections.abc import Iterable, Sequence

from vocable._native import _core
from vocable._util.options import option
from vocable.corpus import Corpus, CorpusLike, as_corpus
from vocable.corpus.block import NO_LANGUAGE
from vocable.counting.balance import Balance
from vocable.counting.job import Cuts, Job
from vocable.counting.trainers import unpack_pairs
from vocable.errors import UsageError, shown
from vocable.spec import Step

_MOST_SPREAD = 1.1  # translations join and split a few sentences


def with_parity(job: Job, parity: bool | CorpusLike) -> Job:
    """Return `job` with its parallel text. Raises UsageError if that cannot be parallel."""
    if not job.balance.is_plain:
        raise UsageError(f"{option('parity')} sets each language's share, so it takes no temperature or weights")
    parallel = job.corpus if isinstance(parity, bool) else as_corpus(parity)
    if not isinstance(parallel, Corpus) or not parallel.rereadable or (job.word_counts and parity is True):
        raise UsageError(f"{option('parity')} needs parallel text in files or lists, and not counts or an iterator")
    lines: Counter[str] = Counter()
    for block in parallel.blocks():
        lines.update({name: len(part) for name, part in block.by_language().items()})
    if len(lines) < 2 or NO_LANGUAGE in lines:
        raise UsageError(f"{option('parity')} needs the same content in two languages or more, with each one named")
    (longest, most), *_, (shortest, least) = lines.most_common()
    if most > _MOST_SPREAD * least:
        raise UsageError(
            f"{option('parity')} needs the same content in each language, but {shown(longest)} has {most:,} lines and "
            f"{shown(shortest)} has {least:,}. Give it a small sample of parallel text."
        )
    return job._replace(parity=parallel, by_language=True, kept=[])


def learn_fair_merges(
    job: Job,
    counting: tuple[tuple[Step, ...], Cuts],
    alphabet: Sequence[bytes],
    count: int,
    longest: int,
    reserved: Iterable[bytes],
    *,
    on_bytes: bool,
) -> list[tuple[int, int]]:
    """Do as `learn_merges` does, for a job with parity whose words were counted with the steps and cuts `counting`."""
    assert job.kept and job.parity is not None
    sample = job._replace(corpus=job.parity, word_counts=False, client=None, balance=Balance(), kept=[])
    if job.parity is not job.corpus:
        sample.count_words(*counting)
    own, parallel = (kept[0][0] if kept else {} for kept in (job.kept, sample.kept))
    if parallel and (odd := sorted(own.keys() ^ parallel.keys())):
        raise UsageError(f"the corpus and the parallel sample need the same languages, but one lacks {shown(odd[0])}")
    languages, samples = (
        [it[name].take_words(alphabet, on_bytes, True) for name in sorted(it)] for it in (own, parallel)
    )
    job.progress(0)
    return unpack_pairs(
        _core.TrainingWords.train_parity_bpe(
            languages, samples, count, longest, list(reserved), job.threads, job.progress
        )
    )
