import json
import math
import pickle
import random
import sys
from itertools import accumulate, pairwise

import numpy as np
import pytest
from model_samples import FAMILIES, piece_model
from speech_samples import LINES, small_whisper, table, trained, with_decoder
from support import shared

import vocable
from vocable import BrokenTextError, IdError, MissingExtraError, Tokenizer, UsageError, WrongTypeError
from vocable.formats.tables import tiktoken, whisper_tokens
from vocable.formats.toolkits import wenet
from vocable.speech import Word, collapse_ctc
from vocable.vocabulary import Kind

PIECES = table("<blk>", "<sos/eos>", "<unk>", "▁HE", "LLO", "▁", "你", "好", "你好", "▁A▁BCD", "。")


def timed(transcript):
    return [(word.text, word.start, word.end) for word in transcript.words]


def test_a_token_ends_where_the_next_starts_and_the_last_after_the_median_gap():
    result = PIECES.transcript([3, 4, 6, 7], [0, 0.5, 1, 4])
    assert (result.text, result.tokens, result.timestamps) == ("HELLO你好", ["HE", "LLO", "你", "好"], [0, 0.5, 1, 4])
    assert timed(result) == [("HELLO", 0, 1), ("你", 1, 4), ("好", 4, 4.5)]


def test_frames_an_offset_ends_and_confidences():
    assert timed(PIECES.transcript([6, 7], np.array([3, 10]), frame_shift=0.04, offset=60)) == [
        ("你", 60.12, 60.4),
        ("好", 60.4, 60.44),
    ]
    result = PIECES.transcript([0, 3, 4, 6], [0, 1, 2, 5], ends=[1, 1.5, 3, 6], confidences=[0, 0.5, 1, 0.25])
    assert result.words == [Word("HELLO", 1, 3, 0.75), Word("你", 5, 6, 0.25)]
    assert result.to_ctm("utt", "A") == "utt A 1.000 2.000 HELLO 0.7500\nutt A 5.000 1.000 你 0.2500\n"


def test_a_token_of_several_words_is_divided():
    assert timed(PIECES.transcript([8, 9], [0, 1])) == [
        ("你", 0, 0.5),
        ("好", 0.5, 1),
        ("A", 1, 1.25),
        ("BCD", 1.25, 2),
    ]


def test_a_character_spans_its_tokens_even_one_that_it_shares():
    result = small_whisper().transcript([259, 0xA5, 0xBD], [0, 1, 2])
    assert (timed(result), result.tokens) == ([("你", 0, 0.5), ("好", 0.5, 3)], ["你好", "", ""])


def test_a_lone_mark_opens_a_subword_but_parts_characters():
    assert timed(PIECES.transcript([5, 4, 5, 4], [0, 1, 2, 3])) == [("LLO", 0, 2), ("LLO", 2, 4)]
    characters = Tokenizer(wenet.char({"a": 0, "▁": 1}))
    assert timed(characters.transcript([0, 1, 0], [0, 1, 2])) == [("a", 0, 1), ("a", 2, 3)]


def test_special_tokens_go_and_the_unknown_one_is_a_word():
    result = PIECES.transcript([1, 6, 2, 2, 0, 3, 1], range(7))
    assert (result.text, result.ids) == ("你<unk><unk> HE", [6, 2, 2, 3])
    assert timed(result) == [("你", 1, 2), ("<unk>", 2, 3), ("<unk>", 3, 4), ("HE", 5, 6)]
    for tok in (trained("unigram"), FAMILIES["icefall byte BPE"]()):
        assert tok.transcript([tok.unknown_id]).text == "<unk>"


def test_paraformer_words_follow_the_tokens():
    tok = Tokenizer(wenet.paraformer({"<blank>": 0, "hel@@": 1, "lo": 2, "你": 3}))
    assert tok.decode([1, 3, 2, 1]) == "你hello"
    assert [word.text for word in tok.transcript([1, 3, 2, 1]).words] == ["hel", "你", "lo", "hel"]
    assert tok.transcript([1, 2, 3, 3, 2]).text == "hello 你你 lo"


def test_korean_keeps_its_words_where_the_ids_do():
    whisper, bbpe = small_whisper(), FAMILIES["icefall byte BPE"]()
    assert [word.text for word in whisper.transcript(whisper.encode("안녕 하세요")).words] == ["안녕", "하세요"]
    assert [word.text for word in bbpe.transcript(bbpe.encode("안녕 하세요")).words] == list("안녕하세요")


def test_the_denormalizer_runs(tmp_path):
    (rules := tmp_path / "rules.tsv").write_text("74 68 65\t58\n")
    tok = vocable.load(piece_model(denormalization_rule_tsv=str(rules)))
    ids = tok.encode("over the dog")
    result = tok.transcript(ids, range(len(ids)), frame_shift=0.01)
    assert result.text == tok.decode(ids) == result.to_srt().splitlines()[2] == "over X dog"


