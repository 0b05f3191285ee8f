"""The files that travel with a tokenizer and change no id: chat templates, settings and normalizer.json."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from glob import glob
from typing import Any

from vocable._io.files import decode_text, read_bytes
from vocable.errors import FormatError, shown
from vocable.formats.huggingface import tokenizer_classes
from vocable.formats.huggingface.settings import Settings
from vocable.spec import Spec

CONFIG, CHAT_TEMPLATE = "tokenizer_config.json", "chat_template.jinja"
# The copies are exact. A folder for transformers gets only these names, whatever a stored Spec lists.
FILES = (CHAT_TEMPLATE, "chat_template.json", "normalizer.json", "additional_chat_templates/*.jinja")
# The keys of a config that belong to the model, and so outlive a change of vocabulary.
MODEL_KEYS = {"chat_template", "model_max_length", "model_input_names", "padding_side", "truncation_side"}
MODEL_KEYS |= {"processor_class", "response_schema", "pad_token_type_id", "clean_up_tokenization_spaces"}
_UNTYPED = {
    *tokenizer_classes.MERGED,
    *tokenizer_classes.PIECES,
    "distilbert",
    "mpnet",
    "clip",
}  # their models take no token_type_ids


def attach(spec: Spec, settings: Settings, defaults: Mapping[str, str]) -> Spec:
    """Return `spec` with the sidecar files in the folder of `settings`. `defaults` are its class's special tokens."""
    names = sorted(name for pattern in FILES for name in glob(pattern, root_dir=settings.folder or None))
    paths = {name.replace(os.sep, "/"): os.path.join(settings.folder, name) for name in names}
    files = {name: decode_text(read_bytes(path), where=path) for name, path in paths.items()}
    config = {key: value for key, value in settings.options.values.items() if key in MODEL_KEYS}
    config |= settings.named_tokens(defaults)
    if settings.family and settings.family in _UNTYPED:
        config.setdefault("model_input_names", ["input_ids", "attention_mask"])
    files |= {CONFIG: json.dumps(config)} if config else {}
    return replace(spec, sidecars=tuple(files.items()))


def config_of(spec: Spec, name: str = CONFIG) -> dict[str, Any]:
    """Return the model's settings that `spec` carries. Raises FormatError if they are no JSON object."""
    text = dict(spec.sidecars).get(name, "{}")
    try:
        return dict(json.loads(text).items())
    except (ValueError, AttributeError, RecursionError):
        raise FormatError(f"sidecars: {name} is no JSON object: {shown(text)}") from None


def list_chat_templates(spec: Spec) -> dict[str, str]:
    """Return the chat templates that `spec` carries, by name; the usual one is "default". Raises FormatError."""
    files = {
        "default" if name == CHAT_TEMPLATE else os.path.basename(name).removesuffix(".jinja"): text
        for name, text in spec.sidecars
        if name.endswith(".jinja")
    }
    listed = files or config_of(spec).get("chat_template") or config_of(spec, "chat_template.json").get("chat_template")
    if isinstance(listed, list) and all(isinstance(entry, dict) for entry in listed):
        listed = {entry.get("name"): entry.get("template") for entry in listed}
    named = listed if isinstance(listed, dict) else {"default": listed} if listed else {}
    if not all(isinstance(text, str) for text in (*named, *named.values())):
        raise FormatError(f"{CONFIG}: chat_template must be a text, or a list of names and templates")
    return named


def of_gguf(values: Mapping[str, object]) -> tuple[tuple[str, str], ...]:
    """Return the sidecar files that hold the chat templates and the context length among a GGUF file's keys."""
    files = {}
    for key, value in values.items():
        if (match := re.fullmatch(r"tokenizer\.chat_template(?:\.(\w+))?", key)) and isinstance(value, str):
            files[f"additional_chat_templates/{match[1]}.jinja" if match[1] else CHAT_TEMPLATE] = value
    if type(length := values.get(f"{values.get('general.architecture')}.context_length")) is int:
        files[CONFIG] = json.dumps({"model_max_length": length})
    return tuple(files.items())
