"""The shape of a SentencePiece model as a Spec, apart from any file."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, TypeAlias

from vocable import spec as specs
from vocable.formats import role_names
from vocable.spec import (
    NO_ID,
    Bpe,
    Characters,
    Decoder,
    PieceNormalize,
    Segmenter,
    Spec,
    Unigram,
    Unknown,
    Words,
)
from vocable.vocabulary import SPACE_MARK, Kind, Vocabulary

ModelType: TypeAlias = Literal["unigram", "bpe", "word", "char"]
SEGMENTERS: dict[ModelType, Segmenter] = {
    "unigram": Unigram(),
    "bpe": Bpe("scores"),
    "word": Words(),
    "char": Characters(),
}
UNKNOWN_SURFACE = " ⁇ "
ROLE_PIECES = {"bos": "<s>", "eos": "</s>", "pad": "<pad>"}
_SPECIAL_IF_USER_DEFINED = ("<blk>", "<blank>", "<sos/eos>")
_IDENTITY = PieceNormalize()


def build(
    vocabulary: Vocabulary,
    model_type: ModelType = "unigram",
    normalizer: PieceNormalize = _IDENTITY,
    *,
    unknown_text: str = UNKNOWN_SURFACE,
    role_pieces: Mapping[str, str] = ROLE_PIECES,
    denormalizer: PieceNormalize | None = None,
) -> Spec:
    """Return the Spec that runs `vocabulary` as SentencePiece would.

    The pieces' kinds determine the unknown piece, byte fallback, the special ids, and what the normalizer keeps.
    `role_pieces` names the control pieces that are "bos", "eos" and "pad".
    """
    user_defined = {vocabulary.token(i): i for i in vocabulary.ids_of_kind(Kind.USER_DEFINED)}
    control = {vocabulary.token(i): i for i in vocabulary.ids_of_kind(Kind.CONTROL)}
    unknown = vocabulary.ids_of_kind(Kind.UNKNOWN)
    blanks = [user_defined[name] for name in _SPECIAL_IF_USER_DEFINED if name in user_defined]
    # icefall's models make these user-defined pieces, to which SentencePiece itself gives no role.
    named = {name: i for name, i in user_defined.items() if name in _SPECIAL_IF_USER_DEFINED}
    roles = role_names.by_name(named | {name: control[name] for name in ("<blk>", "<blank>") if name in control})
    roles |= {role: control[piece] for role, piece in role_pieces.items() if piece in control}
    normalizer = replace(normalizer, keep=tuple(user_defined))
    decoder = Decoder(
        ((SPACE_MARK, " "),),
        lead="marks" if normalizer.remove_extra_whitespaces else "one_mark" if normalizer.add_dummy_prefix else "keep",
        broken="each",
        unknown_text=unknown_text,
        denormalize=denormalizer,
    )
    return Spec(
        f"SentencePiece {'BPE' if model_type == 'bpe' else model_type}",
        vocabulary,
        (normalizer, *([specs.Split(SPACE_MARK, "merged_with_next", is_regex=False)] if model_type == "word" else [])),
        SEGMENTERS[model_type],
        Unknown(unknown[0] if unknown else NO_ID, fuse=True, byte_fallback=Kind.BYTE in vocabulary.kinds),
        decoder,
        special=tuple(sorted([*unknown, *control.values(), *blanks])),
        roles=tuple(roles.items()),
    )


def own_roles(spec: Spec) -> dict[str, int]:
    """Return the special-token ids of `spec` that a model file can hold, which are those of control pieces."""
    return {role: i for role, i in spec.roles if role in ROLE_PIECES and spec.vocabulary.kinds[i] == Kind.CONTROL}
