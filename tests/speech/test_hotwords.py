import pytest
from speech_samples import small_whisper, table, trained
from support import write

from vocable import FormatError, Tokenizer, UnsupportedError, UsageError, VocableWarning, WrongTypeError
from vocable.formats.toolkits import wenet
from vocable.speech import Coverage, encode_hotwords

LETTERS = table("<blk>", "<unk>", "▁", "A", "B", "你", "好", ":", "1", "#", "@", case="upper")
PHONES = table("<blk>", "n", "i3", "h", "ao3", "ao4", "OW", "K", "EY")


def summary(result):
    return [(entry.phrase, entry.ids, entry.boost, entry.line) for entry in result.accepted]


def test_phrases_are_normalized_as_labels_are():
    result = encode_hotwords(LETTERS, ["\ufeffa b :2.5\n", " ", "你好\t：-1", "1:1", "a #1 @b"])
    assert summary(result) == [
        ("a b", [3, 2, 4], 2.5, 1),
        ("你好", [5, 6], -1, 3),
        ("1:1", [8, 7, 8], None, 4),
        ("a #1 @b", [3, 2, 9, 8, 2, 10, 4], None, 5),
    ]
    assert result.accepted[0].tokens == ["A", "▁", "B"]
    assert result.to_ids().startswith("3 2 4 :2.5\n5 6 :-1.0\n8 7 8\n")


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("a鳄b鱼 :2", "lacks '鳄', '鱼'"),
        ("a :x", "must be a number"),
        ("a :2,5", "must be a number"),
        ("a :nan", "must be a number"),
        ("a :1e99", "must be a number"),
        ("a :1 :1", "more than one boost"),
        ("a :1 b", "must be the last field"),
        ("a : 1", "must be the last field"),
        (":2", "no phrase"),
        ("a" * 10_001, "over the limit"),
    ],
    ids=range(10),
)
def test_a_bad_line_is_rejected_and_the_rest_go_on(line, reason):
    result = encode_hotwords(LETTERS, ["a", line, "b"])
    assert [entry.phrase for entry in result.accepted] == ["a", "b"]
    assert [(entry.line, reason in entry.reason) for entry in result.rejected] == [(2, True)]


def test_text_that_would_vanish_or_be_a_blank_is_rejected():
    assert "lacks 'c'" in encode_hotwords(Tokenizer(wenet.char({"a": 0})), ["ac"]).rejected[0].reason
    blank, nothing = encode_hotwords(trained("unigram"), ["<blk>", "\x01"]).rejected
    assert ("special token '<blk>'" in blank.reason, "nothing is left" in nothing.reason) == (True, True)


def test_a_boost_without_its_space_is_not_guessed():
    assert "weights=True" in encode_hotwords(LETTERS, ["a:1"]).rejected[0].reason
    assert summary(encode_hotwords(LETTERS, ["a:1"], weights=False)) == [("a:1", [3, 7, 8], None, 1)]
    assert summary(encode_hotwords(LETTERS, ["a:1"], weights=True)) == [("a", [3], 1, 1)]


def test_byte_level_forms():
    result = encode_hotwords(small_whisper(), ["ax :2"])
    assert summary(result) == [("ax", [97, 120], 2, 1), ("ax", [256, 120], 2, 1)]
    with pytest.raises(UnsupportedError, match="only with characters or SentencePiece"):
        result.to_sherpa()


def test_a_lexicon(tmp_path):
    entries = ";;; a comment\n你 n i3\n好 1.0 h ao3\n好(2)\th ao4\n\n你好 n i3 h ao3\nOK OW K EY\n坏 h uai4\n"
    path = write(tmp_path / "lexicon.txt", entries)
    result = encode_hotwords(PHONES, ["你好ok :3", "好 你", "你们", "坏", "好" * 11], path)
    assert [(entry.ids, entry.boost) for entry in result.accepted] == [
        ([1, 2, 3, 4, 6, 7, 8], 3),
        ([3, 4, 1, 2], None),
        ([3, 5, 1, 2], None),
    ]
    assert [entry.reason for entry in result.rejected] == [
        "the lexicon lacks '们' in '你们'",
        "the vocabulary lacks the lexicon's 'uai4'",
        "the lexicon: the number of its pronunciations is 2,048, over the limit of 1,024",
    ]
    assert (result.modeling_unit, result.to_sherpa(strict=False).splitlines()[0]) == (
        "cjkchar",
        "n i3 h ao3 OW K EY :3.0",
    )
    with pytest.raises(FormatError, match=r"lexicon\.txt:2: expected a word and then its units"):
        encode_hotwords(PHONES, [], write(path, "你 n i3\n好\n"))
    with pytest.raises(FormatError, match=r"lexicon\.txt: it is empty"):
        encode_hotwords(PHONES, ["你"], write(path, "\n"))


@pytest.mark.parametrize("units", ["n i3", ["n", "i3"], [["n", "i3"]], ["n i3"]])
def test_a_lexicon_as_a_dict(units):
    assert encode_hotwords(PHONES, ["你"], {"你": units}).accepted[0].ids == [1, 2]


def test_the_keyword_spotters_form():
    result = encode_hotwords(LETTERS, ["a b", "你好 #0.25 :2 @hi", "a #7"], keywords=True)
    assert result.to_keywords(strict=False) == "A ▁ B @a_b\n你 好 :2.0 #0.25 @hi\n"
    assert "from 0 to 1" in result.rejected[0].reason


