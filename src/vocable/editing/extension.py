"""Adding tokens to a vocabulary: given ones, or ones learned from a corpus."""

from collections.abc import Iterable
from dataclasses import replace

from vocable import limits
from vocable._util.arguments import check_coverage, check_integer, check_tokens
from vocable._util.options import option
from vocable.counting.job import Counts, Cuts, Job
from vocable.counting.trainers import LONGEST_PIECE, learn_merges, learn_pieces
from vocable.editing.bare_model import BareModel, renumber_merges, reorder_tokens, split_units
from vocable.editing.given_tokens import check_given, grow_by_tokens, raise_given, raise_hidden
from vocable.editing.growth import Extended, Growth
from vocable.editing.merging import merge_vocabularies
from vocable.editing.superwords import MOST_WORDS, across_words, check_share, spell_in_tokens
from vocable.engine.base import BaseTokenizer
from vocable.errors import SizeError, UnsupportedError, UsageError
from vocable.formats.tables.symbols import NOT_IN_A_TABLE
from vocable.spec import Bpe, Characters, MarkSpaces, PieceNormalize, Prepend, Spec, Split, Unigram, WordPiece, Words
from vocable.vocabulary import SPACE_MARK, Kind


def extend(
    tokenizer: BaseTokenizer,
    tokens: Iterable[str] | BaseTokenizer | None,
    job: Job | None,
    size: int | None,
    *,
    special: bool = False,
    before_special: bool = False,
    character_coverage: float = 1.0,
    superwords: float = 0.0,
    max_token_words: int = MOST_WORDS,
) -> Extended:
    """Return `tokenizer` with `tokens` added, and then with tokens learned from `job` up to `size` in all."""
    if tokens is None and job is None:
        raise UsageError("extend needs tokens to add, or a corpus to learn them from")
    if job is None and (size is not None or superwords):
        raise UsageError(f"{'a size needs' if size else 'superwords need'} a corpus to learn tokens from")
    if job is not None and size is None and not isinstance(tokenizer.spec.segmenter, Characters):
        raise UsageError(f"learning from a corpus needs the new total size: pass {option('size')}")
    size = None if size is None else check_integer("size", size, 1, limits.ID_LIMIT)
    are_named = tokens is not None and not isinstance(tokens, BaseTokenizer)
    if special and not are_named:
        raise UsageError(f"only tokens that are given by name can be added with {option(special=True)}")
    given = check_tokens("tokens", tokens, distinct=False) if are_named else ()
    if isinstance(tokens, BaseTokenizer):
        growth = merge_vocabularies(tokenizer, tokens)
    elif given and not special:
        growth = grow_by_tokens(tokenizer, given)
    else:
        growth = Growth(tokenizer.spec)
        for token in given:
            growth.add_special(token, tokenizer)
    if job is not None:
        have = tokenizer.vocab_size() + len(growth.replaces)
        if size is not None and size < have:
            raise SizeError(f"a size of {size} is too small: it is the new total, and there are {have} tokens already")
        room, coverage = (size or limits.ID_LIMIT) - have, check_coverage(character_coverage)
        if share := check_share(superwords):
            most_words = check_integer("max_token_words", max_token_words, 1, limits.TOKEN_BYTES)
            _learn_superwords(growth, job, room, share, most_words)
        else:
            _learn(growth, job, room, coverage)
        if tokens is not None and isinstance(tokenizer.spec.segmenter, Unigram):
            raise_given(growth, tokenizer, () if special else given)
            raise_hidden(growth)
        if size is not None and (most := tokenizer.vocab_size() + len(growth.replaces)) < size:
            raise SizeError(f"a size of {size} is too large: the most that this corpus gives is {most}")
    new = Extended(growth.spec(), growth.replaces, {})
    new = move_before_special(tokenizer.spec, new) if before_special else new
    check_given(tokenizer, BaseTokenizer(new.spec), given, special=special)
    return new


