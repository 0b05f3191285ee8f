"""The speech toolkits' formats. The expected ids follow each toolkit's own code."""

import gzip
import json
import struct

import pytest
import sentencepiece
import toolkit_samples as samples
from model_samples import piece_model
from support import cli, shared, write
from toolkit_samples import FILES, FOLDERS, config, espnet, folder, lines, model, nemo, piper

import vocable
from vocable import FormatError, LimitError, UnsupportedError, UsageError, VocableWarning, limits

TEXT = "the quick fox"


def real(data=None):
    return sentencepiece.SentencePieceProcessor(model_proto=data or model())


def looked_up(first):
    tokens = [*first, *samples.pieces()]
    return [tokens.index(piece) for piece in real().encode(TEXT, out_type=str)]


CASES = (
    "ctranslate2-whisper espnet-bpe espnet-char espnet-tokens fairseq-letters fairseq-spm funasr-char "
    "funasr-paraformer gguf-bert-bge gguf-deepseek-coder gguf-llama-spm nemo-agg nemo-bpe nemo-char piper "
    "speechbrain-ctc speechbrain-unk tekken whispercpp-tiny whispercpp-tiny-en"
)


@pytest.mark.parametrize("name", CASES.split())
def test_the_toolkits_own_output(name):
    header, *rows = map(json.loads, shared(f"toolkits/{name}.jsonl").read_bytes().splitlines())
    path, format = shared(f"models/{header['load']}"), "fairseq" if name == "fairseq-letters" else None
    languages = {row.get("language") for row in rows}
    toks = {language: vocable.load(path, format=format, language=language) for language in languages}
    for row in rows:
        tok = toks[row.get("language")]
        assert (tok.vocab_size(), tok.blank_id) == (header["vocab_size"], header.get("blank"))
        assert tok.encode(row["text"]) == row["ids"]
        assert "decoded" not in row or tok.decode(row["ids"]) == row["decoded"]


