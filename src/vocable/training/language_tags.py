"""Special tokens like `<|en|>`, one for each language."""

from collections.abc import Iterable
from dataclasses import replace

from vocable._util.arguments import check_tokens
from vocable.corpus import Block, Corpus, Languages, map_blocks
from vocable.counting.job import Job
from vocable.editing.growth import with_protected
from vocable.errors import UsageError
from vocable.spec import Protect, ProtectedToken, Spec
from vocable.vocabulary import Kind


def tags_for(job: Job, languages: bool | Iterable[str]) -> tuple[str, ...]:
    """Return the tag of each of `languages`, or for True of each in the corpus, sorted. Raises UsageError."""
    if languages is True:
        languages = sorted(_languages_of(job))
        if not languages:
            raise UsageError("the corpus names no languages to make tags for")
    return tuple(f"<|{name}|>" for name in check_tokens("language_tags", languages or ()))


def _languages_of(job: Job) -> set[str]:
    if isinstance(job.corpus, Languages):
        return set(job.corpus.sources)
    if not isinstance(job.corpus, Corpus):
        return set()
    if not job.corpus.rereadable:
        raise UsageError("finding the languages to tag takes a pass of its own, so the corpus must be files")
    return set().union(*map_blocks(_named, job.corpus, jobs=job.threads, client=job.client))


def _named(block: Block) -> set[str]:
    return set(filter(None, block.languages or ()))


def with_tags_found(spec: Spec, tags: tuple[str, ...]) -> Spec:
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
    return replace(spec, vocabulary=vocabulary, steps=with_protected(spec.steps, tokens), special=special)
