"""A reference reader of SentencePiece models, on real protobuf. Its types are loose, so tests can write bad values."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from vocable.vocabulary import Vocabulary

# Each field's number, name, type and default. "*" marks a repeated one.
MESSAGES: dict[str, list[tuple[int, str, str, Any]]] = {
    "Piece": [(1, "piece", "bytes", b""), (2, "score", "float", 0), (3, "type", "int32", 1)],
    "Trainer": [
        (3, "model_type", "int32", 1),
        (4, "vocab_size", "int32", 0),
        (24, "treat_whitespace_as_suffix", "bool", False),
        (35, "byte_fallback", "bool", False),
        (40, "unk_id", "int32", 0),
        (41, "bos_id", "int32", 0),
        (42, "eos_id", "int32", 0),
        (43, "pad_id", "int32", 0),
        (44, "unk_surface", "bytes", " ⁇ ".encode()),
        (45, "unk_piece", "bytes", b""),
        (46, "bos_piece", "bytes", b""),
        (47, "eos_piece", "bytes", b""),
        (48, "pad_piece", "bytes", b""),
    ],
    "Normalizer": [
        (1, "name", "bytes", b""),
        (2, "precompiled_charsmap", "bytes", b""),
        (3, "add_dummy_prefix", "bool", True),
        (4, "remove_extra_whitespaces", "bool", True),
        (5, "escape_whitespaces", "bool", True),
    ],
    "Model": [
        (1, "pieces", "*Piece", None),
        (2, "trainer", "Trainer", None),
        (3, "normalizer", "Normalizer", None),
        (5, "denormalizer", "Normalizer", None),
    ],
}


@dataclass(frozen=True)
class Parsed:
    """A model file's content. The settings have the fields in MESSAGES as attributes."""

    vocabulary: Vocabulary  # a type that is out of range is Kind.GAP
    trainer: Any
    normalizer: Any  # None if the file has none
    denormalizer: Any


@cache
def _pool() -> Any:
    from google.protobuf import descriptor_pb2, descriptor_pool

    file = descriptor_pb2.FileDescriptorProto(name="vocable_pieces.proto")
    for name, fields in MESSAGES.items():
        described = file.message_type.add(name=name)
        for number, field_name, kind, default in fields:
            field: Any = described.field.add(name=field_name, number=number)
            field.label = field.LABEL_REPEATED if kind.startswith("*") else field.LABEL_OPTIONAL
            if (kind := kind.lstrip("*")) in MESSAGES:
                field.type, field.type_name = field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = getattr(field, f"TYPE_{kind.upper()}")
            if default:
                field.default_value = (
                    "".join(map(r"\{:03o}".format, default)) if kind == "bytes" else str(default).lower()
                )
    pool: Any = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    return pool


def message(name: str, data: bytes = b"") -> Any:
    """Return the message `name`, parsed from `data`. Raises protobuf's DecodeError."""
    from google.protobuf import message_factory

    return message_factory.GetMessageClass(_pool().FindMessageTypeByName(name)).FromString(data)


def parse(data: bytes) -> Parsed | None:
    """Return the content of a model file, or None if it is not valid protobuf."""
    from google.protobuf.message import DecodeError

    try:
        model = message("Model", data)
    except DecodeError:
        return None
    kinds = (piece.type * (0 < piece.type < 7) for piece in model.pieces)
    return Parsed(
        Vocabulary.of([piece.piece for piece in model.pieces], kinds, (piece.score for piece in model.pieces)),
        model.trainer,
        model.normalizer if model.HasField("normalizer") else None,
        model.denormalizer,
    )
