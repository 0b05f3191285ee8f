"""SentencePiece's `.model` files.

Unigram, BPE, char and word models, with the character map, every whitespace option, user-defined, control and
unused pieces, byte fallback and the denormalizer. The reference is sentencepiece 0.2.3. Releases up to 0.2.1, which
ESPnet and icefall pin, break a few unigram ties otherwise (`7 00 0` for `7 0 00`): pass
`ties="sentencepiece-0.2.1"`. A file that ends before its normalizer settings is refused as cut short.
"""

from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from vocable import limits
from vocable.errors import FormatError, UnsupportedError, shown
from vocable.formats.format_entry import LoadOptions, Match
from vocable.formats.messages import describe
from vocable.formats.sentencepiece import byte_letters, model_proto, model_scan, pieces
from vocable.formats.source_file import File
from vocable.spec import NO_ID, PieceNormalize, Spec, Unigram
from vocable.vocabulary import SPACE_MARK, Kind, Vocabulary

MODEL_TYPES: dict[int, pieces.ModelType] = {1: "unigram", 2: "bpe", 3: "word", 4: "char"}
BYTE_BPE = {"bbpe": True, "sentencepiece": False}  # whether each `format=` means icefall's byte BPE


def recognise(file: File) -> Match:
    """Identify a model by its first piece."""
    # A folder's damaged model or git-lfs pointer must be reported, and not passed over for the table beside it.
    is_meant = file.siblings and file.name.endswith("model") and file.head.startswith((b"\n", b"version https"))
    return Match.CERTAIN if is_meant or _starts_with_piece(file.head) else Match.NO


def _starts_with_piece(data: bytes) -> bool:
    """Return whether `data` opens as a model does: a piece, holding its text and then its score or type."""
    if len(data) < 5 or data[0] != 0x0A:
        return False
    if data[1] >= 0x80:  # a long piece, whose length takes two bytes
        return data[2] < 0x40 and data[3] == 0x0A
    return data[2] == 0x0A and data[1] - data[3] in (4, 7, 9) and data[4 + data[3] :][:1] in (b"\x15", b"\x18", b"")


def read_file(file: File, options: LoadOptions) -> Spec:
    """Return the Spec of a model file. Raises as `read` does."""
    return read(file.data, where=file.where, byte_bpe=BYTE_BPE.get(options.format or ""))


def read(data: bytes, *, where: str, byte_bpe: bool | None = None) -> Spec:
    """Return the Spec of a model file. `byte_bpe` settles whether it is icefall's byte BPE.

    Raises FormatError for a file that is damaged or that SentencePiece would refuse.
    """
    vocabulary, (trainer, normalizer, denormalizer) = _parse(data, where)
    if trainer.model_type not in MODEL_TYPES:
        raise UnsupportedError(f"{where}: SentencePiece's model type {trainer.model_type} is not known")
    _check_fallback(vocabulary, trainer.byte_fallback, where)
    model_type = MODEL_TYPES[trainer.model_type]
    spec = pieces.build(
        vocabulary,
        model_type,
        replace(_make_normalizer(normalizer), whitespace_as_suffix=trainer.treat_whitespace_as_suffix),
        unknown_text=trainer.unk_surface.decode(errors="replace"),
        role_pieces={
            role: getattr(trainer, f"{role}_piece").decode(errors="replace") or piece
            for role, piece in pieces.ROLE_PIECES.items()
        },
        denormalizer=_make_normalizer(denormalizer) if denormalizer.precompiled_charsmap else None,
    )
    if byte_bpe is None and not vocabulary.tokens.blob.replace(SPACE_MARK.encode(), b"").isascii():
        byte_bpe = byte_letters.decide_byte_bpe(map(bytes.decode, vocabulary.tokens), where=where)
    if byte_bpe:
        from vocable.formats.sentencepiece import icefall  # late, as it needs the steps' classes

        return icefall.from_letters(spec, model_type, where=where)
    return spec


