"""Training BPE over raw bytes: GPT's way, and dlib's."""

from dataclasses import replace

from vocable import limits, patterns
from vocable.counting.job import Counts, Cuts, Job
from vocable.counting.parity import learn_fair_merges
from vocable.counting.trainers import join_merges, learn_merges
from vocable.editing.superwords import across_words, spell_in_tokens
from vocable.errors import SizeError
from vocable.formats import byte_level
from vocable.spec import Bpe, Case, Protect, ProtectedToken, Spec, Split, Step
from vocable.training import normalization
from vocable.training.options import Options
from vocable.training.reserved_ids import Entry, ReservedIds

_BYTES = [bytes([byte]) for byte in range(256)]
# The usual names of each special token, in order of preference.
_SPECIAL_NAMES = {
    "bos": ("<|begin_of_text|>", "<|startoftext|>", "<|bos|>", "<bos>", "<s>", "[BOS]"),
    "eos": ("<|endoftext|>", "<|end_of_text|>", "<|eos|>", "<eos>", "</s>", "[EOS]", "<|im_end|>"),
    "pad": ("<|pad|>", "<|padding|>", "<pad>", "[PAD]"),
    "blank": ("<blank>", "<blk>"),
}


def learn(job: Job, options: Options) -> Spec:
    """Return the Spec that `train` gives for "bytelevel" or "dlib"."""
    return _learn_dlib(job, options) if options.kind == "dlib" else _learn_byte_level(job, options)


def _learn_dlib(job: Job, options: Options) -> Spec:
    from vocable.formats.toolkits import dlib

    size, least = options.vocab_size or 0, len(_BYTES) + len(dlib.SPECIAL_TOKENS)
    if size < least:
        raise SizeError(f"a size of {size} is too small: the least that works is {least}, for dlib's fixed tokens")
    if size > dlib.MAX_SIZE:
        raise SizeError(f"a size of {size} is too large: dlib's ids have 16 bits, so the most is {dlib.MAX_SIZE}")
    words = job.count_words((Split(patterns.DLIB_BLANKS, "removed"),), Cuts()).words.take_words(_BYTES, True)
    return dlib.build(learn_merges(job, words, [1] * len(_BYTES), size - least, limits.TOKEN_BYTES, ()))


def _learn_byte_level(job: Job, options: Options) -> Spec:
    fixed = ReservedIds(options)
    room = fixed.room(len(_BYTES))
    steps: tuple[Step, ...] = normalization.steps(options.normalization)
    if options.case == "upper" or options.case == "lower":
        steps += (Case("lower_each" if options.case == "lower" else "upper"),)  # the one that tokenizers has
    steps += (Split(options.pattern or patterns.O200K),)

    # Special tokens that the corpus spells out, such as a mark between documents, teach nothing.
    matching = (Protect(tuple(ProtectedToken(token, 0) for token in fixed.symbols)),) if fixed.symbols else ()
    counting = matching + steps, Cuts(digits=options.split_digits)
    longest, reserved = options.max_piece_length or limits.TOKEN_BYTES, [token.encode() for token in fixed.symbols]
    if options.superwords:
        runs = job.count_words(across_words(counting[0]), counting[1])
        merges = _learn_superwords(job, runs, steps[-1], options, room, longest, reserved)
        steps = across_words(steps)
    elif job.parity is not None:
        job.count_words(*counting)
        merges = learn_fair_merges(job, counting, _BYTES, room, longest, reserved, on_bytes=True)
    else:
        words = job.count_words(*counting).words.take_words(_BYTES, True)
        merges = learn_merges(job, words, [1] * len(_BYTES), room, longest, reserved)
    texts = join_merges(_BYTES, merges)
    entries = fixed.arrange([learned := Entry(b"")] * len(texts))  # an Entry for each would take a tenth of the time
    ids = [token_id for token_id, entry in enumerate(entries) if entry is learned]
    added = {entry.data.decode(): token_id for token_id, entry in enumerate(entries) if entry is not learned}
    triples = (
        (ids[left], ids[right], joined) for (left, right), joined in zip(merges, ids[len(_BYTES) :], strict=False)
    )
    tokens = list(map(dict(zip(ids, texts, strict=False)).get, range(len(entries))))
    spec = byte_level.build("byte-level BPE", tokens, steps, Bpe("merges", byte_level.pack_merges(triples)), added)
    roles = {role: name for role, names in _SPECIAL_NAMES.items() for name in reversed(names) if name in added}
    spec = replace(spec, roles=tuple((role, added[name]) for role, name in (roles | dict(options.roles or {})).items()))
    if not options.user_defined_symbols:
        return spec
    symbols = options.user_defined_symbols
    matched = [ProtectedToken(token, i, special=token not in symbols) for token, i in added.items()]
    special = tuple(token.id for token in matched if token.special)
    return replace(spec, steps=(Protect(tuple(matched)), *steps), special=special)


def _learn_superwords(
    job: Job, runs: Counts, split: Step, options: Options, room: int, longest: int, reserved: list[bytes]
) -> list[tuple[int, int]]:
    """Return merges within the words that `split` makes of `runs`, and then merges over whole runs."""
    words = runs.split_further((split,), Cuts(), job.threads).words.take_words(_BYTES, True)
    merges = learn_merges(job, words, [1] * len(_BYTES), round(room * (1 - options.superwords)), longest, reserved)
    triples = ((*pair, joined) for joined, pair in enumerate(merges, len(_BYTES)))
    early = byte_level.build("", join_merges(_BYTES, merges), (), Bpe("merges", byte_level.pack_merges(triples)), {})
    words, texts, needed = spell_in_tokens(early, runs, job.threads)
    # Without the split, some early merges never get their turn. They give their places to late ones.
    needed.update(range(len(_BYTES)))
    for joined in reversed(range(len(_BYTES), len(texts))):
        needed.update(merges[joined - len(_BYTES)] if joined in needed else ())
    room -= len(needed) - len(_BYTES)
    barred = [*reserved, *(texts[i] for i in needed)]
    merges += learn_merges(job, words, list(map(len, texts)), room, longest, barred, options.max_token_words)
    kept = [*sorted(needed), *range(len(texts), len(_BYTES) + len(merges))]
    new_ids = {old: new for new, old in enumerate(kept)}
    return [(new_ids[left], new_ids[right]) for left, right in (merges[i - len(_BYTES)] for i in kept[len(_BYTES) :])]
