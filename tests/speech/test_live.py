import random
from itertools import accumulate

import numpy as np
import pytest
from model_samples import FAMILIES, texts
from speech_samples import small_whisper, table, with_decoder

from vocable import IdError, Tokenizer, UsageError
from vocable._native import _core
from vocable.formats.toolkits import wenet
from vocable.speech import LiveTranscript, Word
from vocable.vocabulary import Kind

PIECES = table("<blk>", "<unk>", "▁HE", "LLO", "▁", "你", "好", "<|en|>", "<|1.00|>", ",", "▁A▁B")
LETTERS = {"<blank>": 0, "u": 1, "s@@": 2, "go": 3, "你": 4, "1": 5, "<unk>": 6, "a": 7}
MORE = {
    "Whisper": small_whisper,
    "tags": lambda: PIECES,
    "NeMo": lambda: with_decoder(PIECES, attach=","),
    "repeats": lambda: with_decoder(PIECES, collapse_repeats=True),
    "FunASR": lambda: with_decoder(Tokenizer(wenet.paraformer(LETTERS)), funasr=True),
}


def test_a_word_comes_as_soon_as_it_is_whole():
    live = LiveTranscript(PIECES, frame_shift=0.5, offset=10)
    pushed = [live.push(token, np.int64(frame)) for frame, token in enumerate([7, 2, 3, 5, 6, 8])]
    assert pushed == [[], [], [], [Word("HELLO", 10.5, 11.5)], [Word("你", 11.5, 12)], [Word("好", 12, 12.5)]]
    assert (live.tags, live.flush(), live.push([2], [0]), live.flush()) == (["<|en|>"], [], [], [Word("HE", 10, 10.5)])


def test_a_bad_push_takes_nothing():
    live = LiveTranscript(PIECES)
    live.push([2], [1])
    for arguments, error in [(([3], [0.5]), UsageError), (([3, 99], [2, 3]), IdError), (([3], [2], [3]), UsageError)]:
        with pytest.raises(error):
            live.push(*arguments)
    assert live.flush() == [Word("HE", 1, 1)]


@pytest.mark.parametrize("family", [*FAMILIES, "Whisper"])
def test_combining_marks_and_long_runs(family):
    tok, draw = (FAMILIES | MORE)[family](), random.Random(0)
    for n in range(40):
        ids = tok.encode("".join(draw.choices("か\u3099\u0301你好e เก\u0e48\ufe0f，“", k=draw.randrange(30))))
        live = LiveTranscript(tok, cjk_words=n % 2)
        words = [word for at, token in enumerate(ids) for word in live.push(token, at)]
        assert words + live.flush() == tok.transcript(ids, range(len(ids)), cjk_words=n % 2).words


def test_a_long_run_is_not_read_again_at_each_push(monkeypatch):
    tok, read, finder = small_whisper(), [], _core.WordFinder
    monkeypatch.setattr(_core, "WordFinder", lambda *given: read.append(len(given[2])) or finder(*given))
    ids, live = tok.encode("今天天气很好" * 50 + "。今"), LiveTranscript(tok, cjk_words=True)
    assert sum(len(live.push(token, at)) for at, token in enumerate(ids)) == 151
    assert sum(read) < 30 * len(ids)


def test_old_tokens_are_dropped():
    live = LiveTranscript(PIECES, frame_shift=0.04)
    assert sum(len(live.push([2, 3, 5], [i, i, i])) for i in range(200)) == 399
    assert len(live._ids) < 4


@pytest.mark.parametrize("family", [*FAMILIES, *MORE])
def test_the_words_equal_those_of_the_whole(family):
    tok, draw = (FAMILIES | MORE)[family](), random.Random(0)
    real = [i for i, kind in enumerate(tok.spec.vocabulary.kinds) if kind != Kind.GAP]
    rows = [draw.choices(real[: draw.choice([300, len(real)])], k=draw.randrange(15)) for _ in range(120)]
    if family in (*FAMILIES, "Whisper"):
        rows += [tok.encode(text)[:60] for text in [*texts(25), "สวัสดีครับ ขอบคุณครับ 今天天气 很好 ok"]]
    for ids in rows:
        times = list(accumulate(draw.choices([0, 1, 2, 30], k=len(ids))))
        columns = [ids, times, [time + draw.randrange(3) for time in times], [draw.random() for _ in ids]]
        columns = columns[: draw.randrange(2, 5)]
        options = {"frame_shift": draw.choice([None, 0.04]), "cjk_words": draw.random() < 0.3}
        live, words, at = LiveTranscript(tok, **options), [], 0
        while at < len(ids):
            start, at = at, at + draw.choice([0, 1, 1, 1, 4])
            words += live.push(*(column[start:at] for column in columns))
        assert words + live.flush() == tok.transcript(*columns, **options).words, (columns, options)
