"""The fields of SentencePiece's ModelProto that vocable uses, as protobuf classes built at run time."""

from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# Each field is (number, name, type) or (number, name, type, default). "*" marks a repeated one.
_MESSAGES: dict[str, list[tuple[Any, ...]]] = {
    "Piece": [(1, "piece", "bytes"), (2, "score", "float"), (3, "type", "int32", "1")],
    "Trainer": [
        (3, "model_type", "int32", "1"),
        (4, "vocab_size", "int32"),
        (24, "treat_whitespace_as_suffix", "bool"),
        (35, "byte_fallback", "bool"),
        (40, "unk_id", "int32"),
        (41, "bos_id", "int32"),
        (42, "eos_id", "int32"),
        (43, "pad_id", "int32"),
        (44, "unk_surface", "bytes", r" \342\201\207 "),
        (45, "unk_piece", "bytes"),
        (46, "bos_piece", "bytes"),
        (47, "eos_piece", "bytes"),
        (48, "pad_piece", "bytes"),
    ],
    "Normalizer": [
        (1, "name", "bytes"),
        (2, "precompiled_charsmap", "bytes"),
        (3, "add_dummy_prefix", "bool", "true"),
        (4, "remove_extra_whitespaces", "bool", "true"),
        (5, "escape_whitespaces", "bool", "true"),
    ],
    "Model": [
        (1, "pieces", "*Piece"),
        (2, "trainer", "Trainer"),
        (3, "normalizer", "Normalizer"),
        (5, "denormalizer", "Normalizer"),
    ],
    # Two other views of the same bytes, which make no Python object for each piece. Protobuf merges the
    # repeats of a message that is declared single, so `Columns.pieces` holds all pieces and all scores.
    "PieceColumns": [(1, "pieces", "*bytes"), (2, "scores", "*float")],
    "Columns": [(1, "pieces", "PieceColumns")],
    "PieceType": [(3, "type", "int32")],
    "Types": [(1, "pieces", "*PieceType")],
}


@cache
def _pool() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="vocable_pieces.proto")
    for name, fields in _MESSAGES.items():
        described = file.message_type.add(name=name)
        for number, field_name, kind, *default in fields:
            field: Any = described.field.add(name=field_name, number=number)
            field.label = field.LABEL_REPEATED if kind.startswith("*") else field.LABEL_OPTIONAL
            if (kind := kind.lstrip("*")) in _MESSAGES:
                field.type, field.type_name = field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = getattr(field, f"TYPE_{kind.upper()}")
            if default:
                field.default_value = default[0]
    pool: Any = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    return pool


def message(name: str, data: bytes = b"") -> Any:
    """Return the message `name`, parsed from `data`. Raises protobuf's DecodeError."""
    return message_factory.GetMessageClass(_pool().FindMessageTypeByName(name)).FromString(data)


def columns(data: bytes) -> tuple[list[bytes], list[float], bytes]:
    """Return the pieces of a model, their scores and their types. A type that is out of range is 0."""
    merged, typed = message("Columns", data).pieces, message("Types", data)
    typed.DiscardUnknownFields()
    # Each piece is now `0A 00` for the default type, or `0A 02 18` and its type.
    types = typed.SerializeToString().replace(b"\n\x00", b"\x01").replace(b"\n\x02\x18", b"")
    if len(merged.pieces) == len(merged.scores) == len(typed.pieces) == len(types):
        return merged.pieces[:], merged.scores[:], types
    pieces = message("Model", data).pieces
    return [p.piece for p in pieces], [p.score for p in pieces], bytes(p.type * (0 < p.type < 7) for p in pieces)
