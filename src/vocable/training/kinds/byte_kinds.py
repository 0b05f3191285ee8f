"""Training BPE over raw bytes: GPT's way, and dlib's."""

from dataclasses import replace

from vocable import limits, patterns
from vocable.counting.job import Cuts, Job
from vocable.counting.trainers import join_merges, learn_merges
from vocable.errors import SizeError
from vocable.formats import byte_level
from vocable.formats.toolkits import dlib
from vocable.spec import Bpe, Case, Protect, ProtectedToken, Spec, Split, Step
from vocable.training import normalization
from vocable.training.options import Options
from vocable.training.reserved_ids import Entry, ReservedIds
from vocable.vocabulary import Kind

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
    steps += (Split(options.pattern or patterns.GPT2),)

    # Special tokens that the corpus spells out, such as a mark between documents, teach nothing.
    matching = (Protect(tuple(ProtectedToken(token, 0) for token in fixed.symbols)),) if fixed.symbols else ()
    words = job.count_words(matching + steps, Cuts(digits=options.split_digits)).words.take_words(_BYTES, True)
    longest, reserved = options.max_piece_length or limits.TOKEN_BYTES, [token.encode() for token in fixed.symbols]
    merges = learn_merges(job, words, [1] * len(_BYTES), room, longest, reserved)

    entries = fixed.arrange(list(map(Entry, join_merges(_BYTES, merges))))
    ids = [token_id for token_id, entry in enumerate(entries) if entry.kind == Kind.NORMAL]
    added = {entry.data.decode(): token_id for token_id, entry in enumerate(entries) if entry.kind != Kind.NORMAL}
    triples = ((ids[left], ids[right], ids[joined]) for joined, (left, right) in enumerate(merges, len(_BYTES)))
    tokens = [entry.data if entry.kind == Kind.NORMAL else None for entry in entries]
    spec = byte_level.build("byte-level BPE", tokens, steps, Bpe("merges", byte_level.pack_merges(triples)), added)
    roles = {role: name for role, names in _SPECIAL_NAMES.items() for name in reversed(names) if name in added}
    spec = replace(spec, roles=tuple((role, added[name]) for role, name in (roles | dict(options.roles or {})).items()))
    if not options.user_defined_symbols:
        return spec
    symbols = options.user_defined_symbols
    matched = [ProtectedToken(token, i, special=token not in symbols) for token, i in added.items()]
    special = tuple(token.id for token in matched if token.special)
    return replace(spec, steps=(Protect(tuple(matched)), *steps), special=special)
