import json

import numpy as np
import pytest
from speech_samples import small_whisper
from support import cli, write


@pytest.fixture
def model(tmp_path):
    return write(tmp_path / "tokens.txt", "<blk> 0\n<unk> 1\n▁ 2\n你 3\n好 4\no 5\nk 6\n")


RESULTS = (
    '{"key": "a", "ids": [3, 4], "times": [0, 5], "frame_shift": 0.1}\n\n'
    '{"ids": [5, 6], "timestamps": "[0.00,0.50]", "offset": 10, "confidences": [1, 0.5], "other": 1}\n'
)


@pytest.mark.parametrize(
    ("form", "wanted"),
    [
        ("text", "a 你好\nok\n"),
        ("ctm", "a 1 0.000 0.500 你\na 1 0.500 0.100 好\nutt2 1 10.000 1.000 ok 0.7500\n"),
        ("srt", "1\n00:00:00,000 --> 00:00:00,600\n你好\n\n2\n00:00:10,000 --> 00:00:11,000\nok\n\n"),
        ("vtt", "WEBVTT\n\n00:00:00.000 --> 00:00:00.600\n你好\n\n00:00:10.000 --> 00:00:11.000\nok\n\n"),
        (
            "sherpa",
            '{"key": "a", "text": "你好", "timestamps": "[0.00,0.50]", "tokens": ["你", "好"]}\n'
            '{"text": "ok", "timestamps": "[10.00,10.50]", "tokens": ["o", "k"]}\n',
        ),
    ],
    ids=lambda value: value[:6].strip(),
)
def test_decode_writes_each_form(model, form, wanted):
    assert cli("decode", model, "--to", form, stdin=RESULTS)[:2] == (0, wanted)


def test_times_give_json_by_default_and_encodes_own_json_gives_text(model, tmp_path):
    assert cli("encode", model, "-o", tmp_path / "ids.jsonl", stdin="你好\n\nok\n")[0] == 0
    assert cli("decode", model, tmp_path / "ids.jsonl")[1] == "你好\n\nok\n"
    assert cli("decode", model, stdin='{"ids": [3.0]}')[1] == "你\n"
    first = json.loads(cli("decode", model, stdin=RESULTS)[1].splitlines()[0])
    assert (first["key"], first["words"][1]) == ("a", {"text": "好", "start": 0.5, "end": 0.6})


def test_a_streams_results_from_sherpa_onnx(model):
    results = [
        {"tokens": ["你"], "timestamps": [0], "segment": 0, "start_time": 0, "is_final": False},
        {"tokens": ["你", "好"], "timestamps": [0, 1], "durations": [1, 0.5], "segment": 0, "is_final": True},
        {"tokens": [" ", "o", "k"], "timestamps": [0, 0, 1], "durations": [], "segment": 1, "start_time": 9.5},
    ]
    log = "\n".join(json.dumps(result | {"lang": "<|zh|>", "emotion": "", "words": []}) for result in results)
    wanted = "utt1 1 0.000 1.000 你\nutt1 1 1.000 0.500 好\nutt2 1 9.500 1.500 ok\n"
    assert cli("decode", model, "--to", "ctm", stdin=log)[1] == wanted
    again = cli("decode", model, "--cjk-words", stdin=cli("decode", model, "--to", "sherpa", stdin=log)[1])[1]
    assert [json.loads(line)["words"][0]["text"] for line in again.splitlines()] == ["你好", "ok"]
    assert json.loads(cli("decode", model, stdin=log)[1].splitlines()[0])["tags"] == ["<|zh|>"]


def test_align(model, tmp_path):
    np.save(scores := tmp_path / "a clip.npy", np.where(np.eye(7)[[0, 3, 4, 0, 2, 5, 6, 6]], 0, -20.0))
    text = write(tmp_path / "text.txt", "\ufeff你好，\r\n\r\nOK!\r\n")
    common = "align", model, scores, "--frame-shift", 0.5
    assert cli(*common, "--blank", 0, text, "-o", tmp_path / "out.srt", "--offset", 1, "--pause", 2)[0] == 0
    assert (tmp_path / "out.srt").read_text("utf-8") == "1\n00:00:01,500 --> 00:00:05,000\n你好， OK!\n\n"
    assert cli(*common, "--blank", 0, "--to", "ctm", stdin="你 好 ok")[1].endswith("a_clip 1 2.500 1.500 ok 1.0000\n")
    status, _, err = cli(*common, "--blank", 0, text, "-o", text)
    assert (status, "both an input and the output" in err) == (2, True)
    assert cli(*common, "--blank", 0, text, "-o", tmp_path / "out.vtt", "--to", "srt")[0] == 2
    stored = cli(*common, "--blank", 0, text)[1]
    for form in ("json", "srt", "ctm"):
        again = cli("decode", model, "--to", form, stdin=stored)[1]
        assert again == cli(*common, "--blank", 0, text, "--to", form, "--key", "utt1")[1]
    assert cli("decode", model, "--to", "text", stdin=stored)[1] == "你好，\\n\\nOK!\n"


