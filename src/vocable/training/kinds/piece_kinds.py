"""Training what SentencePiece runs: unigram, BPE, icefall's byte BPE, and its char and word models."""

import math
from dataclasses import replace

from vocable import limits, patterns
from vocable._util.options import option
from vocable.counting.job import Counts, Cuts, Job
from vocable.counting.parity import learn_fair_merges
from vocable.counting.trainers import LONGEST_PIECE, join_merges, learn_merges, learn_pieces, round_to_float32
from vocable.errors import UsageError
from vocable.formats import overrides
from vocable.formats.sentencepiece import icefall, pieces
from vocable.spec import PieceNormalize, Ranges, SpaceAround, Spec, Step
from vocable.training import normalization
from vocable.training.options import Options
from vocable.training.reserved_ids import Entry, ReservedIds, choose_alphabet
from vocable.vocabulary import SPACE_MARK, Kind, Vocabulary

UTF8_BYTES = tuple(bytes([byte]) for byte in range(0xF5) if byte not in (0xC0, 0xC1))
_WIDE_CJK_BUT_HANGUL: Ranges = (
    (0x2E80, 0x312F),
    (0x3190, 0xA4CF),
    (0xA840, 0xA95F),
    (0xA980, 0xABFF),
    *((0xF900, 0xFAFF), (0xFE30, 0xFE4F), (0xFF65, 0xFF9F), (0x20000, 0x2FFFF)),
)
_MODEL_TYPES: dict[str, pieces.ModelType] = {"bpe": "bpe", "sp-char": "char", "sp-word": "word"}


def learn(job: Job, options: Options) -> Spec:
    """Return the Spec that `train` gives for one of these kinds."""
    if options.kind in ("sp-char", "sp-word"):
        return _learn_whole(job, options)
    fixed, normalizer, on_bytes = ReservedIds(options), _make_normalizer(options), options.kind == "bbpe"
    build = _build_for_wenet if options.preset == "wenet" else _build

    decides_korean = options.keep_korean_spaces is None
    if decides_korean:
        options = options._replace(keep_korean_spaces=options.preset != "icefall")
    alphabet: list[bytes] = []

    def set_alphabet(counts: Counts) -> None:
        if on_bytes:
            alphabet[:] = [byte for byte in UTF8_BYTES if byte.decode("latin-1") not in fixed.kinds or byte > b"\x7f"]
        else:
            alphabet[:] = [character.encode() for character in _choose_characters(counts, options, fixed)]
        advice = f"Or leave rare characters out, with {option('character_coverage')}."
        fixed.room(len(alphabet), advice="" if on_bytes else advice)

    cuts = Cuts(
        whitespace=options.split_by_whitespace,
        scripts=options.split_by_script,
        numbers=options.split_by_number,
        digits=options.split_digits,
        suffix=options.whitespace_as_suffix,
        space_runs=options.whitespace_pieces,
        byte_letters=on_bytes,
        symbols=fixed.symbols,
    )
    counting = build(_list_reserved(fixed), options, normalizer).steps, cuts
    counts = job.count_words(*counting, check=set_alphabet)
    if decides_korean and not any("가" <= character <= "힣" for character in counts.characters):
        options = options._replace(keep_korean_spaces=False)  # icefall's own steps, which a .model stands for
    room, longest = fixed.room(len(alphabet)), options.max_piece_length or LONGEST_PIECE
    words, reserved = counts.words.take_words(alphabet, on_bytes), [token.encode() for token in fixed.kinds]
    if options.kind == "bpe":
        if job.parity is None:
            merges = learn_merges(job, words, [1] * len(alphabet), room, longest, reserved)
        else:
            merges = learn_fair_merges(job, counting, alphabet, room, longest, reserved, on_bytes=False)
        texts = join_merges(alphabet, merges)
        scored = [(text, float(-rank)) for rank, text in enumerate(texts[len(alphabet) :] + alphabet)]
    else:
        scored = learn_pieces(job, words, room, longest, reserved, sampled=counts.sampled)
    if options.preset == "wenet":
        scored.sort()
    return build(fixed.arrange([Entry(text, score=score) for text, score in scored]), options, normalizer)


