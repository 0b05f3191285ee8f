"""Whisper's two vocabularies, found by name.

`"whisper"` and `"whisper.en"` take the vocabulary from an installed `whisper` package, which is not imported, or
else from the Hub (`openai/whisper-tiny`, and `openai-community/gpt2`, whose tokens are the English ones). Only the
base tokens are taken from the Hub's file, so the special tokens have Whisper's own names. For a folder of that
name, write `./whisper`.
"""

import importlib.util
import os
from contextlib import suppress

from vocable._io.files import StrPath
from vocable.errors import FormatError, UsageError
from vocable.formats import hub
from vocable.formats.huggingface import reader
from vocable.formats.source_file import File
from vocable.formats.tables import tiktoken
from vocable.formats.tables.whisper_tokens import BASE_TOKENS, ENGLISH, MULTILINGUAL, family, special_tokens
from vocable.spec import Spec

# Whisper's English tokens are GPT-2's.
_HOMES = {
    MULTILINGUAL: ("multilingual.tiktoken", "openai/whisper-tiny"),
    ENGLISH: ("gpt2.tiktoken", "openai-community/gpt2"),
}


def read(multilingual: bool, *, num_languages: int = 99, vocab: StrPath | None = None) -> Spec:
    """Return the Spec of one of Whisper's vocabularies: from `vocab`, an installed `whisper` package, or the Hub.

    `vocab` is a rank file, a tokenizer.json, or a folder with either. Only the base tokens are taken from it.
    Raises UsageError if it holds another vocabulary, and as `hub.fetch` does.
    """
    name = MULTILINGUAL if multilingual else ENGLISH
    special = special_tokens(BASE_TOKENS[name], num_languages)
    asset, repo = _HOMES[name]
    path = _find_installed(asset) if vocab is None else os.fspath(vocab)
    if path is None:
        path = hub.fetch_file(repo, hub.MAIN_FILE)
    if os.path.isdir(path):
        path = os.path.join(path, asset if os.path.exists(os.path.join(path, asset)) else hub.MAIN_FILE)
    file = File(path)
    if file.syntax == "json":
        tokens = list(reader.from_json(file.json, where=path).vocabulary.tokens)[: BASE_TOKENS[name]]
    else:
        tokens = [token or b"" for token in tiktoken.parse(file.data, where=path)]
    if family(tokens) != name:
        raise (FormatError if vocab is None else UsageError)(f"{path}: this is not the vocabulary of {name}")
    return tiktoken.build(tokens, "gpt2", special, family=name, where=path)


def _find_installed(asset: str) -> str | None:
    # Found without importing the package, which would import torch.
    with suppress(ImportError, ValueError):
        found = importlib.util.find_spec("whisper")
        for folder in (found and found.submodule_search_locations) or ():
            if os.path.isfile(path := os.path.join(folder, "assets", asset)):
                return path
    return None
