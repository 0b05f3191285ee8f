"""What the toolkits' readers have in common."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from vocable._util.options import option
from vocable.errors import FormatError, UnsupportedError, VocableWarning, shown
from vocable.formats.format_entry import LoadOptions
from vocable.formats.sentencepiece import model_file
from vocable.formats.source_file import File
from vocable.formats.tables import tiktoken, whisper_tokens
from vocable.formats.tables.symbols import Table
from vocable.spec import NO_ID, DecodeOnly, Protect, ProtectedToken, Spec, Step
from vocable.vocabulary import Kind


def refuse(part: str, options: LoadOptions, *, where: str) -> None:
    """Raise UnsupportedError for a step that vocable lacks, unless the caller agreed to do without it."""
    if not options.approximate:
        raise UnsupportedError(
            f"{where}: vocable cannot reproduce {part}. "
            f"To decode, or for ids that may differ, pass {option(approximate=True)}."
        )


def unless_approximate(spec: Spec, reason: str, options: LoadOptions) -> Spec:
    """Return `spec`, whose pre-tokenizer is a guess, if `approximate` allows that. Otherwise make it only decode."""
    reason = f"{reason}, so it decodes but does not say how text is cut."
    reason += f" Pass {option(approximate=True)} to cut at whitespace."
    return spec if options.approximate else replace(spec, steps=(), segmenter=DecodeOnly(reason))


def read_model(file: File) -> Spec:
    """Return the Spec of a SentencePiece model as these toolkits run it, which is never as byte BPE."""
    return model_file.read(file.data, where=file.where, byte_bpe=False)


def unknown_id(table: Table, symbol: str, *, where: str) -> int:
    """Return the id of the unknown symbol. Raises FormatError if there is none, as the toolkit does."""
    if symbol not in table.ids:
        raise FormatError(f"{where}: the list of tokens lacks {shown(symbol)}")
    return table.ids[symbol]


def over_model(spec: Spec, table: Table, model: Spec, *, where: str) -> Spec:
    """Return `spec` with text cut by `model`, and each piece looked up in `table` by its string."""
    kinds = dict(zip(model.vocabulary.spelled(), model.vocabulary.kinds, strict=True))
    if not any(kinds.get(token) == Kind.NORMAL for token in table.ids):
        raise FormatError(f"{where}: none of the SentencePiece model's pieces is listed here")
    return replace(
        spec,
        vocabulary=table.vocabulary(kinds=kinds),
        steps=model.steps,
        segmenter=model.segmenter,
        unknown=replace(model.unknown, id=spec.unknown.id),
        pieces=model.vocabulary,
    )


def make_added_token_step(symbols: Iterable[str], table: Table, *, whole: bool = False) -> tuple[Step, ...]:
    """Return the step that matches `symbols`, if there are any. One that the table lacks is unknown."""
    tokens = tuple(ProtectedToken(each, table.ids.get(each, NO_ID)) for each in dict.fromkeys(symbols) if each)
    return (Protect(tokens, whole),) if tokens else ()


def whisper_spec(tokens: Sequence[bytes], special: Mapping[str, int], options: LoadOptions, *, where: str) -> Spec:
    """Return the Spec of a converted Whisper vocabulary, which has no merges. Raises FormatError if it is damaged."""
    family = whisper_tokens.family(tokens)
    if family is None and (missing := 256 - len({token for token in tokens if len(token) == 1})):
        raise FormatError(
            f"{where}: the vocabulary is damaged: it lacks {missing} of the 256 bytes, so it cannot give Whisper's "
            'ids. Convert the model again, or load "whisper" or "whisper.en".'
        )
    spec = tiktoken.build(tokens, "gpt2", special, family=family or "Whisper, with other tokens", where=where)
    if family is not None or options.approximate:
        return spec
    reason = f"{where}: these are not Whisper's own tokens, and the file has no merges"
    if not _are_in_merge_order(tokens):
        advice = f"To encode, load the model's tokenizer.json, or pass {option(approximate=True)}."
        return replace(spec, steps=(), segmenter=DecodeOnly(f"{reason}, nor does their order give them. {advice}"))
    warnings.warn(f"{reason}. They merge in id order, as in openai-whisper.", VocableWarning, stacklevel=2)
    return spec


def _are_in_merge_order(tokens: Sequence[bytes]) -> bool:
    """Return whether each token of several bytes joins two that come before it."""
    seen = {token for token in tokens if len(token) < 2}
    for token in tokens:
        if token not in seen and not any(token[:at] in seen and token[at:] in seen for at in range(1, len(token))):
            return False
        seen.add(token)
    return True
