import json

import pytest
from model_samples import HUGGING_FACE, byte_bpe, piece_model, texts, units, word_pieces
from support import cli, write

import vocable


def folder(path, files):
    for name, content in files.items():
        write(path / name, json.dumps(content) if isinstance(content, dict) else content)
    return path


def merged(**files):
    merges = "#version: 0.2\n" + "".join(f"{left} {right}\n" for left, right in byte_bpe()["merges"])
    return {"vocab.json": byte_bpe()["vocab"], "merges.txt": merges} | {f"{k}.json": v for k, v in files.items()}


def assert_same(tok, reference):
    for text in texts(200):
        ids = reference.encode(text, allow_special=True, add_special=True)
        assert tok.encode(text, allow_special=True, add_special=True) == ids, text
        assert tok.decode(ids) == reference.decode(ids)


def test_a_lang_dir(tmp_path):
    model = piece_model(letters=True)
    tok = vocable.load(model)
    tokens = units([*tok.ids2tokens(range(tok.id_limit())), "#0", "#1"])
    files = {"bbpe.model": model, "unigram_500.model": model, "tokens.txt": tokens, "words.txt": "<eps> 0\n"}
    assert vocable.load(folder(tmp_path, files)).spec == tok.spec


def test_the_table_beside_a_model_gives_the_ids(tmp_path):
    assert vocable.load(folder(tmp_path, {"a.model": piece_model(), "tokens.txt": "▁the 7\n"})).encode("the") == [7]


@pytest.mark.parametrize(("piece", "is_wenets"), [("A", True), ("a", False)])
def test_units_with_no_config_get_wenets_steps_if_their_pieces_fit_them(piece, is_wenets, tmp_path):
    model = vocable.train(iter(["a A"]), kind="unigram", vocab_size=9, exact_size=False)
    model.export(tmp_path / "a.model", "sentencepiece")
    tok = vocable.load(folder(tmp_path, {"units.txt": units(["<blank>", "<unk>", "▁", piece])}))
    assert (tok.spec.family == "WeNet BPE", tok.text2tokens("a")[-1][-1]) == (is_wenets, piece)


def test_format_picks_among_the_files(tmp_path):
    folder(tmp_path, {"tokenizer.json": HUGGING_FACE["t5"](), "spiece.model": piece_model()})
    assert vocable.load(tmp_path).spec.family == "Hugging Face Unigram"
    assert vocable.load(tmp_path, format="sentencepiece").spec.family == "SentencePiece unigram"


def test_no_tokenizer_or_two(tmp_path):
    with pytest.raises(vocable.MissingFileError, match="no tokenizer here"):
        vocable.load(tmp_path)
    with pytest.raises(vocable.FormatError, match=r"a\.model, b\.model"):
        vocable.load(folder(tmp_path, {"a.model": piece_model(), "b.model": piece_model(model_type="bpe")}))


@pytest.mark.parametrize(
    ("family", "files"),
    [
        ("gpt2", {"special_tokens_map": {"eos_token": {"content": "<|end|>"}}}),
        ("qwen", {"config": {"model_type": "qwen2"}, "added_tokens": {"<|end|>": 406}}),
        (
            "roberta",
            {
                "tokenizer_config": {"tokenizer_class": "RobertaTokenizerFast", "add_prefix_space": True},
                "added_tokens": {"<s>": 406, "</s>": 407, "<mask>": 408},
            },
        ),
    ],
)
def test_vocab_and_merges(tmp_path, family, files):
    assert_same(vocable.load(folder(tmp_path, merged(**files))), vocable.load(HUGGING_FACE[family]()))


def test_a_bad_merge_is_named_by_its_line(tmp_path):
    with pytest.raises(vocable.FormatError, match=r"merges\.txt:3: .*'qq'"):
        vocable.load(folder(tmp_path, merged() | {"merges.txt": "#version: 0.2\n\nqq c\n"}))


