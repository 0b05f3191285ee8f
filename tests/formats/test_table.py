import pytest
from model_samples import piece_model, units

import vocable
from vocable.vocabulary import BYTE_TOKENS

TABLE = "<blank> 0\n<unk> 1\n你 2\n\u3000 3\n7 4\n"
SAVED_AS = {
    "crlf": TABLE.replace("\n", "\r\n").encode(),
    "cr": TABLE.replace("\n", "\r").encode(),
    "bom": TABLE.encode("utf-8-sig"),
    "utf-16": TABLE.encode("utf-16"),
    "tabs": TABLE.replace(" ", "\t").encode(),
    "padded": TABLE.replace(" ", "  \t").replace("\n", " \n ").encode(),
    "blank-lines": ("\n" + TABLE.replace("\n", "\n\n")).encode(),
    "out-of-order": "\n".join(reversed(TABLE.splitlines())).encode(),
    "fst-symbols": (TABLE + "#0 5\n#1 6\n").encode(),
    "bare": "<blank>\n<unk>\n你\n\u3000\n7\n  \n\n".encode(),
    "json": '{"<blank>": 0, "<unk>": 1, "你": 2, "\u3000": 3, "7": 4}'.encode(),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(how):
    assert vocable.load(SAVED_AS[how]).spec == vocable.load(TABLE.encode()).spec


def test_a_space_is_the_space_token_or_else_the_mark():
    spaced, marked = vocable.load(b"a 0\n  1\n"), vocable.load("a 0\n▁ 1\n".encode())
    assert spaced.encode("a a") == marked.encode("a a") == [0, 1, 0]
    assert spaced.decode([0, 1, 0]) == marked.decode([0, 1, 0]) == "a a"


def test_ids_may_have_gaps():
    tok = vocable.load(b"a 1\nb 5\n")
    assert (tok.vocab_size(), tok.id_limit(), tok.encode("ba")) == (2, 6, [5, 1])
    with pytest.raises(vocable.IdError):
        tok.decode([3])


def test_byte_tokens_stand_in_for_unknown_text():
    tok = vocable.load(units([*BYTE_TOKENS, "a"]).encode())
    assert (tok.encode("aé"), tok.decode([256, 0xC3, 0xA9])) == ([256, 0xC3, 0xA9], "aé")


def test_a_symbol_listed_twice_encodes_as_the_last():
    with pytest.warns(vocable.VocableWarning, match="'a'"):
        tok = vocable.load(b"a 2\nb 1\na 0\n")
    assert (tok.encode("a"), tok.decode([0, 2])) == ([0], "aa")


@pytest.mark.parametrize("line", ["b 0", "b six", "b -2", "b 5 6", "b", "b 1.5", "b ５"])
def test_a_bad_line_is_named(line):
    with pytest.raises(vocable.FormatError, match="the data:3: "):
        vocable.load(f"a 0\nc 1\n{line}\n".encode())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a\n\nb\n", ":2: the line is blank"),
        ("a\nb\nc 2\n", ":3: expected one token"),
        ("token id\na 0\n", ":1: expected a token and an id"),
        ("a,0\nb,1\n", "space or a tab"),
    ],
)
def test_an_ambiguous_list_is_not_guessed_at(content, cause):
    with pytest.raises(vocable.FormatError, match=cause):
        vocable.load(content.encode())


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        (["▁he", "llo", "▁you"], "hello you"),
        (["he@@", "llo", "you"], "hello you"),
        (["he", "##llo", "you"], "hello you"),
        (["he", "llo", "Ġ", "y"], "hello y"),
        (["hello", "you"], "hello you"),
        (["ng", "a", "b"], "ngab"),
    ],
)
def test_longer_units_decode_and_encode_only_approximately(tokens, text):
    data = units(tokens).encode()
    assert vocable.load(data).decode(range(len(tokens))).strip() == text
    with pytest.raises(vocable.UnsupportedError, match="model"):
        vocable.load(data).encode(text)
    assert vocable.load(data, approximate=True).encode(text)[-1] == len(tokens) - 1