def test_its_own_json_keeps_pauses_and_segments(tmp_path):
    tok = small_whisper()
    tok.save(model := tmp_path / "whisper.json")
    marked = tok.encode("<|en|><|0.00|> a<|2.00|><|3.00|> c d<|4.00|>", allow_special=True)
    for result in (tok.transcript([256, 256, 256], [0, 9, 9.5]), tok.transcript(marked)):
        assert cli("decode", model, stdin=result.to_json())[1] == result.to_json() + "\n"
        for style in (None, "sherpa-onnx"):
            assert cli("decode", model, "--to", "srt", stdin=result.to_json(style))[1] == result.to_srt()


def test_sherpa_onnxs_whisper_results(tmp_path):
    tok = small_whisper()
    tok.save(model := tmp_path / "whisper.json")
    line = '{"text": " a你好 a", "timestamps": [], "tokens": [" a", "你\udce5", "<0xA5>", "<0xBD>", " a"], '
    line += '"segment_timestamps": [1, 28], "segment_durations": [2, -29], "segment_texts": [" a你好", " a"]}'
    log = write(tmp_path / "log.jsonl", line.encode(errors="surrogateescape"))
    wanted = "1\n00:00:01,000 --> 00:00:03,000\na你好\n\n2\n00:00:28,000 --> 00:00:30,000\na\n\n"
    assert cli("decode", model, log, "--to", "srt")[1] == wanted
    written = json.loads(cli("decode", model, log, "--to", "sherpa-onnx")[1])
    assert written["tokens"] == [" a", "<0xE4><0xBD><0xA0><0xE5>", "<0xA5>", "<0xBD>", " a"]
    assert cli("decode", model, "--to", "text", stdin=json.dumps(written))[1] == " a你好 a\n"


def test_ctc_frames_on_plain_lines(model):
    frames = "utt_1 0 5 5 6 0 2 3 0 3\n"
    assert cli("decode", model, "--ctc-blank", 0, stdin=frames + "\nutt_2")[1] == "utt_1 ok 你你\n\nutt_2\n"
    out = cli("decode", model, "--ctc-blank", 0, "--frame-shift", 0.1, "--to", "srt", "--line-width", 4, stdin=frames)[
        1
    ]
    assert out == "1\n00:00:00,100 --> 00:00:00,900\nok\n你你\n\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"ids": [3], "times": [0]', "expected one JSON object"),
        ('{"text": "a"}', "only the fields"),
        ('{"ids": [3, 99], "times": [1, 2]}', "99"),
        ('{"ids": [3], "times": [1, 2]}', "each of the 1 ids"),
        ('{"ids": [3]}', "need times"),
        ('{"tokens": [" no"], "timestamps": [1]}', "has no token ' no'"),
        ('{"ids": [3], "times": [1], "durations": [-1]}', "durations[0]"),
        ('{"ids": [3], "times": [0]}', '"offset"'),
        ('{"ids": ' + "[" * 100_000, "nested too deeply"),
    ],
    ids=range(9),
)
def test_a_bad_result_names_its_line_and_writes_nothing(model, tmp_path, line, message):
    source = write(tmp_path / "in.jsonl", '{"ids": [3], "times": [0]}\n' + line)
    status, _, err = cli("decode", model, source, "--to", "srt", "-o", tmp_path / "out.srt")
    assert (status, "in.jsonl:2: " in err, message in err, (tmp_path / "out.srt").exists()) == (1, True, True, False)


