"""SentencePiece's protobuf schema, and message classes built from it at run time.

The classes serve for writing and for the drop-in module. They have their own descriptor pool, so they cannot clash with
the real package's. `model_scan` reads files by the same schema, without protobuf.
"""

from functools import cache
from typing import Any

_ROLES = {"unk": (0, "<unk>"), "bos": (1, "<s>"), "eos": (2, "</s>"), "pad": (-1, "<pad>")}
_ENUMS = {
    "TrainerSpec.ModelType": "UNIGRAM BPE WORD CHAR",
    "ModelProto.SentencePiece.Type": "NORMAL UNKNOWN CONTROL USER_DEFINED UNUSED BYTE",
}
# A field is "number name type", then any default. "*" marks a repeated one, and "." a message or an enum.
SCHEMA = {
    "sentencepiece": {
        "SentencePieceText": ["1 text string", "2 pieces *.SentencePieceText.SentencePiece", "3 score float"],
        "SentencePieceText.SentencePiece": [
            "1 piece string", "2 id uint32", "3 surface string", "4 begin uint32", "5 end uint32",
        ],
        "NBestSentencePieceText": ["1 nbests *.SentencePieceText"],
    },
    "sentencepiece_model": {
        "TrainerSpec": [
            "1 input *string", "2 model_prefix string", "3 model_type .TrainerSpec.ModelType UNIGRAM",
            "4 vocab_size int32 8000", "5 accept_language *string", "6 self_test_sample_size int32",
            "7 input_format string", "10 character_coverage float 0.9995", "11 input_sentence_size uint64",
            "12 mining_sentence_size int32", "13 training_sentence_size int32",
            "14 seed_sentencepiece_size int32 1000000", "15 shrinking_factor float 0.75", "16 num_threads int32 16",
            "17 num_sub_iterations int32 2", "18 max_sentence_length int32 4192",
            "19 shuffle_input_sentence bool true", "20 max_sentencepiece_length int32 16",
            "21 split_by_unicode_script bool true", "22 split_by_whitespace bool true", "23 split_by_number bool true",
            "24 treat_whitespace_as_suffix bool", "25 split_digits bool", "26 allow_whitespace_only_pieces bool",
            "30 control_symbols *string", "31 user_defined_symbols *string",
            "32 vocabulary_output_piece_score bool true", "33 hard_vocab_limit bool true", "34 use_all_vocab bool",
            "35 byte_fallback bool", "36 required_chars string", "44 unk_surface string  ⁇ ",
            *(f"{40 + at} {role}_id int32 {usual[0]}" for at, (role, usual) in enumerate(_ROLES.items())),
            *(f"{45 + at} {role}_piece string {usual[1]}" for at, (role, usual) in enumerate(_ROLES.items())),
            "49 train_extremely_large_corpus bool", "50 enable_differential_privacy bool",
            "51 differential_privacy_noise_level float", "52 differential_privacy_clipping_threshold uint64",
            "53 pretokenization_delimiter string", "54 seed_sentencepieces_file string",
            "55 auto_character_coverage bool",
        ],
        "NormalizerSpec": [
            "1 name string", "2 precompiled_charsmap bytes", "3 add_dummy_prefix bool true",
            "4 remove_extra_whitespaces bool true", "5 escape_whitespaces bool true", "6 normalization_rule_tsv string",
        ],
        "ModelProto": [
            "1 pieces *.ModelProto.SentencePiece", "2 trainer_spec .TrainerSpec", "3 normalizer_spec .NormalizerSpec",
            "5 denormalizer_spec .NormalizerSpec",
        ],
        "ModelProto.SentencePiece": ["1 piece string", "2 score float", "3 type .ModelProto.SentencePiece.Type NORMAL"],
    },
}  # fmt: skip


@cache
def members(file_name: str) -> dict[str, Any]:
    """Return what the module that protoc makes of `file_name`.proto would hold: its classes and DESCRIPTOR."""
    from google.protobuf import descriptor_pb2, descriptor_pool
    from google.protobuf.internal import builder

    file = descriptor_pb2.FileDescriptorProto(name=f"{file_name}.proto", package="sentencepiece")
    described: dict[str, Any] = {}
    for path, fields in SCHEMA[file_name].items():
        outer, _, name = path.rpartition(".")
        described[path] = (described[outer].nested_type if outer else file.message_type).add(name=name)
        for field in fields:
            _describe(described[path].field.add(), *field.split(" ", 3))
    for path, values in _ENUMS.items():
        outer, _, name = path.rpartition(".")
        if outer in described:
            enum = described[outer].enum_type.add(name=name)
            for number, value in enumerate(values.split(), 1):
                enum.value.add(name=value, number=number)
    pool: Any = descriptor_pool.DescriptorPool()
    found = {"DESCRIPTOR": pool.AddSerializedFile(file.SerializeToString())}
    builder.BuildTopDescriptorsAndMessages(found["DESCRIPTOR"], f"vocable.compat.sentencepiece.{file_name}_pb2", found)
    return found


def _describe(field: Any, number: str, name: str, kind: str, default: str = "") -> None:
    field.name, field.number = name, int(number)
    field.label = field.LABEL_REPEATED if kind.startswith("*") else field.LABEL_OPTIONAL
    if (kind := kind.lstrip("*")).startswith("."):
        field.type = field.TYPE_ENUM if kind[1:] in _ENUMS else field.TYPE_MESSAGE
        field.type_name = f".sentencepiece{kind}"
    else:
        field.type = getattr(field, f"TYPE_{kind.upper()}")
    if default:
        field.default_value = default


def message(name: str, /, **fields: Any) -> Any:
    """Return a new message of the class `name`."""
    return next(members(file)[name] for file, names in SCHEMA.items() if name in names)(**fields)
