import lzma
import os
import random
import re
from itertools import accumulate, pairwise

import pytest
import regex
from icu4py.breakers import LineBreaker
from model_samples import texts
from oracles.subtitles import count_columns, lay_out
from speech_samples import small_whisper, table
from support import shared

import vocable
from vocable import UsageError
from vocable.speech.transcript.subtitles import CueLayout


def transcript(*parts, step=0.01):
    """Return the transcript of texts, with `step` seconds a byte, and the numbers between them as silences."""
    ids, times, now = [], [], 0
    for part in parts:
        for byte in part.encode() if isinstance(part, str) else ():
            ids.append(byte)
            times.append(now)
            now += step
        now += 0 if isinstance(part, str) else part
    return small_whisper().transcript(ids, times)


def lines(srt):
    return [cue.split("\n")[2:] for cue in srt.split("\n\n")[:-1]]


def test_the_two_formats():
    result = transcript(3661, "a<b & c")
    assert result.to_vtt() == "WEBVTT\n\n01:01:01.000 --> 01:01:01.070\na&lt;b &amp; c\n\n"
    assert transcript("okay").to_srt() == "1\n00:00:00,000 --> 00:00:00,040\nokay\n\n"


def test_width_and_line_count():
    assert lines(transcript("one two three four five").to_srt(line_width=9)) == [["one two", "three"], ["four five"]]
    assert lines(transcript("你好世界，ok").to_srt(line_width=8, max_lines=1)) == [["你好世"], ["界，ok"]]


def test_a_long_word_is_cut_only_where_a_line_may_start():
    assert lines(transcript("ab-cdefg-h ?").to_srt(line_width=4, max_lines=3)) == [["ab-", "cdefg-", "h ?"]]
    assert lines(transcript("のコーヒーちょっと").to_srt(line_width=4, max_lines=9)) == [
        ["の", "コー", "ヒー", "ちょっ", "と"]
    ]


@pytest.mark.parametrize(
    "pair",
    [("اچھا ہے۔", "ہم"), ("ጥሩ ነው።", "ነገ"), ("네.", "알겠습니다."), ("ល្អ។", "បាទ"), ("Τι;", "Ναι"), ("yes.", "no")],
)
def test_every_scripts_full_stop(pair):
    assert lines(transcript(" ".join(pair)).to_srt()) == [[pair[0]], [pair[1]]]


def test_balanced_lines():
    result = transcript("one two three four five six")
    assert lines(result.to_srt(line_width=24)) == [["one two three four five", "six"]]
    assert lines(result.to_srt(line_width=24, balance=True)) == [["one two three", "four five six"]]


@pytest.mark.parametrize("count", range(3, 30))
def test_balance_leaves_no_last_word_alone(count):
    text = " ".join(["word"] * count)
    cues = lines(transcript(text).to_srt(line_width=19, balance=True))
    assert " ".join(map(" ".join, cues)) == text
    assert all(len(cue) <= 2 and " " in line and len(line) <= 19 for cue in cues for line in cue)


@pytest.mark.parametrize(
    "sentences",
    [
        ["On Jan. 5, Gen. Lee saw No. 7.", "It was in Jan.", "Nobody came."],
        ["Er kam am 3. Oktober im 19. Jahrhundert.", "Es war 1990.", "Montag, 1. Mai."],
        ["it was jan. 5 and dr. lee came.", "we left."],
        ["I am 42.", "He is 7.", "We won."],
    ],
)
def test_abbreviations_and_ordinals_end_no_cue(sentences):
    assert lines(transcript(" ".join(sentences)).to_srt()) == [[sentence] for sentence in sentences]


def test_one_token_shows_long_enough():
    assert small_whisper().transcript([256], [1]).to_srt() == "1\n00:00:01,000 --> 00:00:01,500\na\n\n"


def test_punctuation_that_holds_a_silence_does_not_stretch_its_cue():
    tok = table("<unk>", "「", "你", "。")
    assert (
        tok.transcript([1, 2, 3], [0, 2, 2.5], [2, 2.5, 6]).to_srt() == "1\n00:00:02,000 --> 00:00:02,500\n「你。\n\n"
    )


def test_a_short_cue_takes_the_next_words_or_stays():
    result = transcript("Yes. No.", 1.2, " So")
    assert lines(result.to_srt()) == [["Yes."], ["No."], ["So"]]
    assert result.to_srt(min_seconds=1).endswith("Yes. No.\n\n2\n00:00:01,280 --> 00:00:02,280\nSo\n\n")


def test_a_late_stop_does_not_stretch_its_cue():
    assert transcript("你", 60, "。").to_srt() == "1\n00:00:00,000 --> 00:00:01,520\n你。\n\n"