def _parse(data: bytes, where: str) -> tuple[Vocabulary, list[Any]]:
    """Return the checked pieces and the settings, as `model_scan.scan` gives them."""
    # A piece and its text each start with this byte, which bounds what parsing allocates.
    if len(data) > 3 * limits.ID_LIMIT:
        limits.check(data.count(b"\n") // 3, limits.ID_LIMIT, what="the number of pieces, roughly,", where=where)
    try:
        vocabulary, settings, is_checked = model_scan.scan(data)
    except ValueError as error:
        raise FormatError(f"{where}: the SentencePiece model is cut short or damaged: {error}") from None
    (trainer, normalizer, _), size = settings, len(vocabulary)
    limits.check(size, limits.ID_LIMIT, what="the number of pieces", where=where)
    # The settings follow the pieces, so a file cut between two fields would parse, and give other ids.
    if not size or normalizer is None:
        raise FormatError(f"{where}: the SentencePiece model is cut short: it has {size} pieces, no normalizer")
    if is_checked:
        return vocabulary, settings
    tokens, kinds = list(vocabulary.tokens), vocabulary.kinds
    if trainer.byte_fallback and b"\0" in tokens:  # Some converters add this piece, and SentencePiece ignores it.
        at = tokens.index(b"\0")
        kinds = kinds[:at] + bytes([Kind.UNUSED]) + kinds[at + 1 :]
    _check_pieces(tokens, vocabulary.score_list(), kinds, where)
    return replace(vocabulary, kinds=kinds), settings


def _make_normalizer(message: Any) -> PieceNormalize:
    return PieceNormalize(
        message.precompiled_charsmap,
        message.name.decode(errors="replace"),
        add_dummy_prefix=message.add_dummy_prefix,
        remove_extra_whitespaces=message.remove_extra_whitespaces,
        escape_whitespaces=message.escape_whitespaces,
    )


def _check_pieces(tokens: list[bytes], scores: Sequence[float], kinds: bytes, where: str) -> None:
    def refuse(token_id: int, cause: str) -> FormatError:
        return FormatError(f"{where}: piece {token_id}, {shown(tokens[token_id].decode(errors='replace'))}, {cause}")

    joined = b"\n".join(tokens)
    try:
        joined.decode()
    except UnicodeDecodeError:
        bad = next(i for i, token in enumerate(tokens) if token.decode(errors="ignore").encode() != token)
        raise refuse(bad, "is not UTF-8") from None
    if bad_kinds := kinds.translate(None, bytes(range(Kind.NORMAL, Kind.BYTE + 1))):
        raise refuse(kinds.index(bad_kinds[0]), "has no valid type")
    for token_id, score in enumerate(scores):
        if not abs(score) < float("inf"):
            raise refuse(token_id, "has no finite score")
    distinct = set(tokens)
    if b"" in distinct:
        raise refuse(tokens.index(b""), "is empty")
    if len(distinct) < len(tokens):
        # SentencePiece keeps reserved pieces apart, so one of them may be spelled like an ordinary piece.
        keys = [
            (token, kind in (Kind.UNKNOWN, Kind.CONTROL, Kind.BYTE)) for token, kind in zip(tokens, kinds, strict=True)
        ]
        key, count = Counter(keys).most_common(1)[0]
        if count > 1:
            raise refuse(keys.index(key, keys.index(key) + 1), f"repeats piece {keys.index(key)}")


def _check_fallback(vocabulary: Vocabulary, byte_fallback: bool, where: str) -> None:
    unknown = vocabulary.kinds.count(Kind.UNKNOWN)
    if unknown > 1 or not (unknown or byte_fallback):
        raise FormatError(f"{where}: a model needs one unknown piece, but this one has {unknown}")
    found = {vocabulary.token(token_id) for token_id in vocabulary.ids_of_kind(Kind.BYTE)}
    if found != {f"<0x{byte:02X}>" for byte in range(256 * byte_fallback)}:
        needs = "the 256 byte pieces <0x00> to <0xFF>" if byte_fallback else "no byte pieces"
        raise FormatError(f"{where}: byte_fallback is {byte_fallback}, which needs {needs}, but there are {len(found)}")


def write(spec: Spec) -> bytes:
    """Return `spec` as a model file. Of its steps, the file holds only the PieceNormalize.

    Byte BPE is written in icefall's letters. Raises UnsupportedError for what a model file cannot hold.
    """
    model_type, normalizer = _find_type_and_normalizer(spec)
    vocabulary, scores = spec.vocabulary, spec.vocabulary.score_list() or [0.0] * len(spec.vocabulary)
    model = model_proto.message("ModelProto")
    for piece, kind, score in zip(vocabulary.spelled(), vocabulary.kinds, array("f", scores), strict=True):
        if kind in (Kind.GAP, Kind.ADDED) or not piece or "\0" in piece:
            what = "is a gap" if kind == Kind.GAP else f"is {shown(piece)}, which is outside the model or holds no text"
            raise UnsupportedError(f"a model file has a piece at every id, but {len(model.pieces)} {what}")
        model.pieces.add(piece=piece, score=score, type=None if kind == Kind.NORMAL else kind)
    trainer = model.trainer_spec
    trainer.model_type, trainer.vocab_size = model_type, len(vocabulary)
    trainer.byte_fallback = spec.unknown.byte_fallback
    trainer.treat_whitespace_as_suffix = normalizer.whitespace_as_suffix
    for role, token_id in (
        dict.fromkeys(pieces.ROLE_PIECES, NO_ID) | pieces.own_roles(spec) | {"unk": spec.unknown.id}
    ).items():
        if role in ("unk", *pieces.ROLE_PIECES):
            setattr(trainer, f"{role}_id", token_id)
            if token_id != NO_ID:
                setattr(trainer, f"{role}_piece", vocabulary.token(token_id))
    if vocabulary.spelling == "icefall":
        normalizer = replace(normalizer, escape_whitespaces=True)
    elif spec.decoder.unknown_text is not None:
        trainer.unk_surface = spec.decoder.unknown_text
    for message, options in ((model.normalizer_spec, normalizer), (model.denormalizer_spec, spec.decoder.denormalize)):
        if options is not None:
            message.name, message.precompiled_charsmap = options.name, options.charsmap
            for option in ("add_dummy_prefix", "remove_extra_whitespaces", "escape_whitespaces"):
                setattr(message, option, getattr(options, option))
    return bytes(model.SerializeToString())


def _find_type_and_normalizer(spec: Spec) -> tuple[int, PieceNormalize]:
    if spec.pieces is not None:
        raise UnsupportedError("its ids come from a separate symbol table, which a model file cannot hold")
    normalizer = next((step for step in spec.steps if isinstance(step, PieceNormalize)), None)
    segmenter = Unigram() if spec.segmenter == Unigram("sentencepiece-0.2.1") else spec.segmenter
    model_type = next((n for n, name in MODEL_TYPES.items() if pieces.SEGMENTERS[name] == segmenter), None)
    if normalizer is None or model_type is None or spec.vocabulary.spelling == "gpt2":
        part = "its way of treating spaces" if model_type and normalizer is None else describe(spec.segmenter)
        raise UnsupportedError(f"SentencePiece has nothing like {part}")
    return model_type, normalizer
