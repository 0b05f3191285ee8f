"""A Spec as a tokenizer.json of version 1.0, which old and new releases of tokenizers read."""

import base64
import json
from collections.abc import Sequence
from typing import Any

from vocable import patterns
from vocable.errors import UnsupportedError, shown
from vocable.formats import byte_level
from vocable.formats.huggingface import added, components, decoders, json_scores, lowering, post_processors
from vocable.formats.messages import describe
from vocable.spec import (
    NO_ID,
    Bpe,
    Decoder,
    GraphemeMap,
    MarkSpaces,
    Prepend,
    Protect,
    Replace,
    Spec,
    Split,
    Step,
    Strip,
    Unigram,
    WordPiece,
)
from vocable.vocabulary import Kind

Json = dict[str, Any]
_BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": False}


def write(spec: Spec) -> bytes:
    """Return `spec` as a tokenizer.json. Raises UnsupportedError with the part that has no counterpart there."""
    spec = lowering.lower(spec)
    steps, tokens = list(spec.steps), spec.vocabulary.spelled()
    on_bytes = spec.vocabulary.spelling == "gpt2"
    added_tokens = _take_added_tokens(steps, tokens, normalized=False)
    normalizers = _take_normalizers(steps)
    added_tokens += _take_added_tokens(steps, tokens, normalized=True)
    document = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": sorted(added_tokens, key=lambda token: token["id"]),
        "normalizer": _write_sequence("normalizers", normalizers),
        "pre_tokenizer": _write_sequence("pretokenizers", _write_pre_tokenizers(steps, on_bytes)),
        "post_processor": _write_sequence("processors", post_processors.write(spec, tokens)),
        "decoder": _BYTE_LEVEL if on_bytes else _write_decoder(spec.decoder),
        "model": _write_model(spec, tokens, {token["id"] for token in added_tokens}),
    }
    return (json.dumps(document, ensure_ascii=False, indent=1) + "\n").encode()


def _write_sequence(key: str, members: list[Json]) -> Json | None:
    return {"type": "Sequence", key: members} if len(members) > 1 else next(iter(members), None)


def _take(steps: list[Step], run: Sequence[Step]) -> bool:
    """Remove `run` from the front of `steps`, and return whether it was there."""
    found = steps[: len(run)] == list(run)
    if found:
        del steps[: len(run)]
    return found


def _take_added_tokens(steps: list[Step], tokens: list[str], *, normalized: bool) -> list[Json]:
    if not steps or not isinstance(step := steps[0], Protect) or step.whole:
        return []
    del steps[0]
    if any(token.id == NO_ID for token in step.tokens):
        raise UnsupportedError("a protected token has no id")
    return [
        {"id": token.id, "content": tokens[token.id] if normalized else token.text, "normalized": normalized}
        | {flag: getattr(token, flag) for flag in added.FLAGS}
        for token in step.tokens
    ]


def _write_pattern(step: Replace | Split) -> Json:
    return {"Regex" if step.is_regex else "String": step.pattern}


def _take_normalizers(steps: list[Step]) -> list[Json]:
    plain = {step: name for name, step in components.PLAIN_NORMALIZERS.items()}
    found: list[Json] = []
    while steps:
        step = steps[0]
        if step not in plain or steps[:2] == list(components.BERT_OPTIONS["strip_accents"]):
            options = {option: _take(steps, run) for option, run in components.BERT_OPTIONS.items()}
            if any(options.values()):
                found.append({"type": "BertNormalizer", **options})
                continue
        if step in plain:
            found.append({"type": plain[step]})
        elif isinstance(step, Strip) and step.spaces == "unicode":
            found.append({"type": "Strip", "strip_left": step.left, "strip_right": step.right})
        elif isinstance(step, Prepend):
            found.append({"type": "Prepend", "prepend": step.text})
        elif isinstance(step, Replace):
            found.append({"type": "Replace", "pattern": _write_pattern(step), "content": step.text})
        elif isinstance(step, GraphemeMap):
            found.append({"type": "Precompiled", "precompiled_charsmap": base64.b64encode(step.charsmap).decode()})
        else:
            break
        del steps[0]
    return found


def _write_pre_tokenizers(steps: list[Step], on_bytes: bool) -> list[Json]:
    last = []
    if on_bytes:
        use_regex = steps[-1:] == [Split(patterns.GPT2)]
        steps = steps[: len(steps) - use_regex]
        add_space = steps[-1:] == [MarkSpaces(" ")]
        steps = steps[: len(steps) - add_space]
        last = [_BYTE_LEVEL | {"add_prefix_space": add_space, "use_regex": use_regex}]
    found = []
    while steps:
        step = steps.pop(0)
        if isinstance(step, MarkSpaces):
            split = _take(steps, [Split(step.marker, "merged_with_next", is_regex=False)])
            found.append(
                {"type": "Metaspace", "replacement": step.marker, "prepend_scheme": step.prepend, "split": split}
            )
        elif isinstance(step, Split) and step.behavior != "fields":
            found.append(_write_split(step))
        else:
            raise UnsupportedError(f"tokenizer.json has nothing like {describe(step)}")
    return found + last


