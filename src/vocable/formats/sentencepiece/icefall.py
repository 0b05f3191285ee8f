"""icefall's byte BPE: a SentencePiece model over letters that stand for bytes.

It gets the recipes' steps: upper case, spaces around CJK characters, and collapsed whitespace. A model that has
learned pieces with small letters keeps the case. `<blk>` is `blank_id`, and `<sos/eos>` is `bos_id` and `eos_id`, here
and in icefall's other models and tables. An unknown piece decodes as three spaces and broken bytes are dropped, as in
icefall.

A byte BPE model with byte fallback, a denormalizer, or a character map that changes the letters cannot run on
bytes. It loads with `format="sentencepiece"`, and then takes byte letters as its text.
"""

from collections.abc import Mapping
from dataclasses import replace

from vocable import patterns
from vocable._util.options import option
from vocable.engine import compiler
from vocable.errors import FormatError, UnsupportedError, shown
from vocable.formats.messages import prefix_errors
from vocable.formats.sentencepiece import pieces
from vocable.spec import Case, PieceNormalize, SpaceAround, Spec, Squeeze, Step
from vocable.vocabulary import LITERAL_KINDS, SPACE_MARK, Column, Kind, Vocabulary, byte_letters, unspell

STEPS: tuple[Step, ...] = (Case("upper"), SpaceAround(patterns.WIDE_CJK), Squeeze())
_IDENTITY = PieceNormalize()


def build(
    vocabulary: Vocabulary,
    model_type: pieces.ModelType = "unigram",
    normalizer: PieceNormalize = _IDENTITY,
    *,
    steps: tuple[Step, ...] = STEPS,
    unknown_text: str = pieces.UNKNOWN_SURFACE,
    role_pieces: Mapping[str, str] = pieces.ROLE_PIECES,
) -> Spec:
    """Return the Spec that runs `vocabulary`, in icefall's byte alphabet, after `steps` as the recipes do.

    Only the whitespace options of `normalizer` count.
    """
    spec = pieces.build(vocabulary, model_type, normalizer, role_pieces=role_pieces)
    spaces = replace(normalizer, charsmap=b"", name="identity", keep=(), escape_whitespaces=False)
    # icefall reads SentencePiece's ⁇ as a space, so with the two around it an unknown piece is three.
    unknown = unspell(unknown_text.replace("⁇", " ").replace(" ", SPACE_MARK), "icefall") or b""
    decoder = replace(spec.decoder, replace=(), broken="ignore", unknown_text=unknown.decode(errors="ignore"))
    return replace(spec, family="icefall byte BPE", steps=(*steps, spaces), decoder=decoder)


def from_letters(model: Spec, model_type: pieces.ModelType, *, where: str) -> Spec:
    """Return the byte BPE that a SentencePiece `model` over byte letters stands for.

    Raises FormatError if a piece is not in those letters, and UnsupportedError if it treats them as no bytes can be.
    """
    normalizer, vocabulary = model.steps[0], model.vocabulary
    assert isinstance(normalizer, PieceNormalize)
    changes_letters = prefix_errors(where, lambda: _changes_letters(normalizer.charsmap))
    obstacles = {
        "byte fallback": model.unknown.byte_fallback,
        "whole words for pieces": model_type == "word",
        "a denormalizer": model.decoder.denormalize is not None,
        "spaces that are not escaped": not normalizer.escape_whitespaces,
        "a character map that changes the letters": changes_letters,
    }
    for obstacle, present in obstacles.items():
        if present:
            raise UnsupportedError(
                f"{where}: a byte BPE model with {obstacle} cannot run on bytes. "
                f"With {option(format='sentencepiece')} it runs on byte letters."
            )
    tokens = []
    for token_id, piece in enumerate(vocabulary.spelled()):
        data = unspell(piece, "text" if vocabulary.kinds[token_id] in LITERAL_KINDS else "icefall")
        if data is None:
            raise FormatError(f"{where}: not byte BPE: piece {token_id}, {shown(piece)}, is not in icefall's letters")
        tokens.append(data)
    # A piece with a small letter in it was not learned from upper-cased text.
    learned = (data for data, kind in zip(tokens, vocabulary.kinds, strict=True) if kind == Kind.NORMAL and data[1:])
    is_cased = any(data != data.upper() for data in learned)
    return build(
        replace(vocabulary, tokens=Column.of(tokens), spelling="icefall"),
        model_type,
        normalizer,
        steps=tuple(step for step in STEPS if not (is_cased and isinstance(step, Case))),
        unknown_text=model.decoder.unknown_text or "",
        role_pieces={role: vocabulary.token(token_id) for role, token_id in pieces.own_roles(model).items()},
    )


def _changes_letters(charsmap: bytes) -> bool:
    letters = byte_letters("icefall").replace(SPACE_MARK, " ")
    pairs = "".join(letter + letter.join(letters) for letter in letters)
    only_map = PieceNormalize(
        charsmap, add_dummy_prefix=False, remove_extra_whitespaces=False, escape_whitespaces=False
    )
    return bool(charsmap) and compiler.normalize((only_map,), pairs) != pairs