def test_sentence_ends():
    wanted = [["Dr. J. Lee left."], ['"Why?"'], ["「好。」"], ["是"]]
    assert lines(transcript('Dr. J. Lee left. "Why?" 「好。」是').to_srt()) == wanted


def test_a_pause_ends_a_cue_which_does_not_last_through_it():
    result = transcript("你", 60, "好", 0.5, "吗")
    assert result.to_srt().startswith("1\n00:00:00,000 --> 00:00:01,520\n你\n\n2\n00:01:00,030")
    assert (lines(result.to_srt()), lines(result.to_srt(pause=0.4))) == ([["你"], ["好吗"]], [["你"], ["好"], ["吗"]])


def test_a_long_cue_is_cut():
    assert lines(transcript("a b c d", step=0.3).to_srt(max_seconds=1)) == [["a b"], ["c d"]]


def test_text_cannot_style_or_end_a_cue():
    srt = transcript("<i>x</i> {\\an8} --> <unk>\n\n\x1b").to_srt(line_width=99)
    assert lines(srt) == [["<\u2060i>x<\u2060/i> {\u2060\\an8} --\u2060> <\u2060unk> \ufffd"]]
    assert lines(transcript(r"C:\new < 3").to_srt()) == [["C:\\\u2060new < 3"]]


@pytest.mark.parametrize("option", [{"line_width": 1}, {"max_lines": 0}, {"max_lines": 1.5}, {"pause": 0}])
def test_bad_options(option):
    with pytest.raises(UsageError, match=next(iter(option))):
        transcript("a").to_srt(**option)


def test_the_core_breaks_where_icu_does():
    rng = random.Random(0)
    parts = [
        *"    aB7,.?!()«»“”-/々ぁ你。，कि।เก\u0301\u200d\xa0\t%$🙂",
        "क्ष",
        "Dr. ",
        ". Then",
        "\U00013258",
        "\U00011047",
    ]
    for _ in range(3000):
        result, width = transcript("".join(rng.choices(parts, k=rng.randrange(30)))), rng.choice([3, 8, 20])
        made = result._make_cues(CueLayout(width, 2, 100, 100))
        assert [cue.lines for cue in made] == lay_out(result, width), result.text


def test_cues_never_overlap_and_hold_all_the_text():
    tok, draw = small_whisper(), random.Random(0)
    for text in texts(300):
        ids = tok.encode(re.sub("[\x00-\x1f\x7f-\x9f]", " ", text))
        result = tok.transcript(ids, accumulate(draw.choices([0, 0, 0.05, 1], k=len(ids))))
        width, count = draw.randrange(2, 30), draw.randrange(1, 4)
        srt = result.to_srt(line_width=width, max_lines=count, balance=width % 2, min_seconds=width % 3).replace(
            "\u2060", ""
        )
        assert all(0 < len(cue) <= count and all(cue) for cue in lines(srt))
        assert "".join("".join(map("".join, lines(srt))).split()) == "".join(result.text.split())
        times = re.findall(r"(\S+) --> (\S+)", srt)
        assert all(start < end for start, end in times)
        assert all(earlier[1] <= later[0] for earlier, later in pairwise(times))


@pytest.mark.parametrize("model", ["whisper/multilingual.tiktoken", "sentencepiece/bpe32k_byte_fallback.model"])
def test_words_and_breaks_in_38_languages(model):
    """VOCABLE_EVERY_LINE=1 takes the whole corpus, in a few minutes."""
    tok = vocable.load(shared(f"models/{model}"))
    corpus = lzma.decompress(shared("corpora/multi.txt.xz").read_bytes()).decode().split("\n")
    for n, line in enumerate(corpus if os.environ.get("VOCABLE_EVERY_LINE") else random.Random(0).sample(corpus, 500)):
        ids, width = tok.encode(line), (42, 20)[n % 2]
        result = tok.transcript(ids, range(len(ids)), frame_shift=0.04)
        text = result.text
        assert "".join(word.text for word in result.words) == "".join(tok.decode(ids).split()), line
        assert all(a.start <= a.end <= b.start for a, b in pairwise(result.words)), line
        legal = set(accumulate(map(len, LineBreaker(text, "und")))) & set(
            accumulate(map(len, regex.findall(r"\X", text)))
        )
        legal -= {at + 1 for at, character in enumerate(text) if character in "เแโใไເແໂໃໄ"}
        places, done = [at for at, character in enumerate(text) if not character.isspace()], 0
        for shown in (shown for cue in lines(result.to_srt(line_width=width)) for shown in cue):
            start, done = places[done], done + len("".join(shown.split()))
            assert start == 0 or start in legal, (line, shown)
            assert count_columns(shown) <= width or not legal & {
                *places[done - len("".join(shown.split())) + 1 : done]
            }, (
                line,
                shown,
            )
        assert done == len(places), line
