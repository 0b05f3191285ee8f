"""The tokenizer classes of transformers: their default special tokens, and what they add to their files."""

from array import array
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from vocable.formats.huggingface import added
from vocable.formats.huggingface.settings import Settings
from vocable.formats.json_yaml import Fields
from vocable.formats.tables import whisper_tokens
from vocable.spec import Bpe, Protect, ProtectedToken, Spec
from vocable.spec.steps import ProtectColumns

_END_OF_TEXT = dict.fromkeys(("bos", "eos", "unk"), "<|endoftext|>")
_ANGLED = {"bos": "<s>", "eos": "</s>", "unk": "<unk>", "pad": "<pad>"}
ROBERTA = _ANGLED | {"cls": "<s>", "sep": "</s>", "mask": "<mask>"}
_BERT = {role: f"[{role.upper()}]" for role in ("unk", "sep", "pad", "cls", "mask")}
_CLIP = _END_OF_TEXT | {"bos": "<|startoftext|>", "pad": "<|endoftext|>"}

# For each kind of vocabulary, the families that it can be read for, and their default special tokens.
MERGED = dict.fromkeys(("", "gpt2", "gptj", "gptneo", "opt", "codegen", "whisper", "qwen2"), _END_OF_TEXT)
MERGED |= dict.fromkeys(("roberta", "bart", "longformer", "led"), ROBERTA)
LISTED = dict.fromkeys(("", "bert", "distilbert", "electra", "mobilebert", "convbert", "squeezebert"), _BERT)
LISTED |= {"mpnet": ROBERTA | {"unk": "[UNK]"}}
SPELLED = dict.fromkeys(("", "wav2vec2", "wav2vec2ctc", "wav2vec2conformer", "hubert", "wavlm"), _ANGLED)
PIECES = dict.fromkeys(("", "t5", "mt5", "llama", "mistral"), _ANGLED) | {"xlmroberta": ROBERTA}
PIECES |= {"gemma": _ANGLED | {"bos": "<bos>", "eos": "<eos>"}}

_BERT_OPTIONS = {
    "do_lower_case": "lowercase",
    "strip_accents": "strip_accents",
    "tokenize_chinese_chars": "handle_chinese_chars",
}


def defaults(settings: Settings) -> Mapping[str, str]:
    """Return {role: token} for the special tokens that the class uses where its files name none."""
    known = MERGED | LISTED | PIECES | {"clip": _CLIP, "qwen2": {"eos": "<|endoftext|>", "pad": "<|endoftext|>"}}
    return known.get(settings.family, {}) if settings.family else {}


def with_options(document: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """Return a tokenizer.json with the options that its class writes over the file's."""
    options, changes = settings.options, {}
    if settings.family and settings.family in MERGED and options.has("add_prefix_space"):
        for key in ("pre_tokenizer", "post_processor"):
            if _get_type(document.get(key)) in ("ByteLevel", "RobertaProcessing"):
                changes[key] = document[key] | {"add_prefix_space": options.need("add_prefix_space", bool)}
    if settings.family and settings.family in LISTED and _get_type(document.get("normalizer")) == "BertNormalizer":
        given = {key: options.need(name, bool) for name, key in _BERT_OPTIONS.items() if options.has(name)}
        changes["normalizer"] = document["normalizer"] | given
    return document | changes


def _get_type(component: object) -> object:
    return component.get("type") if isinstance(component, dict) else None


def update_added_tokens(listing: added.Listing, ids: Mapping[str, int], settings: Settings) -> None:
    """Give a tokenizer.json's added tokens the flags in the settings, and append those that only the settings have."""
    texts = listing.column("content", str)
    tokens = settings.added_tokens(ids, defaults(settings), dict(zip(texts, listing.column("id", int), strict=True)))
    for row, text in enumerate(texts):
        if text in tokens:
            listing.set_flags(row, tokens[text])
    for text in sorted(tokens.keys() - texts, key=lambda text: (tokens[text]["id"], text)):
        listing.append(Fields(tokens[text], f"{settings.options.where}: an added token"))


def with_word_ends(spec: Spec, settings: Settings) -> Spec:
    """Return `spec` with CLIP's decoding, if that is its class: the mark at a word's end is a space."""
    if settings.family != "clip" or not isinstance(spec.segmenter, Bpe) or not spec.segmenter.suffix:
        return spec
    return replace(spec, decoder=replace(spec.decoder, replace=((spec.segmenter.suffix, " "),), strip=True))


def with_timestamps(spec: Spec, *, where: str) -> Spec:
    """Return `spec` with Whisper's timestamps as special tokens, if it is Whisper's.

    Its models emit them whether or not the files list them, and the files that do may not call them special.
    """
    if b"<|notimestamps|>" not in spec.vocabulary.tokens.blob:
        return spec
    ids: dict[str, int] = {}
    for columns in (ProtectColumns.of(step) for step in spec.steps if isinstance(step, Protect)):
        ids |= zip(map(bytes.decode, columns.texts), array("i", columns.ids), strict=True)
    if "<|notimestamps|>" not in ids or not (roles := whisper_tokens.roles(ids)):
        return spec
    stamps = whisper_tokens.timestamps(ids["<|notimestamps|>"] + 1)
    if len(spec.vocabulary) == min(stamps.values()):
        tokens = (ProtectedToken(text, token_id, special=True) for text, token_id in stamps.items())
        spec = added.append_special(spec, tuple(tokens), where=where)
    special = {*spec.special, *(ids[text] for text in stamps if text in ids)}
    return replace(spec, special=tuple(sorted(special)), roles=tuple((dict(roles) | dict(spec.roles)).items()))