def _learn_whole(job: Job, options: Options) -> Spec:
    """Return a model whose pieces are the most frequent characters or words."""
    is_char = options.kind == "sp-char"
    if not is_char:  # a word comes with its metaspace
        marked = (SPACE_MARK + s.removeprefix(SPACE_MARK) for s in options.user_defined_symbols)
        both = (symbol for pair in zip(options.user_defined_symbols, marked, strict=True) for symbol in pair)
        options = options._replace(user_defined_symbols=tuple(dict.fromkeys(both)))
    fixed = ReservedIds(options._replace(exact_size=options.exact_size and not is_char))
    normalizer = _make_normalizer(options)
    steps = _build(_list_reserved(fixed), options, normalizer).steps
    counts: Counts = job.count_words(steps, Cuts(characters=is_char, symbols=fixed.symbols if is_char else ()))
    alphabet = _choose_characters(counts, options, fixed)
    if is_char:
        shares = counts.languages.values()
        found = [(c.encode(), math.ceil(sum(rate * own.get(c, 0) for rate, own in shares)) or 1) for c in alphabet]
    else:
        known = set(alphabet)
        found = [
            (word, count)
            for word, count in counts.list_words()
            if count >= options.min_count and len(word) <= limits.TOKEN_BYTES
            if (text := word.decode(errors="replace")) not in fixed.kinds and known.issuperset(text)
        ]
        found.sort(key=lambda pair: (-pair[1], pair[0]))
    total = sum(count for _, count in found)
    if options.vocab_size is not None:
        found = found[: fixed.room(1) + 1]
    entries = [Entry(text, score=round_to_float32(math.log(count / total))) for text, count in found]
    return _build(fixed.arrange(entries), options, normalizer)


def _choose_characters(counts: Counts, options: Options, fixed: ReservedIds) -> list[str]:
    # SentencePiece cannot load a piece that holds NUL, and a space never reaches its model.
    return choose_alphabet(counts.languages, options, {"\0", " ", *fixed.kinds})


def _list_reserved(fixed: ReservedIds) -> list[Entry]:
    return [Entry(token.encode(), kind) for token, kind in fixed.kinds.items()]


def _make_normalizer(options: Options) -> PieceNormalize:
    if options.preset == "wenet" and (options.kind == "bbpe" or options.case in ("lower", "keep")):
        raise UsageError("WeNet's BPE is a unigram or bpe model that always upper-cases. Leave out the preset.")
    # The case goes into the character map, so that a .model carries it. Byte BPE and WeNet have steps for it.
    case = None if options.preset == "wenet" else options.case
    rule = "nmt_nfkc" if options.normalization is None else options.normalization
    return replace(
        PieceNormalize() if options.kind == "bbpe" else normalization.piece_normalizer(rule, case),
        add_dummy_prefix=options.add_dummy_prefix,
        remove_extra_whitespaces=options.remove_extra_whitespaces,
        whitespace_as_suffix=options.whitespace_as_suffix,
    )


def _build(entries: list[Entry], options: Options, normalizer: PieceNormalize) -> Spec:
    texts, kinds, scores = zip(*entries, strict=True)
    roles = {**pieces.ROLE_PIECES, **(options.roles or {})}
    if options.kind != "bbpe":
        model_type = _MODEL_TYPES.get(options.kind, "unigram")
        return pieces.build(Vocabulary.of(texts, kinds, scores), model_type, normalizer, role_pieces=roles)
    spaced = SpaceAround(_WIDE_CJK_BUT_HANGUL if options.keep_korean_spaces else patterns.WIDE_CJK)
    own: list[Step] = [spaced if isinstance(step, SpaceAround) else step for step in icefall.STEPS]
    steps = (*normalization.steps(options.normalization), *own)
    vocabulary = Vocabulary.of(texts, kinds, scores, spelling="icefall")
    spec = icefall.build(vocabulary, "unigram", normalizer, steps=steps, role_pieces=roles)
    return spec if options.case is None else overrides.with_case(spec, options.case)


def _build_for_wenet(entries: list[Entry], options: Options, normalizer: PieceNormalize) -> Spec:
    """Return WeNet's pair: `entries` as the table, over a model with SentencePiece's usual first pieces."""
    from vocable.formats.tables.symbols import Table  # late, as these three import most readers
    from vocable.formats.toolkits import wenet
    from vocable.training.kinds.char_kind import non_language_symbols

    usual = [Entry(b"<unk>", Kind.UNKNOWN), Entry(b"<s>", Kind.CONTROL), Entry(b"</s>", Kind.CONTROL)]
    own = [entry for entry in entries if entry.kind in (Kind.NORMAL, Kind.BYTE)]
    own.sort(key=lambda entry: -entry.score)
    taken = {entry.data for entry in own}
    model = _build([entry for entry in usual if entry.data not in taken] + own, options, normalizer)
    table = Table.of([entry.data.decode() for entry in entries])
    spec = wenet.bpe(model, table, non_language_symbols(options), unk=options.unk_token or "")
    return replace(spec, special=table.special([*(options.special_tokens or ()), options.unk_token]))