@pytest.mark.parametrize("name", ["espnet", "funasr", "fairseq", "speechbrain", "piper", "tekken"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(name, encoding):
    saved = FILES[name]().decode().replace("\n", "\r\n").encode(encoding)
    format = name if name == "fairseq" else None
    assert vocable.load(saved, format=format).spec == vocable.load(FILES[name](), format=format).spec


def test_bytes_have_no_files_beside_them(tmp_path, monkeypatch):
    monkeypatch.chdir(folder(tmp_path, FOLDERS["funasr"]()))
    with pytest.raises(UnsupportedError, match="seg_dict"):
        vocable.load((tmp_path / "tokens.json").read_bytes()).encode("hello")


class TestEspnet:
    def test_a_bare_list_shows_its_space_and_its_whole_symbols(self):
        tok = vocable.load(lines(["<blank>", "<unk>", " ", "<NOISE>", "[laugh]", "N", "<sos/eos>"]))
        assert (tok.encode("N <NOISE>[laugh]"), tok.decode([5, 2, 3])) == ([5, 2, 3, 4], "N <NOISE>")
        assert tok.blank_id not in tok.encode("<blank>")

    @pytest.mark.parametrize(
        ("keys", "ends"),
        [
            ({}, (5, 5)),
            ({"preprocessor": "s2t"}, (2, 3)),
            ({"model_conf": {"sym_sos": "[go]", "sym_eos": "<eos>"}}, (4, 3)),
        ],
    )
    def test_start_and_end_symbols(self, keys, ends):
        tok = vocable.load(espnet(token_list=["<blank>", "<unk>", "<sos>", "<eos>", "[go]", "a"], **keys))
        assert (tok.bos_id, tok.eos_id) == ends

    def test_characters(self, tmp_path):
        files = {"config.yaml": espnet(non_linguistic_symbols="nlsyms.txt"), "nlsyms.txt": "[NO ISE]\n<gone>\n"}
        tok = vocable.load(folder(tmp_path, files))
        assert tok.encode(" a[NO ISE]B<gone> b") == [2, 3, 5, 1, 1, 2, 4]
        assert (tok.decode([0, 3, 2, 1]), tok.blank_id, tok.eos_id) == ("a <unk>", 0, 6)

    def test_a_recipe_or_a_packed_model(self, tmp_path):
        files = {"exp/asr/config.yaml": FOLDERS["espnet"]()["config.yaml"], "data/bpe.model": model()}
        folder(tmp_path, files | {"meta.yaml": config(yaml_files={"asr_train_config": "exp/asr/config.yaml"})})
        for source in ("exp/asr/config.yaml", "exp/asr", "."):
            tok = vocable.load(tmp_path / source)
            assert tok.encode(TEXT) == looked_up(["<blank>", "<unk>"])
            assert tok.decode([0, *tok.encode(TEXT), 1]) == f"{TEXT} ⁇ "

    def test_a_token_list_neither_strips_nor_loses_spaces(self):
        tok = vocable.load(lines(["<blank>", "<unk>", "<space>", "a", "<sos/eos>"]))
        assert (tok.encode(" a a"), tok.decode([3, 2, 3]), tok.blank_id) == ([2, 3, 2, 3], "a a", 0)

    def test_a_token_list_beside_its_model(self, tmp_path):
        files = {"tokens.txt": lines(["<blank>", "<unk>", *samples.pieces(), "<sos/eos>"]), "bpe.model": model()}
        tok = vocable.load(folder(tmp_path, files))
        assert (tok.encode(TEXT), tok.decode([0, *tok.encode(TEXT)])) == (looked_up(["<blank>", "<unk>"]), TEXT)

    def test_words_and_renamed_symbols(self):
        assert vocable.load(espnet(token_type="word")).encode("a\tab  b") == [3, 1, 4]
        renamed = {"unk_symbol": "b", "space_symbol": "a", "nonsplit_symbol": ["<sos/eos>:9"]}
        assert vocable.load(espnet(preprocessor_conf=renamed)).encode("z <sos/eos>") == [4, 3, 6]

    @pytest.mark.parametrize(
        ("keys", "error", "cause"),
        [
            ({"cleaner": "tacotron"}, UnsupportedError, "tacotron"),
            ({"token_type": "phn", "g2p": "g2p_en"}, UnsupportedError, "g2p_en"),
            ({"token_type": "whisper_en"}, UnsupportedError, "whisper_en"),
            ({"token_list": ["<unk>", "a", "a"]}, FormatError, "'a' is listed twice"),
            ({"token_list": ["<blank>", "a"]}, FormatError, "lacks '<unk>'"),
            ({"token_list": ["<unk>", False]}, FormatError, "token 1 is False"),
            ({"token_type": "bpe", "bpemodel": "gone.model"}, vocable.FileError, "gone.model"),
        ],
    )
    def test_refusals(self, keys, error, cause):
        with pytest.raises(error, match=cause):
            vocable.load(espnet(**keys))

    def test_approximate_does_without_the_cleaner(self):
        assert vocable.load(espnet(cleaner="tacotron"), approximate=True).encode("a") == [3]


class TestNemo:
    def aggregate(self):
        other = piece_model(model_type="bpe", vocab_size=150)
        langs = {name: {"type": "bpe", "model_path": f"nemo:{name}.model"} for name in ("en", "no")}
        return nemo({"en.model": other, "no.model": model()}, tokenizer={"type": "agg", "langs": langs}), len(
            real(other)
        )

    @pytest.mark.parametrize("pack", [bytes, gzip.compress])
    def test_a_model_that_follows_the_weights(self, pack):
        files = FOLDERS["nemo"]()
        members = {"model_config.yaml": files.pop("model_config.yaml"), "model_weights.ckpt": bytes(200_001), **files}
        tok = vocable.load(pack(samples.tar(members)))
        assert (tok.encode(TEXT), tok.blank_id) == (real().encode(TEXT), len(real()))

    def test_folders(self, tmp_path):
        unpacked = folder(tmp_path / "a", FOLDERS["nemo"]())
        packed = folder(tmp_path / "b", {"m.nemo": samples.tar(FOLDERS["nemo"]())})
        assert vocable.load(unpacked).spec == vocable.load(packed).spec

    def test_characters(self):
        tok = vocable.load(nemo())
        assert tok.encode(" aBb <noise> a<noise>") == [0, 1, 2, 0, 4, 0, 1]
        assert (tok.decode([1, 0, 3, 0, 2]), tok.blank_id) == ("a, b", 5)

    def test_parsers(self):
        keys = {"labels": ["x"], "decoder": {"vocabulary": [" ", "a"]}}
        assert vocable.load(nemo(**keys, train_ds={"normalize_transcripts": True, "parser": "base"})).encode(" A") == [
            1
        ]
        with pytest.raises(UnsupportedError, match="parser 'en'"):
            vocable.load(nemo(**keys, train_ds={"normalize_transcripts": True}))

    def test_an_aggregate(self):
        data, offset = self.aggregate()
        ids = [offset + token_id for token_id in real().encode(f"{TEXT}☃")]
        assert vocable.load(data, language="no").encode(f"{TEXT}☃") == ids
        assert vocable.load(data).decode(ids) == f" {TEXT}<unk>"
        with pytest.raises(UnsupportedError, match="'en', 'no'"):
            vocable.load(data).encode(TEXT)

    def test_a_language_that_does_not_fit(self):
        for data, cause in ((self.aggregate()[0], "one of 'en', 'no'"), (nemo(), "aggregate"), (b"a 0\n", "nemo")):
            with pytest.raises(UsageError, match=cause):
                vocable.load(data, language="fr")

    def test_the_language_flag(self, tmp_path):
        data, offset = self.aggregate()
        path = write(tmp_path / "m.nemo", data)
        out = cli("encode", path, "--language", "no", stdin=TEXT)[1]
        assert out.split() == [str(offset + token_id) for token_id in real().encode(TEXT)]
        assert "--language" in cli("encode", path, stdin=TEXT)[2]

    @pytest.mark.parametrize(
        ("tokenizer", "error", "cause"),
        [
            ({"type": "wpe"}, UnsupportedError, "wpe"),
            ({"type": "bpe", "custom_tokenizer": {"_target_": "CanaryTokenizer"}}, UnsupportedError, "CanaryTokenizer"),
            ({"type": "bpe", "model_path": "nemo:gone.model"}, FormatError, "gone.model"),
        ],
    )
    def test_refusals(self, tokenizer, error, cause):
        with pytest.raises(error, match=cause):
            vocable.load(nemo(tokenizer=tokenizer))

    def test_limits(self, monkeypatch):
        monkeypatch.setattr(limits, "ENTRIES", 2)
        with pytest.raises(LimitError, match="number of files"):
            vocable.load(nemo(dict.fromkeys("abc", b"")))
        monkeypatch.setattr(limits, "SPOOL_BYTES", 100_000)
        with pytest.raises(LimitError, match="to unpack"):
            vocable.load(gzip.compress(nemo({"first.ckpt": bytes(200_000)})))

    def test_its_vocab_txt_is_no_table_of_ids(self):
        listed = ["▁", "##s", "##t", "the", "ca"]
        assert vocable.load(lines(["<unk>", *listed])).decode([4, 5, 3, 2]) == "the cats"
        with pytest.raises(FormatError, match=r"not the ids.*approximate=True"):
            vocable.load(lines(listed))
        assert vocable.load(lines(listed), approximate=True).decode([4, 5, 3, 2]) == "the cats"

    @pytest.mark.parametrize(("tag", "more"), [("<en-US>", {}), ("[en]", {"lang_tag_pattern": r"\s*\[[a-z]+\]"})])
    def test_language_tags_are_stripped_if_the_config_says_so(self, tag, more):
        def load(strips):
            parts = {"tokenizer.model": piece_model(user_defined_symbols=tag)}
            return vocable.load(nemo(parts, tokenizer={"type": "bpe"}, decoding={"strip_lang_tags": strips} | more))

        tok, text = load(True), f"{tag} the {tag} fox{tag} the {tag}"
        ids = tok.encode(text)
        assert (tok.decode(ids), load(False).decode(ids)) == ("the fox the", text)
        assert [word.text for word in tok.transcript(ids, range(len(ids))).words] == ["the", "fox", "the"]

    def test_parakeet_as_whispercpp_stores_it(self):
        pieces = [b"<unk>", "▁the".encode(), b"re"]
        data = b"lmgg" + struct.pack("<17I", 3, 5000, 8, 2, 2, 4, 1, 16, 8, 4, 9, 8, 2, 2, 10, 4, 9) + bytes(4 * 36)
        data += struct.pack("<I", 5) + bytes(4 * 5) + struct.pack("<3I", 0, 1, 3)
        tok = vocable.load(data + b"".join(struct.pack("<I", len(piece)) + piece for piece in pieces))
        assert (tok.decode([1, 2, 1]), tok.blank_id) == ("there the", 3)
        with pytest.raises(UnsupportedError, match="how text is cut"):
            tok.encode("the")


class TestFunasr:
    @pytest.mark.parametrize("source", [".", "config.yaml", "tokens.json"])
    def test_paraformer(self, tmp_path, source):
        tok = vocable.load(folder(tmp_path, FOLDERS["funasr"]()) / source)
        assert tok.encode("Hello  us好x !u") == [3, 4, 8, 5, 6, 7, 8, 8]
        assert (tok.decode([1, 3, 4, 5, 6, 7, 8, 2]), tok.blank_id) == ("hello US好", 0)

    def test_a_list_on_lines(self, tmp_path):
        files = FOLDERS["funasr"]() | {"tokens.txt": lines(samples.FUNASR)}
        del files["tokens.json"]
        assert vocable.load(folder(tmp_path, files) / "tokens.txt").encode("hello") == [3, 4]

    def test_characters_lose_spaces(self):
        assert vocable.load(FILES["funasr"]()).encode("a 好\t") == [3, 4, 5]

    def test_files_that_configuration_json_names(self, tmp_path):
        metas = {"file_path_metas": {"tokenizer_conf": {"bpemodel": "spectok.bpe.model"}}}
        files = {"config.yaml": config(tokenizer="SentencepiecesTokenizer", tokenizer_conf={"bpemodel": None})}
        tok = vocable.load(
            folder(tmp_path, files | {"configuration.json": json.dumps(metas), "spectok.bpe.model": model()})
        )
        assert (tok.encode(TEXT), tok.blank_id) == (real().encode(TEXT), 0)

    def test_another_tokenizer_is_refused(self):
        with pytest.raises(UnsupportedError, match="WhisperTokenizer"):
            vocable.load(config(tokenizer="WhisperTokenizer", tokenizer_conf={}))


class TestFairseq:
    def test_letters(self):
        with pytest.warns(VocableWarning, match="after every word"):
            tok = vocable.load(FILES["fairseq"]())
        assert [tok.encode(text) for text in (" ab\tAc ", "")] == [[5, 6, 4, 3, 7, 4], [4]]
        assert (tok.decode([0, 5, 4, 3, 4, 2]), tok.blank_id, tok.pad_id) == ("a <unk>", 0, 1)

    @pytest.mark.parametrize("source", [".", "dict.txt"])
    def test_pieces(self, tmp_path, source):
        tok = vocable.load(folder(tmp_path, FOLDERS["fairseq"]()) / source)
        assert tok.encode(TEXT) == tok.encode(f"{TEXT}\t") == looked_up(["<s>", "<pad>", "</s>", "<unk>"])
        assert tok.decode([0, *tok.encode(TEXT), 2]) == TEXT

    def test_a_speech_to_text_folder(self, tmp_path):
        files = {"spm_en.txt": FOLDERS["fairseq"]()["dict.txt"], "spm_en.model": model()}
        assert vocable.load(folder(tmp_path, files)).encode(TEXT) == looked_up(["<s>", "<pad>", "</s>", "<unk>"])

    @pytest.mark.parametrize("counts", [(90, 70, 50), (1, 1, 1), (3, 3, 1)])
    def test_counts_are_not_ids(self, counts):
        tok = vocable.load(lines(f"{word} {count}" for word, count in zip(("no", "yes", "ok"), counts, strict=True)))
        assert tok.decode([5, 4]) == "yes no"
        with pytest.raises(UnsupportedError, match="how text is cut"):
            tok.encode("yes")

    @pytest.mark.parametrize("data", [b"a 3\nb 2\nc 1\n", b"a 50\nb 900\nc 7\n"])
    def test_numbers_that_may_be_either_are_refused_unless_the_name_decides(self, data, tmp_path):
        with pytest.raises(FormatError, match='format="fairseq" or format="table"'):
            vocable.load(data)
        assert vocable.load(write(tmp_path / "tokens.txt", data)).encode("a") == [int(data.split()[1])]
        assert vocable.load(write(tmp_path / "dict.txt", data)).decode([4]) == "a"
        assert vocable.load(data, format="table").encode("a") == [int(data.split()[1])]

    def test_a_table_in_falling_order_is_no_dictionary(self):
        assert vocable.load(lines(f"{chr(96 + i)} {i}" for i in range(26, 0, -1))).encode("az") == [1, 26]

    def test_another_models_dictionary_is_refused(self, tmp_path):
        with pytest.raises(FormatError, match="another model's"):
            vocable.load(
                folder(
                    tmp_path, {"dict.txt": FOLDERS["fairseq"]()["dict.txt"], "a.model": piece_model(model_type="char")}
                )
            )

    def test_a_dictionary_is_no_table_option(self, tmp_path):
        with pytest.raises(FormatError, match="counts"):
            vocable.load(model(), table=write(tmp_path / "dict.txt", FOLDERS["fairseq"]()["dict.txt"]))

    def test_a_repeated_symbol(self):
        assert vocable.load(b"| 9\na 8\na 7 #fairseq:overwrite\n", format="fairseq").encode("a") == [6, 4]
        with pytest.raises(FormatError, match=r":3: .*'a'"):
            vocable.load(b"| 9\na 8\na 7\n", format="fairseq")


class TestSpeechBrain:
    def test_labels(self):
        tok = vocable.load(lines([*samples.LABELS, "'blank_label' => '<blank>'"]))
        assert (tok.encode(" a'\xa0"), tok.decode([3, 1, 3]), tok.blank_id) == ([1, 3, 2, 4], "a a", 0)
        with pytest.raises(UnsupportedError):
            tok.encode("b")
        assert vocable.load(FILES["speechbrain"]()).encode("b") == [1]

    def test_a_folder(self, tmp_path):
        tok = vocable.load(folder(tmp_path, FOLDERS["speechbrain"]()))
        assert (tok.encode(TEXT), tok.blank_id) == (real().encode(TEXT), 0)

    @pytest.mark.parametrize("label", ["1 + 1", "'a' 'b'", "7"])
    def test_a_label_is_never_evaluated(self, label):
        with pytest.raises(UnsupportedError, match=r":2: .*not a string"):
            vocable.load(lines(["'a' => 0", f"{label} => 1"]))

    def test_labels_that_are_not_characters_only_decode(self):
        tok = vocable.load(lines(["'aa' => 0", "'b' => 1"]))
        assert tok.decode([0, 1]) == "aa b"
        with pytest.raises(UnsupportedError, match="not characters"):
            tok.encode("b")


class TestPiper:
    def test_the_template(self):
        tok = vocable.load(piper())
        assert (tok.encode("a?ɪ"), tok.encode("a?ɪ", add_special=True)) == ([4, 5], [1, 0, 4, 0, 5, 0, 2])
        assert (tok.pad_id, tok.blank_id) == (0, None)

    def test_clusters_and_shared_ids(self):
        tok = vocable.load(piper({"aɪ": [6], "A": [4]}, vowel_clusters=[["a", "ɪ"]]))
        assert tok.encode("aɪAɪ") == [6, 4, 5]

    def test_a_text_voice_has_no_clusters(self):
        assert vocable.load(piper({"aɪ": [6]}, vowel_clusters=[["a", "ɪ"]], phoneme_type="text")).encode("aɪ") == [4, 5]

    def test_a_pinyin_voice_pads_after_tones_and_pauses(self):
        more = {"zh": [6], "h": [7], "ang": [8], "an": [9], "1": [10], "。": [11], ".": [11]}
        tok = vocable.load(piper(more, phoneme_type="pinyin"))
        assert tok.encode("zhang1 han1.", add_special=True) == [1, 6, 8, 10, 0, 3, 0, 7, 9, 10, 0, 11, 0, 2]
        assert tok.decode(tok.encode("zhang1 ha1")) == "zhang1 ha1"

    @pytest.mark.parametrize(
        ("data", "cause"), [(piper(phoneme_type="other"), "other"), (piper({"b": [6, 7]}), "2 ids")]
    )
    def test_refusals(self, data, cause):
        with pytest.raises(UnsupportedError, match=cause):
            vocable.load(data)