def _learn(growth: Growth, job: Job, room: int, coverage: float) -> None:
    spec, segmenter = growth.spec(), growth.old.segmenter
    if isinstance(segmenter, Bpe) and (segmenter.prefix or segmenter.suffix):
        raise UnsupportedError("cannot learn merges for a BPE model that marks the ends of words; give the tokens")
    counts = job.count_words(spec.steps, _infer_cuts(growth, spec))
    if isinstance(segmenter, Words | WordPiece):
        _learn_words(growth, counts, room)
        return
    alphabet, new = _choose_alphabet(growth, counts, room, coverage)
    room -= sum(unit not in growth.table.ids for unit in new)
    on_bytes, reserved = spec.vocabulary.on_bytes, [*growth.model.ids, *growth.table.ids]
    if isinstance(segmenter, Unigram):
        model = growth.model
        fixed = [(text, model.scores[i]) for text, i in model.ids.items() if model.kinds[i] == Kind.NORMAL]
        words = counts.words.take_words(alphabet, on_bytes)
        for text, score in learn_pieces(job, words, room, LONGEST_PIECE, reserved, fixed, sampled=counts.sampled):
            growth.add(text, score)
    for unit in new:
        growth.add(unit)
    if isinstance(segmenter, Bpe):
        _learn_merges(growth, job, counts, room)


def _infer_cuts(growth: Growth, spec: Spec) -> Cuts:
    """Return the cuts that the old pieces seem to have been trained with."""
    model, letters = growth.model, spec.vocabulary.spelling == "icefall"
    symbols = tuple(model.texts[i].decode(errors="ignore") for i in spec.own_pieces.ids_of_kind(Kind.USER_DEFINED))
    is_marked = any(isinstance(step, PieceNormalize | MarkSpaces | Prepend) for step in spec.steps)
    if spec.vocabulary.spelling == "gpt2" or not isinstance(spec.segmenter, Bpe | Unigram):
        return Cuts(characters=isinstance(spec.segmenter, Characters), symbols=symbols)
    suffix = any(isinstance(step, PieceNormalize) and step.whitespace_as_suffix for step in spec.steps)
    numbers = (text.removeprefix(SPACE_MARK.encode()) for text in model.ids if len(text) > 1)
    digits = not any(map(bytes.isdigit, numbers)) and all(b"%d" % digit in model.ids for digit in range(10))
    marked = is_marked or SPACE_MARK.encode() in model.ids
    return Cuts(whitespace=marked, scripts=marked, digits=digits, suffix=suffix, byte_letters=letters, symbols=symbols)


def _choose_alphabet(growth: Growth, counts: Counts, room: int, coverage: float) -> tuple[list[bytes], list[bytes]]:
    """Return the corpus's characters or bytes that will be tokens, and those of them that are not yet."""
    model, table, vocabulary = growth.model, growth.table, growth.old.vocabulary
    frequency: dict[bytes, int] = {}
    for character, count in counts.characters.items():
        for unit in split_units(character.encode(), vocabulary):
            frequency[unit] = frequency.get(unit, 0) + count
    barred = NOT_IN_A_TABLE if isinstance(growth.old.segmenter, Characters) else "\0"
    alphabet, new, left_out = [], [], 0
    uncovered = sum(frequency.values())
    may_stay_unknown = (1 - coverage) * uncovered
    for unit in sorted(frequency, key=lambda unit: (-frequency[unit], unit)):
        is_rare, uncovered = uncovered <= may_stay_unknown, uncovered - frequency[unit]
        if (unit in model.ids and not model.is_normal(unit)) or (is_rare and unit not in table.ids):
            continue
        if unit not in model.ids and not vocabulary.on_bytes and unit.decode() in barred:
            continue
        if unit not in table.ids and room == 0:
            left_out += 1
            continue
        room -= unit not in table.ids
        alphabet.append(unit)
        new += [] if unit in model.ids and unit in table.ids else [unit]
    if left_out and not growth.old.unknown.byte_fallback:
        raise SizeError(
            f"the size is too small by {left_out:,}: the rarest of the corpus's characters would stay unknown. "
            f"To leave rare ones out, pass {option('character_coverage')}."
        )
    return alphabet, new


