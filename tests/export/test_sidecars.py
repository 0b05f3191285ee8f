"""What travels with a tokenizer outlives load, extend, prune, save and export."""

import io
import json
import pickle

import pytest
from support import write

import vocable

TEMPLATE = "{% for m in messages %}{{ m.content }}\r\n{% endfor %}"
FILES = {
    "chat_template.jinja": TEMPLATE,
    "additional_chat_templates/tool_use.jinja": "{{ tools }}",
    "normalizer.json": '{"colour": "color"}',
}
CONFIG = {"model_max_length": 77, "padding_side": "left", "mask_token": "<m>", "image_token": "<img>"}
XLNET = [("A", 0), ("<sep>", 0), ("<cls>", 2)]
SWAPPED = [("<cls>", 0), ("B", 1), ("<sep>", 3), ("A", 0)]


def pieces(template):
    return [{"Sequence" if name in "AB" else "SpecialToken": {"id": name, "type_id": kind}} for name, kind in template]


@pytest.fixture
def source(tmp_path):
    vocab = {token: i for i, token in enumerate(["unused", "<unk>", "<cls>", "<sep>", "<m>", "<img>", "a", "b"])}
    special = {token: i for token, i in vocab.items() if "<" in token}
    document = {
        "added_tokens": [{"id": i, "content": token, "special": True} for token, i in special.items()],
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": pieces(XLNET),
            "pair": pieces(SWAPPED),
            "special_tokens": {token: {"id": token, "ids": [i], "tokens": [token]} for token, i in special.items()},
        },
        "model": {"type": "WordLevel", "unk_token": "<unk>", "vocab": vocab},
    }
    (tmp_path / "in/additional_chat_templates").mkdir(parents=True)
    files = {
        "tokenizer.json": json.dumps(document),
        "tokenizer_config.json": json.dumps(CONFIG | {"eos_token": "<sep>"}),
    }
    for name, text in (files | FILES).items():
        write(tmp_path / "in" / name, text.encode())
    return vocable.load(tmp_path / "in")


def stored(tok, format):
    tok.export(out := io.BytesIO(), format)
    return vocable.load(out.getvalue())


@pytest.mark.parametrize(
    "change",
    [
        lambda tok: tok,
        lambda tok: tok.extend(["<tool>"], special=True, before_special=True),
        lambda tok: tok.prune(iter(["a b"]))[0],
        lambda tok: stored(tok, "vocable"),
        lambda tok: stored(tok, "runtime"),
        lambda tok: pickle.loads(pickle.dumps(tok)),
    ],
)
def test_sidecars_settings_and_templates_reach_the_export(source, change, tmp_path):
    change(source).export(tmp_path / "out", "transformers")
    assert {name: (tmp_path / "out" / name).read_bytes().decode() for name in FILES} == FILES
    config = json.loads((tmp_path / "out/tokenizer_config.json").read_bytes())
    assert config.items() >= (CONFIG | {"eos_token": "<sep>"}).items()
    post = json.loads((tmp_path / "out/tokenizer.json").read_bytes())["post_processor"]
    assert (post["single"], post["pair"]) == (pieces(XLNET), pieces(SWAPPED))


def test_model_inputs_follow_the_order_and_the_type_ids(source):
    a, b, columns = source.encode_batch(["a"]), source.encode_batch(["b b"]), ["input_ids", "token_type_ids"]
    found = [a.model_inputs(0, template=source.spec, pair=pair, columns=columns) for pair in (None, b)]
    assert [[inputs[name][0].tolist() for name in columns] for inputs in found] == [
        [[6, 3, 2], [0, 0, 2]],
        [[2, 7, 7, 3, 6], [0, 1, 1, 3, 0]],
    ]


def test_the_tokenizers_own_settings_outrank_those_in_the_folder(source, tmp_path):
    (tmp_path / "out").mkdir()
    write(tmp_path / "out/tokenizer_config.json", '{"model_max_length": 5, "truncation_side": "left"}')
    source.export(tmp_path / "out", "transformers")
    config = json.loads((tmp_path / "out/tokenizer_config.json").read_bytes())
    assert (config["model_max_length"], config["truncation_side"]) == (77, "left")


def test_a_model_that_takes_no_type_ids_gets_none(source, tmp_path):
    write(tmp_path / "in/tokenizer_config.json", '{"tokenizer_class": "LlamaTokenizerFast"}')
    vocable.load(tmp_path / "in").export(tmp_path / "out", "transformers")
    config = json.loads((tmp_path / "out/tokenizer_config.json").read_bytes())
    assert config["model_input_names"] == ["input_ids", "attention_mask"]


def test_a_stored_sidecar_cannot_name_another_file(source, tmp_path):
    source.save(out := io.BytesIO())
    document = json.loads(out.getvalue()) | {"sidecars": [["additional_chat_templates/../../x.jinja", ""], ["y", ""]]}
    vocable.load(json.dumps(document).encode()).export(tmp_path / "out", "transformers")
    assert not [*tmp_path.rglob("x.jinja"), *tmp_path.rglob("y")]


def test_a_file_that_cannot_hold_the_chat_template_says_so(source):
    assert any("chat template" in step for step in source.export(io.BytesIO(), "huggingface").left_to_caller)


def test_a_word_delimiter_still_decodes_as_a_space(tmp_path):
    write(tmp_path / "vocab.json", json.dumps({"<pad>": 0, "<unk>": 1, "|": 2, "A": 3}))
    write(tmp_path / "tokenizer_config.json", '{"tokenizer_class": "Wav2Vec2CTCTokenizer"}')
    assert stored(vocable.load(tmp_path), "huggingface").decode([3, 2, 3]) == "A A"
