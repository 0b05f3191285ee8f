import json

import pytest
from model_samples import BYTES, HUGGING_FACE, METASPACE, marked_bpe, part, sequence, split, swap, tokenizer_json

import vocable

VOCAB = {"a": 0, "b": 1, "c": 2, "ab": 3, "bc": 4}
BPE = part("BPE", vocab=VOCAB, merges=["a b", "b c"])


@pytest.mark.parametrize("merges", [["a b", "b c"], [["a", "b"], ["b", "c"]], ["#version: 0.2", "a b", ["b", "c"]]])
def test_the_spellings_of_merges(merges):
    assert vocable.load(tokenizer_json(BPE | {"merges": merges})).encode("abc") == [3, 2]


def test_a_merge_listed_twice_has_its_later_rank():
    assert vocable.load(tokenizer_json(BPE | {"merges": ["a b", "b c", "a b"]})).encode("abc") == [0, 4]


def test_special_tokens_are_plain_text_unless_allowed():
    tok = vocable.load(tokenizer_json(BPE, ["ca", ("cc", {"special": False})]))
    assert (tok.encode("cacc"), tok.encode("cacc", allow_special=True)) == ([2, 0, 6], [5, 6])
    assert tok.special_ids == {"ca": 5}


def test_an_added_id_that_tokenizers_ignores_is_reported():
    with pytest.warns(vocable.VocableWarning, match="the id 9, but gets 5"):
        assert vocable.load(tokenizer_json(BPE, [("<s>", {"id": 9})])).special_ids == {"<s>": 5}


def test_a_file_reads_the_same_however_it_was_saved():
    text = json.dumps(json.loads(HUGGING_FACE["bert"]()), indent=2, ensure_ascii=False).replace("\n", "\r\n")
    for encoding in ("utf-8-sig", "utf-16"):
        assert vocable.load(text.encode(encoding)).spec == vocable.load(HUGGING_FACE["bert"]()).spec


@pytest.mark.parametrize(
    ("model", "parts", "cause"),
    [
        (BPE | {"merges": ["a b", "qq c"]}, {}, r"merges\[1\]: .*'qq'"),
        (BPE | {"merges": ["a c"]}, {}, r"merges\[0\]: .*'ac'"),
        (BPE | {"merges": ["a b c"]}, {}, r"merges\[0\]: expected two"),
        (BPE | {"merges": [["a", 1]]}, {}, r"merges\[0\]: expected two"),
        (BPE | {"vocab": VOCAB | {"d": 1}}, {}, "vocab: the id 1 is given to both 'b' and 'd'"),
        (BPE | {"vocab": VOCAB | {"d": "5"}}, {}, "vocab: expected a token and its id"),
        (BPE | {"vocab": VOCAB | {"\ud800": 5}}, {}, "half a character"),
        (BPE | {"unk_token": "?"}, {}, "unk_token '\\?'"),
        (BPE | {"byte_fallback": True, "vocab": VOCAB | {"<0x00>": 5}}, {}, "<0x01>"),
        (part("Unigram", vocab=[["a", 0], ["b", None]]), {}, r"vocab\[1\]"),
        (part("Unigram", vocab=[["a", 0]], unk_id=1), {}, "unk_id"),
        (BPE, {"added": [("<s>", {"id": 2})]}, "the id 2 is given to both 'c' and the added token '<s>'"),
        (BPE, {"added": ["<s>", ("<t>", {"id": 5})]}, r"added_tokens\[1\]"),
        (BPE, {"normalizer": part("Prepend")}, "normalizer: the field 'prepend' is missing"),
        (BPE, {"pre_tokenizer": split("(")}, "not a valid regex"),
        (BPE, {"pre_tokenizer": split("a", "Sideways")}, "behavior"),
        (BPE, {"post_processor": part("BertProcessing", cls=["a", 0], sep=["b", 99])}, "the id 99"),
    ],
)
def test_a_file_that_contradicts_itself(model, parts, cause):
    with pytest.raises(vocable.FormatError, match=f"^the data: .*{cause}"):
        vocable.load(tokenizer_json(model, **parts))


@pytest.mark.parametrize(
    ("model", "parts", "name"),
    [
        (part("Trie", vocab=VOCAB), {}, "Trie"),
        (BPE | {"dropout": 0.1}, {}, "dropout"),
        (part("WordLevel", vocab=VOCAB, unk_token="a"), {"pre_tokenizer": BYTES}, "WordLevel"),
        (BPE, {"normalizer": sequence("normalizers", part("Transliterate"))}, "Transliterate"),
        (BPE, {"pre_tokenizer": part("UnicodeScripts")}, "UnicodeScripts"),
        (BPE, {"pre_tokenizer": sequence("pretokenizers", BYTES, part("Whitespace"))}, "Whitespace"),
        (BPE, {"post_processor": part("Shuffle")}, "Shuffle"),
        (BPE, {"decoder": BYTES}, "ByteLevel"),
        (marked_bpe(), {"decoder": sequence("decoders", part("ByteFallback"), METASPACE)}, "Metaspace"),
        (BPE, {"decoder": sequence("decoders", part("Fuse"), swap("ab", "c"))}, "Replace"),
        (BPE, {"pre_segmenter": part("New")}, "pre_segmenter"),
        (BPE, {"version": "3.0"}, "3.0"),
        *((BPE, {"pre_tokenizer": split(p)}, "regex") for p in ["[a&&b]", "[[:alpha:]]", "(?m).", "a{1,2}+", r"\R"]),
    ],
)
def test_what_cannot_be_reproduced_is_named(model, parts, name):
    with pytest.raises(vocable.UnsupportedError, match=name):
        vocable.load(tokenizer_json(model, **parts))