def test_what_sherpa_would_get_wrong_is_pointed_out():
    with pytest.warns(VocableWarning, match="line 2: '1:1' is left out"):
        assert encode_hotwords(LETTERS, ["ab 你 :2", "1:1"]).to_sherpa(strict=False) == "A B ▁ 你 :2.0\n"
    with pytest.warns(VocableWarning, match="line 2: 'weather' may never match"):
        assert encode_hotwords(trained("bbpe"), ["天气", "weather"]).to_sherpa() == "天 气\nWEATHER\n"


def test_a_file_and_wrong_types(tmp_path):
    assert summary(encode_hotwords(LETTERS, write(tmp_path / "h", "\r\n你 :2\r\n".encode("utf-16")))) == [
        ("你", [5], 2, 2)
    ]
    for lines, lexicon in ((3, None), ([b"a"], None), (["a"], 3)):
        with pytest.raises(WrongTypeError):
            encode_hotwords(LETTERS, lines, lexicon)


def test_the_form_inside_unspaced_text_and_how_often_entries_match():
    tok = trained("unigram")
    result = encode_hotwords(tok, ["天气", "park"])
    alone, inside, _ = result.accepted
    assert (alone.ids, "".join(inside.tokens)) == (tok.encode("天气"), "天气")
    assert len(result.to_sherpa().splitlines()) == 2
    corpus = ["天气", "很天气", "Park parks"]
    found = [(c.phrase, c.line, c.occurrences, c.matches >= c.occurrences) for c in result.coverage(corpus)]
    assert found[0] == ("天气", 1, 2, True)
    assert encode_hotwords(LETTERS, ["a b", "好"]).coverage(["a b a b", "aa b"]) == [
        Coverage("a b", 1, 2, 3),
        Coverage("好", 2, 0, 0),
    ]


@pytest.mark.parametrize("lines", [["Windows 11"], ["Windows 11", "Boeing 747"], ["你好 200"], ["你好 20", "好"]])
def test_a_number_that_may_be_a_boost_needs_weights(lines):
    with pytest.raises(UsageError, match=r"line 1 .*weights=True.*weights=False"):
        encode_hotwords(small_whisper(), lines)
    as_text, as_boost = (encode_hotwords(small_whisper(), lines, weights=w).accepted[0] for w in (False, True))
    assert (as_text.phrase, as_text.boost) == (lines[0], None)
    assert f"{as_boost.phrase} {as_boost.boost:g}" == lines[0]


@pytest.mark.parametrize(
    ("lines", "first"),
    [
        (["Windows 11", "iPhone 15", "Grafana"], ("Windows 11", None)),
        (["小米 14", "你好 :2"], ("小米 14", None)),
        (["Boeing 747"], ("Boeing 747", None)),
        (["Windows 11\t20", "你好\t5"], ("Windows 11", 20)),
    ],
)
def test_a_list_that_shows_what_its_numbers_are(lines, first):
    entry = encode_hotwords(small_whisper(), lines).accepted[0]
    assert (entry.phrase, entry.boost) == first


@pytest.mark.parametrize(("form", "line"), [("ids", "鳄"), ("keywords", "鳄"), ("sherpa", "鳄"), ("sherpa", "1:1")])
def test_no_file_lacks_a_phrase_unless_that_is_asked_for(form, line):
    with pytest.raises(FormatError, match=r"line 2.*strict=False"):
        getattr(encode_hotwords(LETTERS, ["a", line]), f"to_{form}")()


def test_a_thai_phrase_of_two_entries():
    lexicon = {"ทะเล": "n i3", "สวย": "h ao3", "ทะเ": "K", "ลสวย": "K"}
    assert encode_hotwords(PHONES, ["ทะเลสวย"], lexicon).accepted[0].tokens == ["n", "i3", "h", "ao3"]


def test_lines_that_are_pieces_or_phones():
    tok = trained("unigram")
    result = encode_hotwords(tok, ["▁ t h e :2", "▁zzz e"])
    assert [entry.tokens for entry in result.accepted] == [["▁", "t", "h", "e"]]
    assert result.rejected[0].reason == "it is written in pieces, but the vocabulary lacks '▁zzz'"
    assert summary(encode_hotwords(PHONES, ["n i3 h ao3"])) == [("n i3 h ao3", [1, 2, 3, 4], None, 1)]


def test_a_rejection_names_the_fix():
    assert "lexicon=" in encode_hotwords(PHONES, ["你好"]).rejected[0].reason
    assert "lexicon=" in encode_hotwords(table("<blk>", "<unk>", "a", "b"), ["你好"]).rejected[0].reason


def test_a_phrase_takes_the_case_that_the_vocabulary_has():
    assert encode_hotwords(table("<blk>", "<unk>", "A", "B"), ["ab"]).accepted[0].tokens == ["A", "B"]


@pytest.mark.parametrize("line", ["ok\t1\t0.0\t1.04\t0.99\tOW K", "ok 0.5 OW K", "ok(12) OW K # a word, 2"])
def test_lexicons_with_numbers_and_comments(tmp_path, line):
    assert encode_hotwords(PHONES, ["ok"], write(tmp_path / "lexicon", line)).accepted[0].tokens == ["OW", "K"]
