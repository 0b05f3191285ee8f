from dataclasses import replace

import pytest
from model_samples import rank_file
from support import shared, write
from toolkit_samples import GPT2_ORDER, whispercpp

import vocable
from vocable.formats.tables import known_ranks, tiktoken
from vocable.vocabulary import Vocabulary


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace(" ", "\t").encode("utf-16"),
        lambda text: ("\n" + "\n\n".join(reversed(text.splitlines()))).encode(),
    ],
)
def test_a_rank_file_reads_the_same_however_it_was_saved(saved):
    clean = vocable.load(rank_file(), pattern="gpt2").spec
    assert vocable.load(saved(rank_file().decode()), pattern="gpt2").spec == clean


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("YQ== 2", "token b'a' is listed twice"),
        ("Yw== 1", "id 1 is listed twice"),
        ("Yw= 2", "base64"),
        ("Yw==", "base64"),
    ],
)
def test_a_bad_line_is_named(line, cause):
    with pytest.raises(vocable.FormatError, match=f":3: .*{cause}"):
        vocable.load(f"YQ== 0\nYg== 1\n{line}\n".encode(), pattern="gpt2")


@pytest.mark.parametrize("pattern", [None, "", "cl100k_base"])
def test_the_pattern_is_needed_and_a_mistyped_name_is_no_regex(pattern):
    with pytest.raises(vocable.UsageError, match="cl100k"):
        vocable.load(rank_file(), pattern=pattern)


def test_a_special_token_cannot_take_a_rank():
    with pytest.raises(vocable.FormatError, match="'<e>' cannot have the id 5"):
        vocable.load(rank_file(), pattern="gpt2", special_tokens={"<e>": 5})


def test_whisper_is_recognised():
    path = shared("models/whisper/multilingual.tiktoken")
    assert vocable.load(path).special_ids["<|0.00|>"] == 50364
    assert vocable.load(path, num_languages=100).special_ids["<|0.00|>"] == 50365
    with pytest.raises(vocable.UsageError, match="num_languages"):
        vocable.load(path, num_languages=101)
    with pytest.raises(vocable.UsageError, match="pattern"):
        vocable.load(path.read_bytes().replace(b"ICgn 50254", b"/////w== 50254"))


def test_two_special_tokens_may_share_an_id():
    tok = vocable.load(rank_file(), pattern="gpt2", special_tokens={"<|a|>": 900, "<|b|>": 900})
    assert (tok.encode("<|a|><|b|>", allow_special=True), tok.decode([900])) == ([900, 900], "<|a|>")


def test_a_known_file_gets_its_pattern_and_special_tokens_and_a_changed_one_does_not(monkeypatch):
    tokens = tiktoken.parse(rank_file(), where="")
    known = replace(known_ranks.encodings()["qwen"], size=len(tokens), digest=known_ranks.digest(tokens))
    monkeypatch.setattr(known_ranks, "encodings", lambda: {"qwen": known})
    tok = vocable.load(rank_file().replace(b"\n", b"\r\n"))
    assert (tok.spans("12e\u0301"), tok.eos_id, tok.special_ids["<|im_end|>"]) == (["1", "2", "é"], 151643, 151645)
    with pytest.raises(vocable.UsageError, match="pattern="):
        vocable.load(tiktoken.write(Vocabulary.of([*tokens[:-2], tokens[-1], tokens[-2]], spelling="gpt2")))


@pytest.mark.parametrize("name", ["r50k_base", "p50k_base", "p50k_edit", "cl100k_base", "o200k_base", "o200k_harmony"])
def test_openais_special_tokens_are_tiktokens(name, monkeypatch):
    from tiktoken_ext import openai_public

    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda *args, **options: {})
    assert known_ranks.encodings()[name].special == getattr(openai_public, name)()["special_tokens"]


def test_pattern_picks_among_the_encodings_of_one_file():
    path = shared("models/whisper/gpt2.tiktoken")
    assert vocable.load(path, pattern="r50k_base").special_ids == {"<|endoftext|>": 50256}
    assert (vocable.load(path).bos_id, vocable.load(path).eos_id) == (50257, 50256)
    with pytest.raises(vocable.UsageError, match="llama3 has 128,000 ranks"):
        vocable.load(path, pattern="llama3")


@pytest.mark.parametrize(
    ("name", "config", "is_v3"),
    [
        ("large-v3-tokens.txt", "{}", True),
        ("turbo-tokens.txt", "{}", True),
        ("large-v2-tokens.txt", "{}", False),
        ("multilingual.tiktoken", '{"n_vocab": 51866}', True),
        ("multilingual.tiktoken", '{"n_vocab": 51865}', False),
    ],
)
def test_the_name_or_the_config_tells_of_large_v3(name, config, is_v3, tmp_path):
    write(tmp_path / name, shared("models/whisper/multilingual.tiktoken").read_bytes())
    write(tmp_path / "config.json", config)
    assert vocable.load(tmp_path).special_ids["<|transcribe|>"] == 50359 + is_v3


@pytest.mark.parametrize(
    ("name", "config", "token"),
    [
        ("a.tiktoken", "{}", "base"),
        ("o200k_harmony.tiktoken", "{}", "chat"),
        ("a.tiktoken", '{"model_type": "gpt_oss"}', "chat"),
    ],
)
def test_the_name_or_the_config_picks_among_the_encodings_of_one_file(name, config, token, tmp_path, monkeypatch):
    tokens = tiktoken.parse(rank_file(), where="ranks")
    known = {
        encoding: known_ranks.Encoding(len(tokens), known_ranks.digest(tokens), "gpt2", {special: len(tokens)})
        for encoding, special in (("o200k_base", "base"), ("o200k_harmony", "chat"))
    }
    monkeypatch.setattr(known_ranks, "encodings", lambda: known)
    write(tmp_path / "config.json", config)
    assert list(vocable.load(write(tmp_path / name, rank_file())).special_ids) == [token]


@pytest.mark.parametrize("pattern", ["gpt-2", "o200k-harmony", "llama 3"])
def test_a_name_with_a_sign_in_it_is_no_regex_either(pattern):
    with pytest.raises(vocable.UsageError, match="o200k_harmony"):
        vocable.load(rank_file(), pattern=pattern)


def test_a_converted_list_that_is_not_in_merge_order_only_decodes():
    data = whispercpp((*GPT2_ORDER, b"abc"))
    assert vocable.load(data).decode([256]) == "abc"
    with pytest.raises(vocable.UnsupportedError, match="no merges"):
        vocable.load(data).encode("abc")
    assert vocable.load(data, approximate=True).encode("abc") == [256]
