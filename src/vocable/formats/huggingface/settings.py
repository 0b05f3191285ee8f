"""What a snapshot's small JSON files say about its tokenizer: the class, the options and the added tokens.

`tokenizer_config.json`, `special_tokens_map.json` and `added_tokens.json` count when they lie beside a file named
`tokenizer.json`, whether the folder or the file is loaded. To read the file alone, pass its bytes.

- `bos_token`, `eos_token`, `pad_token`, or the class's defaults: `bos_id`, `eos_id`, `pad_id`.
- `added_tokens_decoder` and the special tokens: added, if the file lacks them.
- `add_prefix_space` for GPT-2's and RoBERTa's classes; `do_lower_case`, `strip_accents` and
  `tokenize_chinese_chars` for BERT's: replace the file's.
- `CLIPTokenizer`: `</w>` decodes as a space.

Whisper's timestamps are special tokens, also where the file does not list them or call them so. Where transformers
5 rebuilds a model's pipeline from its class, vocable keeps to the file.
"""

import os
from collections.abc import Mapping
from typing import Any

from vocable.errors import FormatError, shown
from vocable.formats.json_yaml import Fields, expect
from vocable.formats.source_file import File

FILES = ("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "config.json")
_ROLES = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")


def read_json(folder: str, name: str) -> Fields:
    """Return the mapping in a file of `folder`; an empty one if there is no such file."""
    path = os.path.join(folder, name)
    if not os.path.lexists(path):
        return Fields({}, path)
    return Fields(File(path).json, path)


class Settings:
    """The settings in a folder. Raises FileError or FormatError."""

    def __init__(self, folder: str, *, needs_class: bool = True) -> None:
        self.folder = folder
        self.options, self._special = (read_json(folder, name) for name in FILES[:2])
        # Newer snapshots repeat in the first file all that the next two hold.
        self._is_newer = self.options.has("added_tokens_decoder")
        self._added = Fields({}, folder) if self._is_newer else read_json(folder, FILES[2])
        model = Fields({}, folder)
        if not self.options.has("tokenizer_class"):
            try:
                model = read_json(folder, FILES[3])
            except FormatError:
                if needs_class:  # otherwise it may be any program's config.json
                    raise
        self.class_name = (
            self.options.get("tokenizer_class", "") or model.get("tokenizer_class", "") or model.get("model_type", "")
        )
        # "GPT2TokenizerFast" and the model type "gpt2" name the same family.
        name = self.class_name.lower().removesuffix("fast").removesuffix("tokenizer")
        self.family = name.replace("-", "").replace("_", "")

    def _get_entry(self, key: str) -> object:
        files = (self.options, self._special) if self._is_newer else (self._special, self.options)
        return next((file.values[key] for file in files if key in file.values), ...)

    def _read_token(self, value: object) -> dict[str, Any]:
        if isinstance(value, str):
            return {"content": value}
        fields = Fields(value, f"{self.folder}: a special token")
        return fields.values | {"content": fields.need("content", str)}

    def role(self, role: str, defaults: Mapping[str, str]) -> str | None:
        """Return the token that has a role such as "unk", or the class's own in `defaults`."""
        value = self._get_entry(f"{role}_token")
        return defaults.get(role) if value is ... else None if value is None else self._read_token(value)["content"]

    def named_tokens(self, defaults: Mapping[str, str]) -> dict[str, Any]:
        """Return the keys of a config that name special tokens, such as "mask_token", with each token as its text."""
        named: dict[str, Any] = {f"{role}_token": self.role(role, defaults) for role in ("unk", "sep", "cls", "mask")}
        for key in ("additional_special_tokens", "extra_special_tokens"):
            if isinstance(tokens := self._get_entry(key), dict):
                named[key] = {name: self._read_token(token)["content"] for name, token in tokens.items() if token}
            elif isinstance(tokens, list):
                named[key] = [self._read_token(token)["content"] for token in tokens if token]
        # transformers 5 writes a model's own names, such as "image_token", beside the usual ones.
        own = {
            key: value for key, value in self.options.values.items() if key.endswith("_token") and type(value) is str
        }
        own = {
            key: value for key, value in own.items() if key.removesuffix("_token") not in (*_ROLES, "word_delimiter")
        }
        return {key: value for key, value in (named | own).items() if value}

    def added_tokens(
        self, ids: Mapping[str, int], defaults: Mapping[str, str], listed: Mapping[str, int] | None = None
    ) -> dict[str, dict[str, Any]]:
        """Return each added and special token by its text, as tokenizer.json would list it.

        `listed` has the ids of those in a tokenizer.json, for which only what the settings say is given. A special
        token that the files name but do not number gets the next id, as in transformers.
        """
        listed = listed or {}
        tokens: dict[str, dict[str, Any]] = {}
        for text, token_id in self._added.values.items():
            tokens[text] = {"content": text, "id": expect(token_id, int, where=f"{self._added.where}: {shown(text)}")}
        tokens = {text: token for text, token in tokens.items() if text not in listed}
        numbered = set()
        for key, value in self.options.get("added_tokens_decoder", dict[str, Any]()).items():
            if not (key.isascii() and key.isdigit() and len(key) < 20):
                raise FormatError(f"{self.options.where}: added_tokens_decoder: expected an id, not {shown(key)}")
            token = {**self._read_token(value), "id": int(key)}
            tokens[token["content"]] = token
            numbered.add(token["content"])
        special = [self._get_entry(f"{role}_token") for role in _ROLES]
        for i, role in enumerate(_ROLES):
            if special[i] is ...:
                special[i] = name if (name := defaults.get(role)) in ids or name in tokens or name in listed else None
        if (more := self._get_entry("additional_special_tokens")) not in (..., None):
            special += expect(more, list, where=f"{self.folder}: additional_special_tokens")
        if isinstance(more := self._get_entry("extra_special_tokens"), list | dict):
            special += more.values() if isinstance(more, dict) else more
        next_id = 1 + max(
            [max(ids.values(), default=-1), *listed.values(), *(token["id"] for token in tokens.values())]
        )
        for token in (self._read_token(value) for value in special if value):
            text = token["content"]
            if text not in numbered and text not in listed:
                token_id = tokens[text]["id"] if text in tokens else ids.get(text, next_id)
                next_id += token_id == next_id
                tokens[text] = token | {"id": token_id}
            tokens.setdefault(text, {})["special"] = True
        return tokens
