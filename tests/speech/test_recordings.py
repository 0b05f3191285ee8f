"""Texts that do not fit their recordings, and the training sets that are cut from them."""

import json
import random
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from praatio import textgrid
from speech_samples import ctc_frames, table
from support import cli, write

import vocable
from vocable import speech
from vocable.speech.alignment import ctc_path

TOKENS = ("<blk>", "<unk>", "▁", "'", *"ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")
LETTERS = table(*TOKENS)
SENTENCES = ["The harbour was full of boats.", "Nobody came down to meet them.", "In 1990 the market closed."]
SAID = "THE HARBOUR WAS FULL OF BOATS SORRY LET ME FIND MY GLASSES NOBODY CAME DOWN TO MEET THEM IN NINETEEN NINETY"
SAID += " THE MARKET CLOSED"


def hear(said):
    log_probs, extents = ctc_frames(LETTERS, [ids for word in said.split() for ids in ([2], LETTERS.encode(word))][1:])
    return log_probs, extents[::2]


def align(said, text, **options):
    return speech.align(LETTERS, hear(said)[0], text, **{"frame_shift": 1} | options)


def random_words(seed, count):
    draw = random.Random(seed)
    return ["".join(draw.choices(TOKENS[4:30], k=draw.randrange(2, 8))) for _ in range(count)]


@pytest.mark.parametrize("exact_cells", [0, 1 << 30])
def test_each_kind_of_mismatch(exact_cells, monkeypatch):
    monkeypatch.setattr(ctc_path, "EXACT_CELLS", exact_cells)
    first, second, third, intro, aside, unspoken = (random_words(seed, 40) for seed in range(6))
    said, book = intro + first + aside + second + third + intro[:9], random_words(9, 900)
    result = align(" ".join(said), " ".join(book[:600] + first + second + unspoken + third + book[600:]))
    at = hear(" ".join(said))[1]
    assert [(word.start, word.end) for word in result.words if word.heard] == at[40:80] + at[120:200]
    assert all(word.start == word.end and word.confidence == 0 for word in result.words if not word.heard)
    assert result.untranscribed == [(at[a][0], at[b][1]) for a, b in ((0, 39), (80, 119), (200, 208))]
    assert book[0] not in result.to_srt() + result.to_ctm("talk")


@pytest.mark.parametrize("words", [5, 2000])
def test_a_text_that_is_not_heard_is_refused(words):
    with pytest.raises(vocable.UsageError, match=r"none of the text is heard.*this recording's"):
        align(" ".join(random_words(0, words)), " ".join(random_words(1, words)))


def test_a_weak_model_still_hears_its_text():
    words = random_words(0, 1500)
    draw = random.Random(0)
    said = " ".join("".join(draw.choice("QXZ") if draw.random() < 0.15 else c for c in word) for word in words)
    assert np.mean([word.heard for word in align(said, " ".join(words)).words]) > 0.99


def test_a_wrong_word_has_a_low_confidence():
    words = align("SO THE HARBOUR WAS FULL", "so the market was full").words
    assert [word.confidence > 0.5 for word in words] == [True, True, False, True, True]


def test_a_number_takes_its_speech_and_no_aside():
    said = "PAID FORTY TWO DOLLARS FOR THREE TICKETS"
    at = hear(said)[1]
    assert [word.start for word in align(said, "paid $42 for 3 tickets").words] == [at[i][0] for i in (0, 1, 4, 5, 6)]
    assert align("PAID 42 NOW", "paid 42 now").ids == LETTERS.encode("PAID 42 NOW")
    result = align(f"{' '.join(random_words(0, 30))} SEVEN DAYS WENT BY", "7 days went by")
    assert (result.words[0].heard, len(result.untranscribed)) == (False, 1)


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("1990", "nineteen ninety"),
        ("1,250", "one thousand two hundred fifty"),
        ("120", "a hundred and twenty"),
        ("21st", "twenty first"),
        ("$3.50", "three dollars fifty"),
        ("2.5%", "two point five percent"),
        ("1980s", "nineteen eighties"),
    ],
)
def test_the_audio_chooses_the_reading(written, spoken):
    result = align(
        f"SAY {spoken.upper()} SEVEN NOW",
        f"Say ({written}), 7 now",
        readings=speech.number_readings("en"),
        frame_shift=0.02,
    )
    assert [word.spoken for word in result.words] == [None, spoken, "seven", None]
    assert speech.cut(result, max_seconds=999)[0].spoken == f"Say ({spoken}), seven now"