def _learn_merges(growth: Growth, job: Job, counts: Counts, room: int, most_words: int = limits.TOKEN_BYTES) -> None:
    """Carry on BPE training from where the old merges leave the corpus."""
    spec = growth.spec()
    words, texts, _ = spell_in_tokens(spec, counts, job.threads)
    sizes = [len(text) if spec.vocabulary.on_bytes else len(text.decode()) for text in texts]
    longest = limits.TOKEN_BYTES if spec.vocabulary.spelling == "gpt2" else LONGEST_PIECE
    for left, right in learn_merges(
        job, words, sizes, room, longest, [*growth.model.ids, *growth.table.ids], most_words
    ):
        texts.append(texts[left] + texts[right])
        growth.merge(texts[left], texts[right])


def _learn_superwords(growth: Growth, job: Job, room: int, share: float, most_words: int) -> None:
    spec, bpe, size = growth.spec(), growth.old.segmenter, len(growth.model.texts)
    if (
        spec.vocabulary.spelling != "gpt2"
        or not isinstance(bpe, Bpe)
        or bpe.rank != "merges"
        or bpe.prefix + bpe.suffix
    ):
        raise UnsupportedError(
            "superwords are for byte-level BPE with a list of merges. Convert a rank file to a tokenizer.json first."
        )
    runs = job.count_words(across_words(spec.steps), Cuts())
    new = _choose_alphabet(growth, runs, room, 1.0)[1]
    for byte in new:
        growth.add(byte)
    if within := round((room - len(new)) * (1 - share)):
        splits = tuple(step for step in spec.steps if isinstance(step, Split))
        _learn_merges(growth, job, runs.split_further(splits, Cuts(), job.threads), within)
    growth.old = replace(growth.old, steps=across_words(growth.old.steps), segmenter=replace(bpe, whole_spans=False))
    _learn_merges(growth, job, runs, size + room - len(growth.model.texts), most_words)


def _learn_words(growth: Growth, counts: Counts, room: int) -> None:
    """Add the whole words that are unknown, the most frequent first, and then those that save the most tokens."""
    bare, unknown = BareModel(growth.spec()), growth.old.unknown.id
    segmenter = growth.old.segmenter
    listed = set(segmenter.words) if isinstance(segmenter, Words) else set()
    longest = segmenter.max_characters if isinstance(segmenter, WordPiece) else limits.TOKEN_BYTES // 4
    ranked = []
    for word, count in counts.list_words():
        if word not in growth.table.ids and word not in listed and len(word.decode()) <= longest:
            ids = bare.cut(word)
            ranked.append((ids not in ([], [unknown]), -count * max(len(ids) - 1, 1), word))
    for _, _, word in sorted(ranked)[:room]:
        growth.add(word)


def move_before_special(old: Spec, new: Extended) -> Extended:
    """Return `new`, which is `old` with tokens appended, with those tokens before the special ones that end `old`."""
    spec, first, end = new.spec, _find_trailing_specials(old), len(old.vocabulary)
    order = [*range(first), *range(end, len(spec.vocabulary)), *range(first, end)]
    new_ids = {was: now for now, was in enumerate(order)} | {len(order): len(order)}  # NeMo's blank stays last
    vocabulary, kinds = reorder_tokens(spec.vocabulary, order), spec.vocabulary.kinds
    segmenter = spec.segmenter
    if isinstance(segmenter, Bpe) and spec.pieces is None:
        segmenter = renumber_merges(segmenter, new_ids)
    return Extended(
        replace(spec.renumbered(new_ids), vocabulary=vocabulary, segmenter=segmenter),
        {new_ids[i]: old_ids for i, old_ids in new.replaces.items()},
        {i: new_ids[i] for i in range(first, end) if new_ids[i] != i and kinds[i] != Kind.GAP},
    )


def _find_trailing_specials(spec: Spec) -> int:
    # Added tokens may lie among them: in a tokenizer.json, Whisper's timestamps are not marked as special.
    special, kinds = set(spec.special), spec.vocabulary.kinds
    first = len(kinds)
    for token_id in reversed(range(len(kinds))):
        if token_id in special:
            first = token_id
        elif kinds[token_id] not in (Kind.ADDED, Kind.CONTROL, Kind.GAP):
            break
    return first