def test_hotwords(model, tmp_path):
    source = write(tmp_path / "hot.txt", "你好 :2\n\n鳄鱼\nok\n")
    status, out, err = cli("hotwords", model, source, "--no-strict")
    assert (status, out) == (0, "3 4 :2.0\n5 6\n")
    assert "hot.txt:3: '鳄鱼' is left out: the vocabulary lacks '鳄', '鱼'" in err
    status, out, err = cli("hotwords", model, "--to", "sherpa", stdin="ok :3\n")
    assert (out, "modeling_unit=cjkchar" in err) == ("o k :3.0\n", True)
    lexicon = write(tmp_path / "lexicon.txt", "fine o k\n")
    assert cli("hotwords", model, "--to", "keywords", "--lexicon", lexicon, stdin="Fine #0.5")[1] == "o k #0.5 @Fine\n"
    record = json.loads(cli("hotwords", model, "--to", "json", stdin="ok")[1])
    assert record == {"phrase": "ok", "tokens": ["o", "k"], "ids": [5, 6], "line": 1}


def test_hotwords_fail(model, tmp_path):
    status, out, err = cli("hotwords", model, stdin="ok\n鳄\n")
    assert (status, out, "--no-strict" in err, "stdin:2: '鳄'" in err) == (1, "", True, True)
    assert cli("hotwords", model, "--no-strict", stdin="鳄")[:2] == (1, "")
    assert "pass --weights." in cli("hotwords", model, stdin="ok 11")[2]
    source = write(tmp_path / "hot.txt", "ok\n")
    assert (cli("hotwords", model, source, "-o", source)[0], source.read_text("utf-8")) == (2, "ok\n")


def test_hotwords_follow_the_outputs_name(model, tmp_path):
    assert cli("hotwords", model, "-o", path := tmp_path / "hot.jsonl", stdin="ok")[0] == 0
    assert json.loads(path.read_text())["ids"] == [5, 6]
    assert cli("hotwords", model, "-o", path, "--to", "sherpa", stdin="ok")[0] == 2


def test_lang_from_a_corpus(model, tmp_path):
    corpus = write(tmp_path / "text", "spk1_utt1 你好 ok\nspk1_utt2 好 鳄\nspk1_utt3 ok\n")
    folder, report = tmp_path / "lang", tmp_path / "report.tsv"
    status, _, err = cli("lang", model, "--corpus", corpus, "-o", folder, "--report", report)
    assert (status, "'鳄' is left out of the lexicon" in err) == (0, True)
    assert (folder / "lexicon.txt").read_text("utf-8") == "ok o k\n你好 你 好\n好 好\n<UNK> <unk>\n"
    assert report.read_text("utf-8") == "鳄\tis left out of the lexicon: the vocabulary lacks '鳄'\n"
    assert cli("lang", folder, "--corpus", corpus, "--split-cjk", "-o", folder, "--no-fst")[0] == 0
    assert (folder / "lexicon.txt").read_text("utf-8") == "ok o k\n你 你\n好 好\n<UNK> <unk>\n"


def test_lang_takes_words_or_a_corpus(model, tmp_path):
    assert cli("lang", model, "-o", tmp_path / "lang")[0] == 2
    assert cli("lang", model, "--words", "-", "-o", tmp_path / "lang", stdin="ok\n")[0] == 0
    assert (tmp_path / "lang" / "lexicon.txt").read_text() == "ok o k\n<UNK> <unk>\n"


def test_hotwords_on_a_corpus_and_a_lang_dir_of_phones(tmp_path):
    units = write(tmp_path / "units.txt", "<blk> 0\n<unk> 1\n你 2\n好 3\n")
    corpus = write(tmp_path / "corpus.txt", "你好你好\n好\n")
    status, out, err = cli("hotwords", units, "--corpus", corpus, "--weights", stdin="你好 20\n")
    assert (status, out) == (0, "2 3 :20.0\n")
    assert "stdin:1: '你好' occurs 2 times, and its entries match 2 times" in err
    phones = write(tmp_path / "phones.txt", "<blk> 0\nni3 1\nhao3 2\n")
    assert "pass --lexicon with" in cli("hotwords", phones, stdin="你好\n")[2]
    lexicon = write(tmp_path / "dict.txt", "你好 ni3 hao3\n")
    assert cli("lang", phones, "--lexicon", lexicon, "--no-fst", "-o", tmp_path / "lang")[0] == 0
    assert (tmp_path / "lang/lexicon.txt").read_text(encoding="utf-8") == "你好 ni3 hao3\n"
