"""tokenizer.json with the settings beside it, and what of them an export keeps."""

import json
import random
from dataclasses import replace

import pytest
from model_samples import BYTES, HUGGING_FACE, over_bytes, part, tokenizer_json
from support import real_tokenizer, write

import vocable
from vocable.formats.huggingface import json_scores


def beside(path, document, **config):
    write(path / "tokenizer_config.json", json.dumps(config))
    return vocable.load(write(path / "tokenizer.json", document))


def test_roles_and_tokens_that_only_the_config_has(tmp_path):
    bare = vocable.load(HUGGING_FACE["gpt2"]())
    size = bare.id_limit()
    more = {str(size): {"content": "<a>", "special": True}}
    tok = beside(tmp_path, HUGGING_FACE["gpt2"](), eos_token="<|end|>", pad_token="<p>", added_tokens_decoder=more)
    assert (tok.bos_id, tok.eos_id, tok.pad_id) == (None, bare.special_ids["<|end|>"], size + 1)
    assert tok.encode("<a><p>", allow_special=True) == [size, size + 1]
    with (tmp_path / "tokenizer.json").open("rb") as stream:
        assert vocable.load(stream).spec == bare.spec


def test_the_classs_options_replace_the_files(tmp_path):
    tok = beside(tmp_path, HUGGING_FACE["gpt2"](), tokenizer_class="GPT2Tokenizer", add_prefix_space=True)
    assert tok.decode(tok.encode("the")) == " the"
    assert beside(tmp_path, HUGGING_FACE["bert"](), model_max_length=9).spans("The") == ["the"]
    tok = beside(tmp_path, HUGGING_FACE["bert"](), tokenizer_class="BertTokenizer", do_lower_case=False)
    assert tok.spans("The") == ["The"]


def test_another_programs_config_is_ignored(tmp_path):
    write(tmp_path / "config.json", "[1, 2")
    assert beside(tmp_path, HUGGING_FACE["gpt2"]()).spec == vocable.load(HUGGING_FACE["gpt2"]()).spec


def test_clip_decodes_a_word_end_as_a_space(tmp_path):
    model = part("BPE", vocab={"a</w>": 0, "b</w>": 1}, merges=[], end_of_word_suffix="</w>")
    document = tokenizer_json(model, pre_tokenizer=BYTES, decoder=BYTES)
    assert beside(tmp_path, document, tokenizer_class="CLIPTokenizer").decode([0, 1]) == "a b"


@pytest.mark.parametrize("listed", [[], [("<|0.00|>", {"special": False}), ("<|0.02|>", {"special": False})]])
def test_whispers_timestamps_are_special_whatever_the_file_says(listed):
    tok = vocable.load(over_bytes(BYTES, added=["<|endoftext|>", "<|startoftranscript|>", "<|notimestamps|>", *listed]))
    ids = [tok.bos_id, *tok.encode("the"), tok.special_ids["<|notimestamps|>"] + 2]
    assert (tok.decode(ids), tok.decode(ids, skip_special=True)) == ("<|startoftranscript|>the<|0.02|>", "the")


def test_a_tie_falls_as_tokenizers_reads_the_scores(tmp_path):
    vocab = [["<unk>", 0.0], ["j", -9.914478302001953], ["c", -8.199555397033691], ["cc", -11.443315505981445]]
    document = tokenizer_json(part("Unigram", unk_id=0, vocab=vocab))
    tok = vocable.load(document)
    assert tok.encode("jccc") == real_tokenizer().from_str(document.decode()).compile().encode("jccc").ids
    tok.export(tmp_path / "out.json", "huggingface")
    assert vocable.load(tmp_path / "out.json").spec == tok.spec


def test_a_score_that_was_read_is_written_so_that_it_reads_the_same():
    draw = random.Random(0)
    for score in (json_scores.parse(repr(-draw.uniform(0, 30))) for _ in range(2000)):
        assert json_scores.parse(repr(json_scores.round_for_writing(score))) == score
    assert json_scores.parse("-1.00000000000000000000000009E1") == -10


@pytest.mark.parametrize("name", ["roberta", "bert", "t5", "gpt2"])
def test_an_export_keeps_pairs_and_offsets(name, tmp_path):
    tok = vocable.load(HUGGING_FACE[name]())
    tok.export(tmp_path / "out.json", "huggingface")
    texts = HUGGING_FACE[name]().decode(), (tmp_path / "out.json").read_text(encoding="utf-8")
    source, copy = (real_tokenizer().from_str(text).compile().encode(["the fox", "dog"]) for text in texts)
    assert (copy.ids, copy.type_ids) == (source.ids, source.type_ids)
    assert vocable.load(tmp_path / "out.json").spec.trim_offsets == tok.spec.trim_offsets
    assert all(isinstance(merge, str) for merge in json.loads(texts[1])["model"].get("merges", ()))


@pytest.mark.parametrize(("trim", "start"), [(True, 2), (False, 1)])
def test_trim_offsets(trim, start):
    model = part("BPE", vocab={"a": 0, "Ġ": 1, "Ġa": 2}, merges=["Ġ a"])
    tok = vocable.load(tokenizer_json(model, pre_tokenizer=BYTES, post_processor=BYTES | {"trim_offsets": trim}))
    assert tok.encode_with_offsets("a a")[1] == [(0, 1), (start, 3)]


def test_a_folder_for_transformers_keeps_the_models_own_settings(tmp_path):
    tok = beside(tmp_path, HUGGING_FACE["gpt2"](), eos_token="<|end|>", chat_template="hi", add_bos_token=True)
    tok.export(tmp_path, "transformers")
    config = json.loads((tmp_path / "tokenizer_config.json").read_bytes())
    assert (config["eos_token"], config["chat_template"], "add_bos_token" in config) == ("<|end|>", "hi", False)
    assert replace(vocable.load(tmp_path).spec, sidecars=tok.spec.sidecars) == tok.spec


def test_a_table_of_characters_becomes_wav2vec2s_files(tmp_path):
    tok = vocable.train(iter(["ab c"]), kind="char")
    tok.export(tmp_path, "transformers")
    assert json.loads((tmp_path / "vocab.json").read_bytes())["|"] == tok.symbol_table["▁"]
    copy = vocable.load(tmp_path)
    assert (copy.encode("a bq"), copy.blank_id, copy.pad_id) == (tok.encode("a bq"), 0, 0)


def test_whispers_pair_is_in_one_template_without_a_tokenizer_json(tmp_path):
    marks = ["<|endoftext|>", "<|startoftranscript|>", "<|notimestamps|>"]
    settings = {"tokenizer_class": "WhisperTokenizer", "additional_special_tokens": marks}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(settings))
    (tmp_path / "vocab.json").write_text(json.dumps({token: i for i, token in enumerate(["a", "b", *marks])}))
    (tmp_path / "merges.txt").write_text("#version: 0.2\n")
    assert vocable.load(tmp_path).spec.pair == vocable.spec.PairTemplate((3, 4), (), (2,), (0, 0, 0, 1, 1))
