"""Real models from the Hub. Each test skips if its model cannot be downloaded."""

import os
import shutil

import pytest
from model_samples import texts
from support import real_tokenizer

import vocable
from vocable.formats.huggingface import settings, snapshots
from vocable.formats.sources import folders


def folder_of(repo):
    try:
        return folders.download(repo)
    except vocable.FileError as error:
        pytest.skip(f"needs a model from the Hub: {error}")


@pytest.mark.parametrize("repo", ["openai/whisper-tiny", "google-bert/bert-base-uncased", "google-t5/t5-small"])
def test_same_ids_and_text(repo):
    folder = folder_of(repo)
    ours, theirs = vocable.load(folder), real_tokenizer().from_file(f"{folder}/tokenizer.json").compile()
    for text in texts(500):
        ids = theirs.encode(text).ids
        assert ours.encode(text, allow_special=True, add_special=True) == ids, text
        assert ours.decode(ids) == theirs.decode(ids, skip_special_tokens=False), text


def test_separate_files_give_what_the_tokenizer_json_gives(tmp_path):
    from huggingface_hub import hf_hub_download

    whole = vocable.load(folder_of("openai/whisper-tiny"))
    for name in (*settings.FILES, *snapshots.VOCABULARIES[:2]):
        try:
            shutil.copy(hf_hub_download("openai/whisper-tiny", name), tmp_path / name)
        except OSError as error:
            pytest.skip(f"needs {name} from the Hub: {error}")
    assert "tokenizer.json" not in os.listdir(tmp_path)
    options = {"allow_special": True, "add_special": True}
    lines = [*texts(500), "<|en|><|0.00|> hello<|1.00|>"]
    assert (
        vocable.load(tmp_path).encode_batch(lines, **options).tolist() == whole.encode_batch(lines, **options).tolist()
    )