def test_broken_bytes_are_counted():
    tok, ids = small_whisper(), [97, 0xE4, 0xBD, 32, 0xFF]
    assert (tok.transcript(ids).text, tok.transcript(ids).broken_bytes) == ("a\ufffd \ufffd", 3)
    assert tok.transcript(ids, errors="ignore").text == "a"
    assert tok.transcript(ids, range(5), errors="backslashreplace").text == "a\\xe4\\xbd \\xff"
    with pytest.raises(BrokenTextError):
        tok.transcript(ids, errors="strict")


def whisper_segments(text, **options):
    tok = small_whisper()
    result = tok.transcript(tok.encode(text, allow_special=True), **options)
    return result, [(part.text, part.start, part.end) for part in result.segments]


def test_whispers_timestamps_give_segments_and_spread_the_words():
    prompt = "<|startofprev|><|9.00|> old<|startoftranscript|><|en|><|transcribe|>"
    result, segments = whisper_segments(prompt + "<|0.00|> a xyz<|2.00|><|3.00|> c<|4.00|><|endoftext|>", offset=10)
    assert (result.text, segments) == ("a xyz c", [("a xyz", 10, 12), ("c", 13, 14)])
    assert timed(result) == [("a", 10, 10.5), ("xyz", 10.5, 12), ("c", 13, 14)]
    assert result.to_srt() == "1\n00:00:10,000 --> 00:00:12,000\na xyz\n\n2\n00:00:13,000 --> 00:00:14,000\nc\n\n"


def test_open_segments():
    assert whisper_segments(" a<|1.00|><|28.00|> c")[1] == [("a", 0, 1), ("c", 28, 30)]
    assert whisper_segments("<|1.00|> a", times=[1, 1.5])[1] == [("a", 1, 2)]


@pytest.mark.parametrize(
    ("marked", "second"),
    [
        ("<|0.00|> a<|9.00|><|0.00|> c<|2.00|>", (30, 32)),
        ("<|0.00|> a<|9.00|><|9.00|><|0.00|> c<|2.00|>", (9, 11)),
        ("<|0.00|> a<|20.60|><|25.00|><|0.00|> c<|2.00|>", (20.6, 22.6)),  # from the closing one, as transformers does
        ("<|0.00|> a<|0.50|><|endoftext|><|startoftranscript|><|1.00|> c<|2.00|>", (31, 32)),
        ("<|0.00|> a<|9.00|><|startoftranscript|><|endoftext|><|startoftranscript|><|0.00|> c<|2.00|>", (60, 62)),
        ("<|0.00|> a<|9.00|><|9.00|><|startofprev|> a<|startoftranscript|><|1.00|> c", (10, 39)),
    ],
)
def test_windows_advance_as_whispers_do(marked, second):
    assert whisper_segments(marked)[1][1:] == [("c", *second)]


def test_speech_that_a_window_cut_off_keeps_its_place():
    segments = whisper_segments("<|0.00|> a<|9.00|><|9.00|> cut<|0.00|> c<|2.00|>")[1]
    assert segments == [("a", 0, 9), ("cut", 9, 9), ("c", 9, 11)]


def test_no_word_crosses_a_timestamp():
    result, segments = whisper_segments("<|0.00|>ab<|2.00|><|10.00|>cd<|12.00|>")
    assert segments == timed(result) == [("ab", 0, 2), ("cd", 10, 12)]


def test_tags_are_no_words():
    tok = table("<blank>", "<unk>", "<en-US>", "<|zh|>", "<|NEUTRAL|>", "<0.00>", "<1.20>", "▁good", "<3", "<sos/eos>")
    result = tok.transcript([9, 3, 4, 5, 7, 2, 7, 8, 1, 6, 9])
    assert result.tags == result.to_dict()["tags"] == ["<|zh|>", "<|NEUTRAL|>", "<en-US>"]
    assert [word.text for word in result.words] == ["good", "good<3", "<unk>"]
    assert [(part.start, part.end) for part in result.segments] == [(0, 1.2)]
    assert whisper_segments("<|startoftranscript|><|de|><|translate|><|notimestamps|> a")[0].tags == [
        "<|de|>",
        "<|translate|>",
    ]


def test_a_pickle_from_before_tags_opens():
    old = PIECES.transcript([6])
    del vars(old)["tags"]
    assert pickle.loads(pickle.dumps(old)) == PIECES.transcript([6])


def words_of(text, **options):
    tok = small_whisper()
    return [word.text for word in tok.transcript(tok.encode(text), **options).words]


