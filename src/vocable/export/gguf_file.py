"""A GGUF file with a tokenizer and no weights, as llama.cpp's own vocabulary files are."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from vocable import patterns
from vocable._util.extras import require
from vocable._util.options import option
from vocable.errors import UnsupportedError, shown
from vocable.export.draft import Draft, write_scratch_folder
from vocable.formats import byte_level
from vocable.formats.format_entry import LoadOptions
from vocable.formats.gguf import gguf_file
from vocable.formats.gguf.pre_tokenizers import SPLITS, WHOLE_SPANS
from vocable.formats.huggingface import lowering, sidecars
from vocable.formats.messages import describe
from vocable.formats.source_file import File
from vocable.spec import NO_ID, Bpe, MarkSpaces, PieceNormalize, Prepend, Protect, Replace, Spec, Split, Step
from vocable.vocabulary import SPACE_MARK, Kind

# The usual splits, with the names that llama.cpp has longest known them by: without whole pre-tokens first, then with.
_NAMES = {
    (patterns.GPT2,): ("gpt-2",),
    (patterns.DIGIT, patterns.GPT2): ("smollm",),
    (patterns.LLAMA3,): ("smaug-bpe", "llama-bpe"),
    (patterns.QWEN,): ("qwen2",),
    (patterns.O200K,): ("gpt-4o",),
}
_O200K_ADVICE = (
    "llama.cpp's o200k split tells case in ASCII only, and up to build 9222 it cuts words at combining marks."
)


def to_gguf(spec: Spec) -> Draft:
    """Return the draft of a GGUF file, for byte-level or SentencePiece BPE."""
    gguf = require("gguf", extra="gguf", purpose="writing GGUF")
    if not isinstance(spec.segmenter, Bpe) or spec.pieces is not None or spec.vocabulary.spelling == "icefall":
        raise UnsupportedError("only byte-level BPE and SentencePiece's BPE can be written")
    if len(spec.before) > 1 or len(spec.after) > 1 or spec.after_each:
        raise UnsupportedError("its template can only put one token before a text, and one after")
    with write_scratch_folder({}) as folder:
        writer = gguf.GGUFWriter(path := Path(folder, "vocabulary.gguf"), "llama")
        if spec.vocabulary.on_bytes:
            _add_byte_level(writer, spec)
        else:
            _add_pieces(writer, spec, spec.segmenter)
        _add_tokens(writer, spec)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.close()
        data, copy = path.read_bytes(), gguf_file.read_file(File(str(path)), LoadOptions())
    left = "Turn llama.cpp's parse_special off, or keep tokens such as <unk> out of text."
    draft = Draft(data, copy, (left,) * (Kind.UNKNOWN in spec.vocabulary.kinds))
    if not any(isinstance(step, Split) and step.pattern == patterns.O200K for step in spec.steps):
        return draft
    older = Split(SPLITS["gpt-4o"][0].replace(r"|\p{M}", ""))
    advice = f"{_O200K_ADVICE} Train with {option(pattern='llama3')}."
    copy = replace(copy, steps=(*copy.steps[:-1], older))
    return replace(draft, copy=copy, probes=tuple(_complete_tokens(spec)), advice=advice)


def _complete_tokens(spec: Spec) -> Iterator[str]:
    """Yield each token that ends inside a character, completed by each capital or mark. The usual probes lack those."""
    by_start = defaultdict(list)
    for letter in map(chr, range(0x80, 0x10000)):
        if unicodedata.category(letter) in ("Lu", "Lt", "Mn", "Mc", "Me"):
            for size in range(1, len(letter.encode())):
                by_start[letter.encode()[:size]].append(letter)
    for token in spec.vocabulary.tokens:
        for size in (1, 2):
            if whole := token[:-size].decode(errors="ignore"):
                yield from (whole + letter for letter in by_start.get(token[-size:], ()))


def _add_byte_level(writer: Any, spec: Spec) -> None:
    lowered = lowering.lower(spec)
    model = lowered.segmenter
    assert isinstance(model, Bpe)
    split = []
    for step in lowered.steps:
        if isinstance(step, Split) and step == Split(step.pattern):
            split.append(step.pattern)
        elif not isinstance(step, Protect):
            raise UnsupportedError(f"llama.cpp has nothing like {describe(step)}")
    names = _NAMES.get(tuple(split)) or [name for name, known in SPLITS.items() if known == tuple(split)]
    if not names:
        raise UnsupportedError(
            f"llama.cpp has no name for the split {shown(' then '.join(split), 60)}. It has one for a "
            f"vocabulary trained with {option('pattern')} as o200k, llama3, qwen or gpt2, and without superwords."
        )
    name = next((name for name in names if (name in WHOLE_SPANS) == model.whole_spans), names[0])
    tokens = spec.vocabulary.spelled()
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(name)
    writer.add_token_merges(
        [f"{tokens[left]} {tokens[right]}" for left, right, _ in byte_level.unpack_merges(model.merges)]
    )


def _add_pieces(writer: Any, spec: Spec, model: Bpe) -> None:
    if odd := [step for step in spec.steps if not _only_marks_spaces(step)]:
        raise UnsupportedError(
            f"llama.cpp's SentencePiece does not normalize, so it has nothing like {describe(odd[0])}. "
            f"Train with {option(kind='bytelevel')}."
        )
    scores = spec.vocabulary.score_list()
    if model.rank == "merges":
        ranks = {
            joined: -rank for rank, (*_, joined) in reversed(list(enumerate(byte_level.unpack_merges(model.merges))))
        }
        scores = [float(ranks.get(token_id, -1e9)) for token_id in range(len(spec.vocabulary))]
    writer.add_tokenizer_model("llama")
    writer.add_token_scores(scores)
    writer.add_add_space_prefix(any(map(_adds_prefix, spec.steps)))


def _only_marks_spaces(step: Step) -> bool:
    if isinstance(step, PieceNormalize):
        return not (step.charsmap or step.remove_extra_whitespaces or step.whitespace_as_suffix)
    return isinstance(step, Protect | MarkSpaces) or step in (Prepend(SPACE_MARK), Replace(" ", SPACE_MARK))


def _adds_prefix(step: Step) -> bool:
    is_marking = isinstance(step, MarkSpaces) and step.prepend != "never"
    return is_marking or isinstance(step, Prepend) or (isinstance(step, PieceNormalize) and step.add_dummy_prefix)


def _add_tokens(writer: Any, spec: Spec) -> None:
    """Add the tokens with their types, which are numbered as `Kind` is, and all that names a token."""
    types = [Kind.UNUSED if kind in (Kind.GAP, Kind.ADDED) else kind for kind in spec.vocabulary.kinds]
    for step in spec.steps:
        for token in step.tokens if isinstance(step, Protect) else ():
            if token.id != NO_ID and types[token.id] != Kind.UNKNOWN:
                types[token.id] = Kind.CONTROL if token.special else Kind.USER_DEFINED
    writer.add_token_list([token or f"[PAD{i}]" for i, token in enumerate(spec.vocabulary.spelled())])
    writer.add_token_types(types)
    roles = dict(spec.roles) | {"unk": spec.unknown.id}
    for role, added in (("bos", spec.before), ("eos", spec.after)):
        if added and roles.setdefault(role, added[0]) != added[0]:
            raise UnsupportedError(f"its template can only add the {role} token, and this one adds the id {added[0]}")
        getattr(writer, f"add_add_{role}_token")(bool(added))
    for role in ("bos", "eos", "pad", "unk"):
        if 0 <= roles.get(role, NO_ID) < len(types):
            getattr(writer, f"add_{role}_token_id")(roles[role])
    for name, template in sidecars.list_chat_templates(spec).items():
        writer.add_string("tokenizer.chat_template" + f".{name}" * (name != "default"), template)
    if type(length := sidecars.config_of(spec).get("model_max_length")) is int and 0 < length < 1 << 32:
        writer.add_context_length(length)
