"""A folder that transformers opens with `AutoTokenizer.from_pretrained`.

- A table of characters with a blank and an unknown token. Files: `vocab.json`. Class: `Wav2Vec2CTCTokenizer`.
- Whatever exports to `huggingface`. Files: `tokenizer.json`. Class: `PreTrainedTokenizerFast`.

Both come with `tokenizer_config.json` and `special_tokens_map.json`. For wav2vec2 the blank is the pad token, and
the space's token is renamed to `|`, the only word delimiter that transformers 5 takes.

A tokenizer keeps what came with it through `extend`, `prune` and `save`, and this folder gets it all back: the chat
templates, Whisper's `normalizer.json`, named tokens such as `mask_token`, and settings such as `model_max_length`.
Where the tokenizer has no such setting, that of a config already in the folder stays.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from vocable import patterns
from vocable.errors import FormatError, shown
from vocable.export import whisper_order
from vocable.export.draft import WHERE, Draft, check_pieces, write_scratch_folder
from vocable.export.single_files import to_huggingface
from vocable.formats.format_entry import LoadOptions
from vocable.formats.huggingface import sidecars
from vocable.formats.huggingface.added import FLAGS
from vocable.formats.huggingface.sidecars import CONFIG
from vocable.formats.source_file import File
from vocable.formats.sources import folders
from vocable.spec import NO_ID, Case, Characters, Protect, Replace, Spec, Step, Strip, UnicodeForm
from vocable.vocabulary import Kind, Vocabulary

_BAR, _NO_CHARACTER = "|", "\U0010ffff"
_OTHER_ROLES = {"cls": ("[CLS]",), "sep": ("[SEP]",), "mask": ("[MASK]", "<mask>"), "pad": ("[PAD]", "<pad>")}


def to_transformers(spec: Spec) -> Draft:
    """Return the draft of wav2vec2's files for a table of characters with a blank, and else of a tokenizer.json's."""
    roles = {role: token_id for role, token_id in spec.roles if token_id < len(spec.vocabulary)}
    roles |= {"unk": spec.unknown.id} if spec.unknown.id != NO_ID else {}
    is_plain = all(isinstance(step, Strip | Case | UnicodeForm | Replace | Protect) for step in spec.steps)
    is_table = spec.segmenter == Characters() and spec.pieces is None and not spec.vocabulary.on_bytes
    if is_table and is_plain and roles.keys() >= {"blank", "unk"} and not spec.unknown.byte_fallback:
        return _draft_wav2vec2(spec, roles | {"pad": roles["blank"]})
    control = whisper_order.control_tokens(spec)
    # Whisper's class adds its prompt whatever the file says, so the file says the same.
    gains_prompt = bool(control) and not spec.template_ids
    if gains_prompt:
        prompt = (control["<|startoftranscript|>"], control["<|notimestamps|>"])
        spec = replace(spec, before=prompt, after=(control["<|endoftext|>"],))
    draft = to_huggingface(spec)
    assert isinstance(draft.content, bytes)
    listed = {token.pop("id"): token for token in json.loads(draft.content)["added_tokens"]}
    ids = {token["content"]: token_id for token_id, token in listed.items() if token["special"]}
    roles = {role: ids[name] for role, names in _OTHER_ROLES.items() for name in names if name in ids} | roles
    # transformers finds the token of each role in text, so one that the file does not find cannot have a role.
    named = {role: token_id for role, token_id in roles.items() if token_id in ids.values()}
    left = tuple(
        f"Its {role} token has the id {token_id}. The config does not say so, or transformers would find it in text."
        for role, token_id in roles.items()
        if role not in (*named, "blank", "unk")
    )
    if control:  # generation and the pipeline call methods of Whisper's own class
        named = dict.fromkeys(("bos", "eos", "unk", "pad"), control["<|endoftext|>"]) | named
        settings = _write_settings(spec, "WhisperTokenizer", named, listed, additional_special_tokens=list(control))
    else:
        settings = _write_settings(spec, "PreTrainedTokenizerFast", named, listed)
    files = {"tokenizer.json": draft.content, **settings}
    copy = _read_back(files, spec.vocabulary)
    if gains_prompt:
        copy = replace(copy, before=(), after=(), pair=None)
        left += ("With add_special_tokens, transformers puts Whisper's prompt around the ids.",)
    return replace(draft, content=files, copy=copy, left_to_caller=left)


def _draft_wav2vec2(spec: Spec, roles: Mapping[str, int]) -> Draft:
    protect = [step for step in spec.steps if isinstance(step, Protect)]
    steps: list[Step] = [step for step in spec.steps if not isinstance(step, Protect)]
    tokens, kinds = spec.vocabulary.spelled(), spec.vocabulary.kinds
    last = steps[-1] if steps else None
    mark = last if isinstance(last, Replace) and last.pattern == " " and len(last.text) == 1 else None
    space = mark.text if mark else " "
    # transformers 5 ignores any other word delimiter than the bar, so the space's token takes that name.
    has_space = space in tokens and (space == _BAR or _BAR not in tokens)
    steps = steps[:-1] if has_space and mark else steps
    left = [f"Before transformers sees the text: {', '.join(map(_describe_for_user, steps))}."] if steps else []
    if has_space and space != _BAR:
        tokens[tokens.index(space)] = _BAR
        steps += [Replace(_BAR, _NO_CHARACTER), Replace(space, _BAR)]
        left.append(f"The token {shown(space)} is now '|', so that is a space in text too.")
    elif not has_space and _BAR in tokens and not mark:
        left.append("transformers reads a space as the token '|', and decodes that as a space.")
    if not protect and (longer := [shown(token) for token in tokens if len(token) > 1]):
        left.append(f"transformers finds these in text, where the table has their letters: {', '.join(longer[:9])}.")
    listed = {
        token.id: {"content": token.text, "normalized": False} | {flag: getattr(token, flag) for flag in FLAGS}
        for step in protect
        for token in step.tokens
    }
    files = {
        "vocab.json": _write_json(
            {token: i for i, token in enumerate(tokens) if kinds[i] not in (Kind.GAP, Kind.ADDED)}
        ),
        **_write_settings(spec, "Wav2Vec2CTCTokenizer", roles, listed, word_delimiter_token=_BAR * (_BAR in tokens)),
    }
    copy = _read_back(files, Vocabulary.of([token.encode() for token in tokens]))
    own = [step for step in copy.steps if protect or not isinstance(step, Protect)]
    found = sum(isinstance(step, Protect) for step in own[:1])
    return Draft(files, replace(copy, steps=(*own[:found], *steps, *own[found:])), tuple(left))


def _describe_for_user(step: Step) -> str:
    if isinstance(step, Replace):
        old = "whitespace" if step.pattern == patterns.PYTHON_WHITESPACE else shown(step.pattern)
        return f"replace {old} with {shown(step.text)}" if step.text else f"remove {old}"
    if isinstance(step, Case):
        return f"{step.to.removesuffix('_each')}-case it"
    return f"normalize it to {step.form}" if isinstance(step, UnicodeForm) else "strip it"


def _write_settings(
    spec: Spec, class_name: str, roles: Mapping[str, int], listed: Mapping[int, Any], **options: object
) -> dict[str, bytes]:
    # A role with no token is written as null, or else the class would add a token of its own.
    names = ("bos", "eos", "unk", "pad", *(role for role in _OTHER_ROLES if role in roles))
    special = {f"{role}_token": spec.vocabulary.token(roles[role]) if role in roles else None for role in names}
    typed = ["token_type_ids"] if spec.type_ids or (spec.pair and any(spec.pair.type_ids)) else []
    carried = sidecars.config_of(spec)
    # A name for a token that is not special here would make transformers add it, or find it in text.
    found = {token["content"] for token in listed.values() if token["special"]}
    special |= {key: token for key, token in carried.items() if key.endswith("_token") and str(token) in found}
    for key in ("additional_special_tokens", "extra_special_tokens"):
        tokens = carried.get(key, [])
        if tokens and found.issuperset(map(str, tokens.values() if isinstance(tokens, dict) else tokens)):
            options.setdefault(key, tokens)
    config = {
        "tokenizer_class": class_name,
        "clean_up_tokenization_spaces": False,
        "model_input_names": ["input_ids", *typed, "attention_mask"],
        **{key: value for key, value in carried.items() if key in sidecars.MODEL_KEYS},
        **options,
        **special,
    }
    return {
        **{name: text.encode() for name, text in spec.sidecars if _is_sidecar(name)},
        CONFIG: _write_json(config | {"added_tokens_decoder": listed}),
        "special_tokens_map.json": _write_json({key: token for key, token in special.items() if token is not None}),
    }


def _is_sidecar(name: str) -> bool:
    return any(fnmatchcase(name, known) and name.count("/") == known.count("/") for known in sidecars.FILES) and (
        "\\" not in name
    )


def _read_back(files: Mapping[str, bytes], vocabulary: Vocabulary) -> Spec:
    with write_scratch_folder(files) as folder:
        copy = folders.read(folder, LoadOptions(), where=WHERE)
    check_pieces(vocabulary, copy.vocabulary.spelled())
    return copy


def _write_json(value: object) -> bytes:
    return (json.dumps(value, ensure_ascii=False, indent=2) + "\n").encode()


def merge_config(old: bytes, new: bytes, spec: Spec, *, where: str) -> bytes:
    """Return the config `new`, with the model's settings from `old` where `spec` has none. Raises FormatError."""
    if not isinstance(kept := File(where, old).json, dict):
        raise FormatError(f"{where}: this is no tokenizer's config, so it is not replaced. Use another folder.")
    keys = sidecars.MODEL_KEYS - sidecars.config_of(spec).keys()
    return _write_json(json.loads(new) | {key: value for key, value in kept.items() if key in keys})
