"""The files that runtimes keep a tokenizer in: GGUF, whisper.cpp, CTranslate2 and Tekken."""

import json
import lzma
import struct
import subprocess
import sys
import tarfile

import pytest
import toolkit_samples as samples
from support import shared, write
from toolkit_samples import FILES, gguf, gguf_bert, gguf_bpe, gguf_llama, tekken, whispercpp

import vocable
from vocable import FormatError, LimitError, UnsupportedError, VocableWarning
from vocable._native import _core
from vocable.formats.gguf.pre_tokenizers import SPLITS

HUGE = 10 << 30


class TestGguf:
    def test_llama(self):
        tok = vocable.load(lzma.compress(gguf_llama()))
        assert tok.encode("ab  a\n", add_special=True) == [1, 259, 263, 259, 262, 13]
        assert tok.encode("<s>a</s>a", allow_special=True) == [1, 262, 2, 262]
        assert tok.decode([1, 259, 263, 13, 2]) == "ab\n"
        assert vocable.load(gguf_llama(add_space_prefix=False)).encode("a") == [260]

    def test_bert(self):
        assert vocable.load(gguf_bert()).encode("Cafés$好\x0bcafex", add_special=True) == [2, 4, 5, 6, 7, 1, 3]

    @pytest.mark.parametrize(
        ("pre", "ids"), [("gpt-2", [256, 99, 257]), ("qwen2", [256, 99, 49, 50]), ("llama-bpe", [258, 257])]
    )
    def test_the_name_settles_the_split(self, pre, ids):
        assert vocable.load(gguf_bpe(pre=pre)).encode("abc12") == ids

    def test_every_split_runs_in_the_core(self):
        assert all(_core.runs_regex(pattern) for split in SPLITS.values() for pattern in split)

    def test_only_user_defined_tokens_are_always_found(self):
        tok = vocable.load(gguf_bpe([("<c>", 3), ("<ü>", 4), ("<|im_end|>", 4)]))
        assert tok.encode("<c><ü><|im_end|>") == [*b"<c>", 260, *b"<|im_end|>"]
        assert tok.encode("<c><ü><|im_end|>", allow_special=True) == [259, 260, 261]
        assert tok.decode([259, 260]) == "<ü>"

    def test_the_longest_token_is_found_first(self):
        assert vocable.load(gguf_bpe([("x y", 4), ("y z!", 4)])).encode("x y z!") == [*b"x ", 260]

    def test_phi_3_drops_the_space_after_a_special_token(self):
        tok = vocable.load(gguf_llama(**{"general.name": "Phi-3"}))
        assert tok.encode("</s>  a<s> a", allow_special=True) == [2, 262, 1, 259, 262]

    @pytest.mark.parametrize(
        ("data", "error", "cause"),
        [
            (gguf_bpe(pre="kimi-k2"), UnsupportedError, "kimi-k2"),
            (gguf_bpe(pre=""), UnsupportedError, "no 'pre'"),
            (gguf_bpe(model="t5"), UnsupportedError, "'t5'"),
            (gguf(), FormatError, "no tokenizer"),
            (gguf_bpe()[:-3], FormatError, "cut short"),
            (gguf_bpe(token_type=[1]), FormatError, "token_type"),
            (gguf_bpe([("ab", 1)]), FormatError, "listed twice"),
            (struct.pack("<4sIQQ", b"GGUF", 3, 0, 1 << 40), LimitError, "number of keys"),
            (struct.pack("<4sIQQQ", b"GGUF", 3, 0, 1, 1 << 40), LimitError, "size"),
            (struct.pack("<4sIQQQIIQ", b"GGUF", 3, 0, 1, 0, 9, 8, 1 << 40), LimitError, "number of values"),
        ],
        ids=lambda value: value if isinstance(value, str) else "",
    )
    def test_refusals(self, data, error, cause):
        with pytest.raises(error, match=cause):
            vocable.load(data)

    def test_a_git_lfs_pointer_is_named(self, tmp_path):
        write(tmp_path / "m.gguf", "version https://git-lfs.github.com/spec/v1\n")
        with pytest.raises(FormatError, match="git lfs pull"):
            vocable.load(tmp_path)

    def test_a_folder_with_shards_and_a_projector(self, tmp_path):
        write(tmp_path / "m-00001-of-00002.gguf", gguf_bpe())
        for name in ("m-00002-of-00002.gguf", "mmproj-f16.gguf"):
            write(tmp_path / name, gguf())
        assert vocable.load(tmp_path).encode("ab") == [256]


