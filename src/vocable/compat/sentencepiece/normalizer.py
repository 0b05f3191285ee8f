"""SentencePieceNormalizer: a model's normalizer on its own, or one made of rules."""

import os
from collections.abc import Iterable
from typing import Any

from vocable._io.files import StrPath, read_bytes
from vocable.compat.sentencepiece.errors import as_runtime_errors
from vocable.compat.sentencepiece.piece_offsets import Aligner
from vocable.compat.sentencepiece.pieces import as_text
from vocable.errors import FormatError, UsageError, shown
from vocable.formats.sentencepiece.model_proto import message
from vocable.spec import PieceNormalize

SPACE_OPTIONS = ("add_dummy_prefix", "escape_whitespaces", "remove_extra_whitespaces")


class SentencePieceNormalizer:
    """Normalizes by the first source that is given. An option that is not None replaces the source's. It pickles.

    Args:
        model_file: The path of a model whose normalizer to use.
        model_proto: Such a model, serialized.
        normalizer_spec: A `NormalizerSpec`.
        rule_tsv: The path of a file of rules.
        rule_name: A built-in rule, such as "nmt_nfkc".
        norm_map: Pairs of a text and its replacement.
        add_dummy_prefix: Whether to put a space in front.
        escape_whitespaces: Whether spaces become `▁`.
        remove_extra_whitespaces: Whether to strip spaces, and collapse runs of them.

    Raises:
        ValueError: There is no source, or a rule is bad.
        RuntimeError: A file is missing or damaged.

    Examples:
        >>> SentencePieceNormalizer(norm_map=[("a", "b")]).normalize("cat")
        '▁cbt'
    """

    def __init__(
        self,
        model_file: StrPath | None = None,
        model_proto: Any = None,
        normalizer_spec: Any = None,
        rule_tsv: StrPath | None = None,
        rule_name: str | None = None,
        norm_map: Iterable[tuple[str | bytes, str | bytes]] | None = None,
        add_dummy_prefix: bool | None = None,
        escape_whitespaces: bool | None = None,
        remove_extra_whitespaces: bool | None = None,
    ) -> None:
        from vocable.training import normalization

        with as_runtime_errors():
            if model_file:
                spec = _parse("ModelProto", read_bytes(model_file), os.fspath(model_file)).normalizer_spec
            elif model_proto:
                spec = _parse("ModelProto", model_proto, "model_proto").normalizer_spec
            elif normalizer_spec:
                spec = _parse("NormalizerSpec", normalizer_spec, "normalizer_spec")
            elif rule_tsv or rule_name or norm_map:
                rule = normalization.read_rules(rule_tsv) if rule_tsv else rule_name or _collect_rules(norm_map or ())
                made = normalization.piece_normalizer(rule)
                spec = message("NormalizerSpec", name=made.name, precompiled_charsmap=made.charsmap)
            else:
                raise UsageError("pass one of model_file, model_proto, normalizer_spec, rule_tsv, rule_name, norm_map")
            given = (add_dummy_prefix, escape_whitespaces, remove_extra_whitespaces)
            for name, value in zip(SPACE_OPTIONS, given, strict=True):
                if value is not None:
                    setattr(spec, name, bool(value))
            self._spec, self._aligner = spec, Aligner(step_of(spec))

    def __getstate__(self) -> bytes:
        return self.serialized_model_proto()

    def __setstate__(self, state: bytes) -> None:
        SentencePieceNormalizer.__init__(self, model_proto=state)

    def normalize(self, input: Any, with_offsets: bool | None = None) -> Any:
        """Return a text, or each of a list, normalized; `with_offsets`, also where each character came from."""
        return self._aligner.normalize(input, with_offsets)

    def decompile(self) -> list[tuple[str, str]]:
        """Return each rule as (text, replacement), sorted."""
        from vocable.training.charsmap import list_rules

        return list_rules(self._spec.precompiled_charsmap)

    def serialized_normalizer_spec(self) -> bytes:
        """Return the bytes of a NormalizerSpec."""
        return bytes(self._spec.SerializeToString())

    def serialized_model_proto(self) -> bytes:
        """Return the bytes of a ModelProto that holds only this normalizer."""
        return bytes(message("ModelProto", normalizer_spec=self._spec).SerializeToString())

    Normalize, Decompile = normalize, decompile


def step_of(spec: Any, **more: Any) -> PieceNormalize:
    """Return the step that a NormalizerSpec describes."""
    options = {name: getattr(spec, name) for name in SPACE_OPTIONS}
    return PieceNormalize(spec.precompiled_charsmap, spec.name, **options, **more)


def _parse(name: str, data: Any, where: str) -> Any:
    from google.protobuf.message import DecodeError

    try:
        return message(name).FromString(data.SerializeToString() if hasattr(data, "SerializeToString") else data)
    except DecodeError:
        raise FormatError(f"{where}: this is no {name} of SentencePiece, or a damaged one") from None


def _collect_rules(pairs: Iterable[tuple[str | bytes, str | bytes]]) -> dict[str, str]:
    rules: dict[str, str] = {}
    for pair in pairs:
        key, text = map(as_text, pair)
        if key == text or key in rules:
            raise UsageError(f"norm_map replaces {shown(key)} {'twice' if key in rules else 'by itself'}")
        rules[key] = text
    return rules