def _write_split(step: Split) -> Json:
    behavior = next(name for name, ours in components.BEHAVIORS.items() if ours == step.behavior)
    for name, plain in components.PLAIN_PRE_TOKENIZERS.items():
        if step == plain:
            return {"type": name}
    if step in (Split(patterns.DIGIT), Split(patterns.DIGIT, "contiguous")):
        return {"type": "Digits", "individual_digits": step.behavior == "isolated"}
    if step == Split(patterns.PUNCTUATION, step.behavior):
        return {"type": "Punctuation", "behavior": behavior}
    return {"type": "Split", "pattern": _write_pattern(step), "behavior": behavior, "invert": step.invert}


def _write_decoder(decoder: Decoder) -> Json | None:
    if decoder.separator == " " and not decoder.replace:
        return None
    members: list[Json] = []
    rules = decoder.replace
    cleanup = all(rule in rules for rule in decoders.CLEANUP)
    if decoder.collapse_repeats and rules:
        ctc = {"type": "CTC", "pad_token": rules[0][0], "word_delimiter_token": rules[-1][0] if cleanup else "|"}
        members, rules = [ctc | {"cleanup": cleanup}], ()
    elif decoder.continuation is not None:
        members.append({"type": "WordPiece", "prefix": decoder.continuation, "cleanup": cleanup})
        rules = rules[len(decoders.CLEANUP) * cleanup :]
    elif decoder.word_end:
        members.append({"type": "BPEDecoder", "suffix": decoder.word_end})
    elif decoder.lead == "first_token" and rules:
        members, rules = [{"type": "Metaspace", "replacement": rules[0][0], "prepend_scheme": "always"}], rules[1:]
    members += [{"type": "Replace", "pattern": {"String": old}, "content": new} for old, new in rules]
    if decoder.byte_tokens and not (decoder.continuation is not None or decoder.word_end):
        members.append({"type": "ByteFallback"})
    if decoder.lead in ("marks", "one_mark", "one_space"):
        members += [{"type": "Fuse"}, {"type": "Strip", "content": " ", "start": 1, "stop": 0}]
    return _write_sequence("decoders", members or [{"type": "Fuse"}])


def _write_merges(segmenter: Bpe, tokens: list[str]) -> list[str] | list[tuple[str, str]]:
    """Return the merges as strings, which alone tokenizers before 0.20 reads, unless one cannot be written so."""
    pairs = [(tokens[left], tokens[right]) for left, right, _ in byte_level.unpack_merges(segmenter.merges)]
    lines = list(map(" ".join, pairs))
    return lines if all(line.count(" ") == 1 and not line.startswith("#version") for line in lines) else pairs


def _write_model(spec: Spec, tokens: list[str], added_ids: set[int]) -> Json:
    kinds, segmenter, unknown = spec.vocabulary.kinds, spec.segmenter, spec.unknown
    # tokenizers numbers added tokens on from the size of the model, so only a run at the very end can stay outside.
    size = len(kinds)
    while Kind.GAP not in kinds and size - 1 in added_ids and kinds[size - 1] == Kind.ADDED and size - 1 != unknown.id:
        size -= 1
    if isinstance(segmenter, Unigram):
        if Kind.GAP in kinds:
            raise UnsupportedError(f"a Unigram's ids go by position, but no token has the id {kinds.index(Kind.GAP)}")
        rows = list(zip(tokens[:size], map(json_scores.round_for_writing, spec.vocabulary.score_list()), strict=False))
        unk_id = None if unknown.id == NO_ID else unknown.id
        return {"type": "Unigram", "unk_id": unk_id, "byte_fallback": unknown.byte_fallback, "vocab": rows}
    vocab = {tokens[i]: i for i in range(size) if kinds[i] != Kind.GAP}
    if len(vocab) < size - kinds.count(Kind.GAP):
        twice = next(token for i, token in enumerate(tokens[:size]) if kinds[i] != Kind.GAP and vocab[token] != i)
        raise UnsupportedError(f"tokenizer.json gives a token one id, and {shown(twice)} has two")
    unk_token = None if unknown.id == NO_ID else tokens[unknown.id]
    if isinstance(segmenter, Bpe):
        return {
            "type": "BPE",
            "dropout": None,
            "unk_token": unk_token,
            "continuing_subword_prefix": segmenter.prefix or None,
            "end_of_word_suffix": segmenter.suffix or None,
            "fuse_unk": unknown.fuse,
            "byte_fallback": unknown.byte_fallback,
            "ignore_merges": segmenter.whole_spans,
            "vocab": vocab,
            "merges": _write_merges(segmenter, tokens),
        }
    if unk_token is None:
        raise UnsupportedError("a WordPiece or WordLevel model needs an unknown token")
    if isinstance(segmenter, WordPiece):
        options = {"continuing_subword_prefix": segmenter.prefix, "max_input_chars_per_word": segmenter.max_characters}
        return {"type": "WordPiece", "unk_token": unk_token, **options, "vocab": vocab}
    return {"type": "WordLevel", "unk_token": unk_token, "vocab": vocab}