def test_dictionary_words():
    assert words_of("😀สวัสดีครับ, ใช้(iPhone)ได้") == ["😀สวัสดี", "ครับ,", "ใช้", "(iPhone)", "ได้"]
    assert words_of("今天天气很好。a-b") == [*"今天天气很好。", "a-b"]
    assert words_of("今天天气很好。a-b", cjk_words=True) == ["今天", "天气", "很好", "。", "a-b"]


def test_what_needs_icu_is_refused_without_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "icu4py.breakers", None)
    assert words_of("ok 你好") == ["ok", "你", "好"]
    subtitle = whisper_segments("<|0.00|> One.")[0].to_srt
    for action in (subtitle, lambda: words_of("สวัสดีครับ"), lambda: words_of("你好", cjk_words=True)):
        with pytest.raises(MissingExtraError, match="pip install icu4py"):
            action()


def test_punctuation_is_no_part_of_a_words_time():
    tok = table("<unk>", "▁¿", "well", ",", "▁5", "%")
    result = tok.transcript([1, 2, 3, 4, 5], [0, 1, 3, 4, 5], [0.5, 1.5, 3.5, 4.5, 5.5])
    assert timed(result) == [("¿well,", 1, 1.5), ("5%", 4, 5.5)]
    assert timed(whisper_segments("<|0.00|> a, c.<|2.00|>")[0]) == [("a,", 0, 1), ("c.", 1, 2)]


@pytest.mark.parametrize("stamps", [[0, 1, 9.5, 9.5, 9.5, 0, 2, 2], [0, 1, 9.5, 9.5, 9.5, 9, 11, 11]])
def test_transformers_token_timestamps_count_from_the_window_or_the_recording(stamps):
    marked = "<|0.00|> a.<|9.00|><|9.00|><|0.00|> a<|2.00|>"
    result = whisper_segments(marked, times=[0, *stamps[:-1]], ends=stamps, offset=100)[0]
    assert timed(result) == [("a.", 100, 101), ("a", 109, 111)]
    with pytest.raises(UsageError, match="in order"):
        whisper_segments(marked, times=[0, 5, *stamps[:-2]])


@pytest.mark.parametrize(
    ("prompt", "read_with", "wanted"),
    [
        ("<|en|><|transcribe|>", 99, 100),
        ("<|yue|><|translate|>", 99, 100),
        ("<|de|><|translate|>", 100, 99),
        ("<|en|><|transcribe|><|notimestamps|>", 100, 99),
    ],
)
def test_ids_of_a_whisper_with_another_number_of_languages(prompt, read_with, wanted):
    tokens = [bytes([byte]) for byte in range(256)]
    model, other = (
        Tokenizer(tiktoken.build(tokens, "gpt2", whisper_tokens.special_tokens(256, n), family="Whisper", where=""))
        for n in (wanted, read_with)
    )
    ids = model.encode(f"<|startoftranscript|>{prompt}a", allow_special=True)
    assert model.transcript(ids).text == "a"
    with pytest.raises(UsageError, match=f"num_languages={wanted}"):
        other.transcript(ids)


def test_nemos_marks_and_funasrs_letters_join_as_in_decode():
    nemo = with_decoder(table("<unk>", "▁well", "▁", ",", "▁then"), attach=",")
    assert [word.text for word in nemo.transcript([1, 2, 3, 4]).words] == ["well,", "then"]
    funasr = with_decoder(Tokenizer(wenet.paraformer({"<blank>": 0, "u": 1, "s": 2, "go": 3, "你": 4})), funasr=True)
    assert timed(funasr.transcript([3, 1, 2, 4, 1], range(5))) == [
        ("go", 0, 1),
        ("US", 1, 3),
        ("你", 3, 4),
        ("u", 4, 5),
    ]


@pytest.mark.parametrize("model", ["funasr/paraformer", "funasr/char", "nemo/bpe.nemo", "espnet/char/config.yaml"])
def test_the_toolkits_text_is_that_of_decode(model):
    tok = vocable.load(shared(f"models/{model}"))
    ids = tok.encode("well , then" if "nemo" in model else "天气很好")
    assert tok.transcript(ids).text == tok.decode(ids)


def test_json():
    result = PIECES.transcript([0, 3, 4, 6], [0, 0.5, 1, 1.5])
    assert json.loads(result.to_json()) == {
        "text": "HELLO你",
        "ids": [3, 4, 6],
        "tokens": ["HE", "LLO", "你"],
        "timestamps": [0.5, 1, 1.5],
        "words": [{"text": "HELLO", "start": 0.5, "end": 1.5}, {"text": "你", "start": 1.5, "end": 2}],
        "segments": [],
        "broken_bytes": 0,
    }
    wanted = '{"text": " HELLO你", "timestamps": "[0.50,1.00,1.50]", "tokens": [" HE", "LLO", "你"]}'
    assert result.to_json(style="sherpa") == wanted
    assert pickle.loads(pickle.dumps(result)) == result
    assert len(whisper_segments("a\u2028b\x85c\nd")[0].to_json().splitlines()) == 1


