"""The CTC beam search, and hotwords as people type them."""

import json
import pickle
from collections import defaultdict
from itertools import groupby, product

import numpy as np
import pytest
from speech_samples import ctc_frames, small_whisper, table, with_decoder
from support import cli, write

import vocable
from vocable import speech
from vocable.speech import CtcDecoder, HotwordGraph

TOKENS = ("<blk>", "<unk>", "▁", "'", *"ABCDEFGHIJKLMNOPQRSTUVWXYZ")
LETTERS = table(*TOKENS)


def total_bonus(graph, text):
    state, total = graph.start, 0.0
    for token_id in graph.tokenizer.encode(text):
        state, bonus = graph.step(state, token_id)
        total += bonus
    return round(total + graph.finish(state), 3)


def noisy(text, seed=0, noise=3.0):
    log_probs = ctc_frames(LETTERS, [LETTERS.encode(text)])[0]
    return log_probs + np.random.default_rng(seed).normal(0, noise, log_probs.shape).astype(np.float32)


@pytest.mark.parametrize("phrases", [None, ["ab :0.7"]])
@pytest.mark.parametrize("seed", range(8))
def test_a_wide_beam_equals_brute_force(seed, phrases):
    tok = table("<blk>", "a", "b")
    graph = HotwordGraph(tok, phrases or [])
    chances, totals = np.random.default_rng(seed).dirichlet([0.7] * 3, 7), defaultdict(float)
    for path in product(range(3), repeat=7):
        totals[tok.decode([i for i, _ in groupby(path) if i])] += chances[range(7), path].prod()
    scores = {text: np.log(total) + total_bonus(graph, text) for text, total in totals.items()}
    best, decoder = sorted(scores, key=scores.get)[:-6:-1], CtcDecoder(tok, frame_shift=1, beam=500, hotwords=phrases)
    for given in (np.log(chances), np.log(chances) + np.arange(7)[:, None] - 3):
        found = decoder.nbest(given, 5)
        assert [(it.text, it.score) for it in found] == [(text, pytest.approx(scores[text], abs=1e-3)) for text in best]
        assert decoder.decode(given).text == best[0]


def test_times_and_confidences_are_greedy_decodings_where_the_model_is_sure():
    tok = with_decoder(LETTERS, collapse_repeats=True)
    log_probs = ctc_frames(tok, [tok.encode("ALL IS WELL")])[0]
    log_probs[log_probs < -1] = np.log(0.1 / 29)
    path = speech.collapse_ctc(log_probs.argmax(-1), frame_shift=0.02)
    decoder = CtcDecoder(tok, frame_shift=0.02)
    stream, words = decoder.stream(), decoder.decode(log_probs).words
    assert [(w.text, w.start, w.end) for w in words] == [
        (w.text, w.start, w.end) for w in LETTERS.transcript(*path).words
    ]
    assert [word.confidence for word in words] == pytest.approx([0.9] * 3)
    assert stream.push(log_probs) + stream.flush() == words


@pytest.mark.parametrize("phrases", [None, ["harbour", "the boats"]])
def test_streams_batches_and_pickles_give_what_one_call_gives(phrases):
    decoder = pickle.loads(pickle.dumps(CtcDecoder(LETTERS, frame_shift=0.02, hotwords=phrases)))
    log_probs, stream = noisy("THE HARBOUR WAS FULL OF BOATS " * 150, noise=4), decoder.stream()
    whole = decoder.decode(log_probs)
    for step in (1, 37):
        early = [word for at in range(0, len(log_probs), step) for word in stream.push(log_probs[at : at + step])]
        late = stream.flush()
        assert early + late == whole.words and len(late) < 8
    batch = decoder.decode_batch(np.stack([log_probs] * 2), [len(log_probs), 30])
    assert batch == [whole, decoder.decode(log_probs[:30])]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda p: np.where(np.arange(len(p))[:, None] * np.arange(30) == 29 * 4, np.nan, p), "NaN in frame 4"),
        (lambda p: np.full_like(p, -np.inf), "only -inf in frame 0"),
        (lambda p: p.T, "Transpose"),
        (lambda p: p[None], "one recording of the batch"),
        (lambda p: np.exp(p) / 0.9, "Take their log"),
    ],
    ids=range(5),
)
def test_bad_scores(change, message):
    with pytest.raises(vocable.UsageError, match=message):
        CtcDecoder(LETTERS, frame_shift=1).decode(change(noisy("TOO", noise=0)))


def test_the_command_searches_scores(tmp_path):
    log_probs = noisy("RUN GRAVANA", noise=0)
    log_probs[log_probs.argmax(-1) == TOKENS.index("V"), TOKENS.index("F")] = -1
    np.save(tmp_path / "clip.npy", log_probs)
    LETTERS.save(tmp_path / "m.json")
    write(tmp_path / "phrases.txt", "Grafana\n")
    given = ["decode", "m.json", "clip.npy", "--frame-shift", 0.02]
    assert json.loads(cli(*given, cwd=tmp_path)[1])["text"] == "RUN GRAVANA"
    assert cli(*given, "--beam", 4, "--hotwords", "phrases.txt", "--to", "text", cwd=tmp_path)[1] == "RUN GRAFANA\n"


@pytest.mark.parametrize(
    ("phrase", "text", "bonus"),
    [
        ("new york", " New York", 7),
        ("NEW\xa0YORK", " new-york", 7),
        ("ΟΔΟΣ", " οδος", 4),
        ("O’Brien", " o'brien", 7),
        ("Wi-Fi", " WIFI", 4),
        ("삼성전자", " 삼성전자에서는", 4),
        ("삼성", " 삼성전자", 0),
    ],
)
def test_a_phrase_matches_however_it_was_typed(phrase, text, bonus):
    assert total_bonus(HotwordGraph(small_whisper(), [phrase], boost=1), text) == bonus


def test_exact_case_respelling_and_readings():
    exact = HotwordGraph(small_whisper(), ["US"], boost=1, exact_case=True)
    assert [total_bonus(exact, text) for text in (" US", " us")] == [2, 0]
    graph = HotwordGraph(LETTERS, ["São Paulo", "Boeing 747"], boost=1, readings=speech.number_readings("en"))
    assert [total_bonus(graph, text) for text in ("SAO PAULO", "BOEING SEVEN FOUR SEVEN")] == [8, 20]