def test_berts_vocab_txt(tmp_path):
    tokens = list(word_pieces()["vocab"])
    config = {"added_tokens_decoder": {str(len(tokens)): {"content": "Café", "normalized": True, "special": False}}}
    folder(tmp_path, {"vocab.txt": "\r\n".join(tokens), "tokenizer_config.json": config})
    reference = json.loads(HUGGING_FACE["bert"]())
    reference["model"]["max_input_chars_per_word"] = 100
    assert_same(vocable.load(tmp_path), vocable.load(json.dumps(reference).encode()))
    folder(tmp_path, {"tokenizer_config.json": {"do_lower_case": False}})
    assert vocable.load(tmp_path).text2tokens("Café")[0] != "caf"


def test_wav2vec2(tmp_path):
    vocab = {"<pad>": 0, "<unk>": 1, "|": 2, "A": 3, "L": 4}
    tok = vocable.load(folder(tmp_path, {"vocab.json": vocab}))
    assert (tok.encode("ALL Aa"), tok.decode([3, 4, 0, 4, 4, 2, 3, 2])) == ([3, 4, 4, 2, 3, 1], "ALLL A")
    config = {"do_lower_case": True, "target_lang": "eng"}
    tok = vocable.load(folder(tmp_path, {"vocab.json": {"eng": vocab}, "tokenizer_config.json": config}))
    assert (tok.encode("al a"), tok.decode([3, 4, 2, 3])) == ([3, 4, 2, 3], "al a")


def test_sentencepiece_with_each_class(tmp_path):
    plain = vocable.load(piece_model())
    size, ids = plain.id_limit(), plain.encode("the fox")

    def load(name, **options):
        config = {"tokenizer_class": name, **options}
        return vocable.load(folder(tmp_path, {"spiece.model": piece_model(), "tokenizer_config.json": config}))

    t5 = load("T5Tokenizer", extra_ids=2)
    assert t5.encode("the fox <extra_id_0>", allow_special=True, add_special=True) == [*ids, size + 1, 2]
    assert t5.decode([*ids, 2]) == "the fox</s>"
    xlm = load("XLMRobertaTokenizer")
    assert xlm.encode("the fox<mask>", allow_special=True, add_special=True) == [0, *(i + 1 for i in ids), size + 1, 2]
    assert load("LlamaTokenizer").encode("the fox", add_special=True) == [1, *ids]
    with pytest.raises(vocable.UnsupportedError, match="MarianTokenizer"):
        load("MarianTokenizer")


def test_llama_without_legacy_puts_no_marker_after_an_added_token(tmp_path):
    config = {"tokenizer_class": "LlamaTokenizer", "legacy": False}
    model = piece_model(model_type="char", remove_extra_whitespaces=False)
    tok = vocable.load(folder(tmp_path, {"tokenizer.model": model, "tokenizer_config.json": config}))
    assert tok.ids2tokens(tok.encode("a</s>a", allow_special=True)) == ["▁", "a", "</s>", "a"]
    assert tok.text2tokens(" a") == ["▁", "▁", "a"]


def wenet_table():
    pieces = vocable.load(piece_model()).spec.vocabulary.spelled()[3:]
    return ["<blank>", "<unk>", *sorted(pieces), "<sos/eos>"]


@pytest.mark.parametrize("name", ["words.txt", "units.txt", "a_units.txt", "other_units.txt"])
def test_an_older_wenet_folder_pairs_its_table_with_its_model(name, tmp_path):
    table = wenet_table()
    files = {"a.model": piece_model(), name: units(table), "train.yaml": "encoder: conformer\noutput_dim: 5\n"}
    tok = vocable.load(folder(tmp_path, files))
    assert tok.encode("the") == [table.index(piece) for piece in vocable.load(piece_model()).text2tokens("THE")]
    assert (tok.blank_id, tok.eos_id) == (0, len(table) - 1)


def test_a_list_of_words_is_not_the_models_table(tmp_path):
    with pytest.warns(vocable.VocableWarning, match="Not used.*: words.txt"):
        tok = vocable.load(folder(tmp_path, {"a.model": piece_model(), "words.txt": "the 0\nzebra 1\n"}))
    assert tok.spec == vocable.load(piece_model()).spec