def test_the_scores_of_a_vocab_file_guide_approximate_encoding():
    data = "<unk>\t0\n▁\t-1\na\t-1.5\n▁a\t-9\n▁b\t-1e-05\n".encode()
    assert vocable.load(data, approximate=True).encode("a b") == [1, 2, 4]


def test_byte_bpe_is_recognised_from_its_table():
    model = vocable.load(piece_model(letters=True))
    data, ids = units(model.ids2tokens(range(model.id_limit()))).encode(), model.encode("你好 the ☃ fox")
    assert vocable.load(data).decode(ids) == model.decode(ids)
    assert "你" not in vocable.load(data, format="sentencepiece").decode(ids)


@pytest.mark.parametrize("tokens", [["<blank>", "<space>", "a"], ["<pad>", "|", "a"]])
def test_a_toolkits_symbol_for_the_space(tokens):
    tok = vocable.load(units(tokens).encode())
    assert (tok.encode("a a"), tok.decode([2, 1, 2])) == ([2, 1, 2], "a a")


@pytest.mark.parametrize(
    ("others", "decoded"),
    [("-", "a a"), ("&%", "a a"), ("#$%&*+/<=>@", "a|a"), ("&你好吗天", "a|a"), ("你好吗天", "a a")],
)
def test_a_bar_is_the_space_unless_it_is_one_sign_among_others(others, decoded):
    assert vocable.load(units(["|", "a", *others]).encode()).decode([1, 0, 1]) == decoded


def test_letters_beside_pinyin_syllables():
    tokens = [" ", *"aehimk", "ma", "ma1", "ma3", "hai2", "hai4"]
    tok = vocable.load("\n".join(tokens).encode(), approximate=True)
    assert tok.ids2tokens(tok.encode(" ma1 hai2 make?")) == [" ", "ma1", " ", "hai2", " ", *"make", " "]
    assert tok.decode([3, 4, 0, 8]) == "hi ma1"


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_an_alphabet_with_comments(end):
    tok = vocable.load(
        end.join(["# Labels, one a line.", "#", " ", "a", "#unused", "\\#", "b", "", "# End", ""]).encode()
    )
    assert (tok.encode("a #b"), tok.blank_id) == ([1, 0, 2, 3], 4)
    with pytest.raises(vocable.FormatError, match=":3: the line is blank"):
        vocable.load(b"# Labels\na\n\nb\n")


@pytest.mark.parametrize("data", [b"#\na\n", b"# 0\na 1\n"])
def test_a_hash_in_a_list_with_no_comments_is_a_token(data):
    assert vocable.load(data).encode("#a") == [0, 1]


@pytest.mark.parametrize(
    "content",
    [
        'id,char,freq\n0,<pad>,0\n1, ,90\n2,",",50\n3,그,7\n',
        ',id,char,freq\n0,0,<pad>,0\n1,1, ,90\n2,2,",",50\n3,3,그,7\n',
        "\ufeffLabels;;\r\nChar;ID;Freq\r\n그;3;7\r\n;;\r\n<pad>;0;0\r\n ;1;90\r\n,;2;50\r\n",
    ],
)
def test_a_csv_of_ids_and_characters(content):
    tok = vocable.load(content.encode())
    assert (tok.encode("그, 그"), tok.pad_id, tok.blank_id) == ([3, 2, 1, 3], 0, 4)


@pytest.mark.parametrize("row", ["1,,,5", "1,,5", "one,b,5", '1,"b,5'])
def test_a_bad_csv_row_is_named(row):
    with pytest.raises(vocable.FormatError, match="the data:3: "):
        vocable.load(f"id,char,freq\n0,a,9\n{row}\n".encode())


@pytest.mark.parametrize("data", [b'["b","a"]', b'[\n "b",\n "a"\n]\n'])
def test_a_json_list_goes_by_position(data):
    assert vocable.load(data).encode("ab") == [1, 0]