def test_no_ids_and_no_times():
    empty = PIECES.transcript([], [])
    assert (empty.text, empty.to_srt(), empty.to_vtt(), empty.to_ctm("u")) == ("", "", "WEBVTT\n\n", "")
    untimed = PIECES.transcript([6])
    assert (untimed.words, untimed.timestamps) == ([Word("你")], [])
    for write in (untimed.to_srt, untimed.to_vtt, lambda: untimed.to_ctm("u")):
        with pytest.raises(UsageError, match="need times"):
            write()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"times": [0]}, UsageError, "each of the 2 ids, but has 1"),
        ({"times": [1, 0]}, UsageError, r"in order, but times\[1\]"),
        ({"times": [0, math.nan]}, UsageError, r"times\[1\]"),
        ({"times": [-1, 10**400]}, UsageError, r"times\[0\]"),
        ({"times": [0, "1"]}, WrongTypeError, r"times\[1\]"),
        ({"times": 3}, WrongTypeError, "times"),
        ({"times": [0, 1], "ends": [1, 0.5]}, UsageError, r"ends\[1\]"),
        ({"times": [0, 1], "frame_shift": 0}, UsageError, "frame_shift"),
        ({"frame_shift": 0.04}, UsageError, "need times"),
        ({"confidences": [1, math.inf]}, UsageError, "finite"),
        ({"errors": "loud"}, UsageError, "errors"),
        ({"ids": [6, 99]}, IdError, "99"),
    ],
)
def test_bad_arguments(options, error, message):
    with pytest.raises(error, match=message):
        PIECES.transcript(**{"ids": [6, 7]} | options)


def test_a_ctm_needs_a_name_of_one_field():
    with pytest.raises(UsageError, match="one word"):
        PIECES.transcript([6], [0]).to_ctm("a b")


@pytest.mark.parametrize("family", [*FAMILIES, "Whisper"])
def test_words_are_in_time_order_and_cover_the_text(family):
    tok, draw = small_whisper() if family == "Whisper" else FAMILIES[family](), random.Random(0)
    real = [i for i, kind in enumerate(tok.spec.vocabulary.kinds) if kind != Kind.GAP]
    for _ in range(200):
        ids = draw.choices(real[: draw.choice([300, len(real)])], k=draw.randrange(15))
        times = list(accumulate(draw.choices([0, 0.04, 0.5, 3], k=len(ids))))
        result = tok.transcript(ids, times)
        assert "".join(word.text for word in result.words) == "".join(result.text.split()), ids
        assert "".join(result.tokens) == result.text
        assert len(result.ids) == len(result.tokens) == len(result.timestamps)
        assert all(times[0] - 1e-6 <= word.start <= word.end for word in result.words)
        assert all(earlier.end <= later.start for earlier, later in pairwise(result.words)), ids
        spoils_runs = result.broken_bytes and tok.spec.decoder.broken == "run"  # only decode loses whole characters
        if (
            family not in ("Paraformer", "Whisper")
            and not spoils_runs
            and result.ids == ids
            and tok.unknown_id not in ids
        ):
            assert result.text == tok.decode(ids, spacing="natural").strip(), ids


@pytest.mark.parametrize("kind", ["char", "unigram", "bpe", "bbpe"])
def test_every_kind_of_unit_gives_the_same_words(kind):
    tok, oracle = trained(kind), small_whisper()
    for line in LINES:
        wanted = [word.text.upper() for word in oracle.transcript(oracle.encode(line)).words]
        assert [word.text.upper() for word in tok.transcript(tok.encode(line)).words] == wanted


def test_ctc_frames():
    path = collapse_ctc(np.array([0, 3, 3, 4, 0, 4, 0]), frame_shift=0.02, confidences=[1, 0.5, 1, 0.25, 1, 0.5, 1])
    assert path == ([3, 4, 4], [0.02, 0.06, 0.1], [0.06, 0.08, 0.12], [0.75, 0.25, 0.5])
    assert PIECES.transcript(*path).words == [Word("HELLOLLO", 0.02, 0.12, 0.5)]
    assert collapse_ctc([5, 0, 0], blank=5) == ([0], [1], [3], None)
    for frames in (np.zeros((2, 3), int), [0.5]):
        with pytest.raises(WrongTypeError, match="one id for each frame"):
            collapse_ctc(frames)