@pytest.mark.parametrize(
    "others",
    [
        lambda own: vocable.load(piece_model(model_type="bpe")).spec.vocabulary.spelled(),
        lambda own: own[:-5],
        lambda own: [*own, *(f"▁word{i}" for i in range(len(own)))],
    ],
    ids=["other", "smaller", "larger"],
)
@pytest.mark.parametrize("espnets", [False, True])
def test_another_models_table_is_refused_unless_it_is_asked_for(others, espnets, tmp_path):
    tokens = others(vocable.load(piece_model()).spec.vocabulary.spelled())
    table = "\n".join(["<blank>", "<unk>", *tokens[3:], "<sos/eos>"]) if espnets else units(tokens)
    folder(tmp_path, {"bpe.model": piece_model(), "tokens.txt": table})
    with pytest.raises(vocable.FormatError, match=r"tokens\.txt seems to be another model's.*table="):
        vocable.load(tmp_path)
    assert vocable.load(tmp_path / "bpe.model", table=tmp_path / "tokens.txt").id_limit() == len(table.splitlines())


def test_a_table_of_the_pieces_seen_and_of_characters_is_the_models(tmp_path):
    tokens = [*vocable.load(piece_model()).spec.vocabulary.spelled()[:-5], "鳄"]
    tok = vocable.load(folder(tmp_path, {"bpe.model": piece_model(), "tokens.txt": units(tokens)}))
    assert tok.encode("鳄")[-1] == len(tokens) - 1


@pytest.mark.parametrize("name", ["tokenizer.json", "mine.json"])
def test_two_tokenizers_that_no_tool_chooses_between_are_refused(name, tmp_path):
    folder(tmp_path, {"bpe.model": piece_model(), "tokenizer.json": HUGGING_FACE["gpt2"]()})
    if name != "tokenizer.json":
        vocable.load(tmp_path / "tokenizer.json").save(tmp_path / name)
    with pytest.raises(vocable.FormatError, match=rf"several tokenizers here: {name}, bpe\.model.*format="):
        vocable.load(tmp_path)
    assert vocable.load(tmp_path, format="sentencepiece").spec == vocable.load(piece_model()).spec


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.model", lambda: piece_model(model_type="bpe")),
        ("vocab.json", lambda: {"a": 9}),
        ("vocab.txt", lambda: "q"),
    ],
)
def test_a_file_that_transformers_passes_over_is_named(name, content, tmp_path):
    folder(tmp_path, {"tokenizer.json": HUGGING_FACE["gpt2"](), "config.json": {}, name: content()})
    with pytest.warns(vocable.VocableWarning, match=f"loaded tokenizer.json. Not used.*: {name}"):
        tok = vocable.load(tmp_path)
    assert tok.spec == vocable.load(tmp_path / "tokenizer.json").spec


def test_files_that_agree_give_no_warning(tmp_path):
    tok = vocable.load(folder(tmp_path, merged() | {"tokenizer.json": HUGGING_FACE["gpt2"]()}))
    assert tok.spec == vocable.load(HUGGING_FACE["gpt2"]()).spec


def test_subfolder(tmp_path):
    (tmp_path / "lang").mkdir()
    write(tmp_path / "lang/tokens.txt", "a 4\n")
    assert vocable.load(tmp_path, subfolder="lang/").encode("a") == [4]
    assert cli("encode", tmp_path, "--subfolder", "lang", stdin="a\n")[1].split() == ["4"]
    with pytest.raises(vocable.MissingFileError, match="subfolder=: lang"):
        vocable.load(tmp_path)
    for source, subfolder in ((tmp_path, "../x"), (b"a 0\n", "lang")):
        with pytest.raises(vocable.UsageError, match="subfolder="):
            vocable.load(source, subfolder=subfolder)


@pytest.mark.parametrize("listed", [True, False])
def test_wav2vec2s_delimiter_is_never_special(listed, tmp_path):
    vocab = {"<pad>": 0, "<unk>": 1, "A": 2} | ({"|": 3} if listed else {})
    config = {"added_tokens_decoder": {"3": {"content": "|", "special": True}}}
    tok = vocable.load(folder(tmp_path, {"vocab.json": vocab, "tokenizer_config.json": config}))
    assert (tok.encode("A A"), tok.decode([2, 3, 0, 2], skip_special=True), tok.blank_id) == ([2, 3, 2], "A A", 0)