def test_a_reading_that_was_not_said_is_not_trusted():
    result = align(
        "IT WAS ROUGHLY A DOZEN DAYS AGO", "it was 12 days ago", readings=speech.number_readings("en"), frame_shift=0.02
    )
    assert not any("twelve" in it.spoken for it in speech.cut(result, max_seconds=999))


def test_readings_of_other_words_and_languages():
    assert align("ASK DOCTOR LEE", "ask Dr. Lee", readings={"Dr": ["drive", "doctor"]}.get).words[1].spoken == "doctor"
    assert "dritte" in speech.number_readings("de-AT")("3")
    with pytest.raises(vocable.UsageError, match="not in 'xx'"):
        speech.number_readings("xx")


def test_utterances_end_at_sentences_and_leave_out_an_aside():
    result = align(SAID, "\n".join(SENTENCES).replace("was ", "was\n"), frame_shift=0.01)
    assert [it.text for it in speech.cut(result)] == [SENTENCES[0], " ".join(SENTENCES[1:])]
    found = speech.cut(result, max_seconds=1.8, min_seconds=0.5)
    assert [it.text for it in found] == SENTENCES
    assert all(a.end <= b.start for a, b in pairwise(found))
    assert found[0].end < result.untranscribed[0][0] < result.untranscribed[0][1] < found[1].start


@pytest.fixture
def run(tmp_path):
    log_probs = hear(SAID)[0]
    np.save(tmp_path / "talk.npy", log_probs)
    soundfile.write(tmp_path / "talk.wav", np.zeros(len(log_probs) * 160), 8000)
    write(tmp_path / "talk.txt", " ".join([*SENTENCES, 'And "this" was never read aloud.']))
    write(tmp_path / "tokens.txt", "".join(f"{token} {i}\n" for i, token in enumerate(TOKENS)))
    given = "align tokens.txt talk.npy talk.txt --frame-shift 0.02 --audio talk.wav --language en --cut-seconds 4"
    return lambda more: cli(*f"{given} {more}".split(), cwd=tmp_path)


def test_the_command_writes_what_was_said(run, tmp_path):
    status, out, err = run("--to nemo")
    said = [text.replace("1990", "nineteen ninety") for text in SENTENCES]
    assert (status, [json.loads(line)["text"] for line in out.splitlines()]) == (0, said)
    assert "in 3 utterances" in err and "of speech that the text lacks" in err
    assert run("--to kaldi -o data")[0] == run("--to lhotse -o cuts.jsonl.gz")[0] == 0
    assert (
        list(vocable.corpus.Corpus(tmp_path / "data/text"))
        == list(vocable.corpus.Corpus(tmp_path / "cuts.jsonl.gz"))
        == said
    )
    assert "Check --frame-shift" in run("--to nemo --frame-shift 0.04")[2]


def test_a_textgrid_opens_in_praatio_and_json_keeps_the_marks(run, tmp_path):
    assert run("-o talk.TextGrid")[0] == run("-o talk.json")[0] == 0
    grid = textgrid.openTextgrid(tmp_path / "talk.TextGrid", False, reportingMode="error")
    assert " ".join(entry.label for entry in grid.getTier("words").entries) == " ".join(SENTENCES)
    assert len(grid.getTier("untranscribed").entries) == 1
    again = json.loads(cli("decode", "tokens.txt", "talk.json", cwd=tmp_path)[1])
    first = json.loads((tmp_path / "talk.json").read_bytes())
    assert (again["words"], again["untranscribed"]) == (first["words"], first["untranscribed"])