class TestWhisper:
    @pytest.mark.parametrize(("name", "path"), [("whispercpp", "ggml-tiny.bin"), ("ctranslate2", "vocabulary.json")])
    def test_other_tokens_than_whispers_are_told(self, name, path, tmp_path):
        write(tmp_path / path, FILES[name]())
        with pytest.warns(VocableWarning, match="not Whisper's own"):
            tok = vocable.load(tmp_path)
        assert tok.encode("<|startoftranscript|>ab!", allow_special=True) == [258, 256, 0]

    @pytest.mark.filterwarnings("ignore:.*not Whisper's own")
    def test_the_size_gives_the_languages(self):
        assert ["<|yue|>" in vocable.load(whispercpp(languages=n)).special_ids for n in (99, 100)] == [False, True]
        assert vocable.load(samples.lines(samples.ctranslate2())).encode("ab") == [256]

    def test_damaged_bytes_are_refused(self):
        tokens = [token.decode(errors="replace").encode() for token in (*samples.GPT2_ORDER, b"ab")]
        with pytest.raises(FormatError, match="lacks 128 of the 256 bytes"):
            vocable.load(whispercpp(tokens))

    def test_a_converted_model_is_whisper(self):
        converted, ranks = shared("models/whispercpp/ggml-tiny.bin"), shared("models/whisper/multilingual.tiktoken")
        assert vocable.load(converted).spec == vocable.load(ranks).spec


class TestTekken:
    def test_special_tokens_come_first_and_late_ranks_are_unused(self):
        tok = vocable.load(tekken())
        assert tok.encode("abc<s>", allow_special=True, add_special=True) == [1, 286, *(30 + byte for byte in b"c<s>")]
        assert (tok.decode([3, 286, 2]), tok.ids2tokens([3, 29]), tok.pad_id) == ("ab", ["[INST]", "<SPECIAL_29>"], 11)

    def test_a_later_version_lists_its_special_tokens(self):
        listed = [{"rank": 0, "token_str": "<s>"}]
        assert vocable.load(tekken(config={"version": "v13"}, special_tokens=listed)).bos_id == 0
        with pytest.raises(FormatError, match="special_tokens"):
            vocable.load(tekken(config={"version": "v13"}))

    def test_a_bad_row_is_named(self):
        document = json.loads(tekken())
        document["vocab"][7]["rank"] = 8
        with pytest.raises(FormatError, match=r"vocab\[7\]"):
            vocable.load(json.dumps(document).encode())


def sparse_nemo(file):
    weights = tarfile.TarInfo("model_weights.ckpt")
    weights.size = HUGE
    file.write(weights.tobuf())
    file.seek(HUGE, 1)
    file.write(samples.nemo())


def sparse_gguf(file):
    file.write(gguf_bpe())
    file.truncate(HUGE)


@pytest.mark.skipif(sys.platform != "linux", reason="needs sparse files, and the kernel's count of bytes read")
@pytest.mark.parametrize(("name", "fill", "ids"), [("m.nemo", sparse_nemo, [1, 2]), ("m.gguf", sparse_gguf, [256])])
def test_ten_gigabytes_of_weights_are_not_read(name, fill, ids, tmp_path):
    with (tmp_path / name).open("wb") as file:
        fill(file)
    code = (
        "import sys, vocable; print(*(vocable.load(path).encode('ab') for path in sys.argv[1:]), sep='\\n');"
        "print(open('/proc/self/io').read(), open('/proc/self/status').read())"
    )
    out = subprocess.check_output([sys.executable, "-c", code, tmp_path / name, tmp_path], text=True)
    counts = {key: int(out.split(key)[1].split()[0]) for key in ("rchar:", "VmHWM:")}
    assert out.splitlines()[:2] == [str(ids)] * 2
    assert counts["rchar:"] < 100 << 20
    assert counts["VmHWM:"] < 300 << 10  # in KB
