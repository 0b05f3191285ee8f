import random
from itertools import groupby, pairwise, product

import numpy as np
import pytest
from model_samples import FAMILIES, texts
from speech_samples import LINES, ctc_frames, table, trained

import vocable
from vocable import FormatError, UsageError, WrongTypeError
from vocable._native import _core
from vocable.speech import align
from vocable.speech.alignment import ctc_path

LETTERS = table("<blk>", "<unk>", "▁", "'", *"ABCDEFGHIJKLMNOPQRSTUVWXYZ")


def aligned(tok, log_probs, text, **options):
    result = align(tok, log_probs, text, **{"frame_shift": 1, "blank": 0} | options)
    assert "".join(word.text for word in result.words) == "".join(text.split())
    return [(word.text, word.start, word.end) for word in result.words]


def spelled(said):
    """Return the frames of a model that says these words in LETTERS, and where each word is."""
    log_probs, extents = ctc_frames(LETTERS, [ids for word in said.split() for ids in ([2], LETTERS.encode(word))][1:])
    return log_probs, extents[::2]


def test_the_search_equals_brute_force():
    tok, draw = table("<blk>", "a", "b"), np.random.default_rng(0)
    for _ in range(150):
        frames = draw.integers(1, 8)
        log_probs = np.log(draw.dirichlet(np.ones(3), frames)).astype(np.float32)
        ids = draw.integers(1, 3, draw.integers(1, 5)).tolist()
        paths = [path for path in product(range(3), repeat=frames) if [i for i, _ in groupby(path) if i] == ids]
        if not paths:
            with pytest.raises(UsageError, match="cannot fit"):
                align(tok, log_probs, tok.decode(ids), frame_shift=1, blank=0)
            continue
        best = max(paths, key=lambda path: log_probs[range(frames), path].sum())
        result = align(tok, log_probs, tok.decode(ids), frame_shift=1, blank=0)
        assert result.timestamps == [at for at, i in enumerate(best) if i and (at == 0 or best[at - 1] != i)]
        assert result.words[0].end == max(at for at, i in enumerate(best) if i) + 1


@pytest.mark.parametrize("fault", ["none", "more speech", "more text"])
def test_a_corridor_and_a_short_history_find_the_exact_path(fault, monkeypatch):
    draw = random.Random(0)
    words = ["".join(draw.choices("ABCDEFGHIJKL", k=draw.randrange(1, 7))) for _ in range(500)]
    shorter = words[:150] + words[190:]
    log_probs = spelled(" ".join(shorter if fault == "more text" else words))[0]
    log_probs += np.random.default_rng(0).normal(0, 2, log_probs.shape).astype(np.float32)
    text = " ".join(shorter if fault == "more speech" else words)
    exact = aligned(LETTERS, log_probs, text)
    monkeypatch.setattr(ctc_path, "EXACT_CELLS", 0)
    assert aligned(LETTERS, log_probs, text) == exact
    monkeypatch.setattr(ctc_path, "HISTORY_BYTES", 100_000 if fault == "none" else 10_000_000)
    assert aligned(LETTERS, log_probs, text) == exact
    monkeypatch.setattr(ctc_path, "HISTORY_BYTES", 1)  # a poor path, but still one
    assert all(a[1] <= a[2] <= b[1] for a, b in pairwise(aligned(LETTERS, log_probs, text)))


def test_case_accents_and_punctuation_need_not_be_the_vocabularys():
    log_probs, at = spelled("DON'T GO WELL KNOWN CAFE")
    assert aligned(LETTERS, log_probs, "— “Don’t go,” … well-known\ncafé!") == [
        ("—", at[0][0], at[0][0]),
        ("“Don’t", *at[0]),
        ("go,”", *at[1]),
        ("…", at[1][1], at[1][1]),
        ("well-known", at[2][0], at[3][1]),
        ("café!", *at[4]),
    ]


def test_a_word_with_no_tokens_takes_the_speech_between_its_neighbours():
    log_probs, at = spelled("TEN SO FORTY TWO DOLLARS SO TWO")
    assert aligned(LETTERS, log_probs, "10 so $42, so 2 ♪")[:4] == [
        ("10", *at[0]),
        ("so", *at[1]),
        ("$42,", at[2][0], at[4][1]),
        ("so", *at[5]),
    ]
    result = align(LETTERS, spelled("A B")[0], "a 7 b.", frame_shift=0.5, blank=0, offset=10)
    assert [(word.start, word.end, round(word.confidence, 4)) for word in result.words] == [
        (11.5, 12.5, 0.9),
        (12.5, 12.5, 0),
        (16.5, 17.5, 0.9),
    ]
    assert ("".join(result.tokens), result.ids) == ("a 7 b.", LETTERS.encode("A B"))
    with pytest.raises(UsageError, match="cannot spell 6 of the 6 words"):
        aligned(LETTERS, log_probs, "今天天气很好")


def test_a_model_may_write_its_own_case_and_punctuation():
    tok = table("<blk>", "<unk>", "▁", *",.hiyougHIYOUG")
    log_probs, at = ctc_frames(tok, map(tok.encode, ["Hi", ",", "▁", "you", "▁", "GO"]))
    assert aligned(tok, log_probs, "hi; You go!") == [
        ("hi;", *at[0]),
        ("You", *at[3]),
        ("go!", *at[5]),
    ]


@pytest.mark.parametrize("kind", ["char", "unigram", "bpe", "bbpe"])
def test_labels_align_as_greedy_decoding_times_them(kind):
    tok = trained(kind)
    for line in LINES[:40]:
        ids = tok.encode(line)
        log_probs, at = ctc_frames(tok, [[i] for i in ids])
        wanted = tok.transcript(ids, *zip(*at, strict=True)).words
        assert [word[1:] for word in aligned(tok, log_probs, line)] == [
            pytest.approx((word.start, word.end)) for word in wanted
        ], line


@pytest.mark.parametrize("family", FAMILIES)
def test_any_text_gets_times_in_order(family):
    tok = FAMILIES[family]()
    log_probs = np.random.default_rng(0).normal(size=(600, tok.id_limit() + 1))
    log_probs[:, -1] += 3
    for text in texts(15):
        try:
            words = aligned(tok, log_probs, text[:40], blank=tok.id_limit())
        except UsageError as error:
            if "cannot spell" not in str(error) and "none of the text" not in str(error):
                raise
            continue
        times = [time for _, *both in words for time in both]
        assert times == sorted(times), text


def test_files_logits_and_half_floats(tmp_path):
    log_probs, at = spelled("GO ON")
    np.save(tmp_path / "a.npy", np.asfortranarray(log_probs, np.float16))
    for source in (tmp_path / "a.npy", log_probs + 7, np.where(log_probs < -1, -np.inf, 0), log_probs.tolist()):
        assert aligned(LETTERS, source, "go on") == [("go", *at[0]), ("on", *at[1])]
    assert align(LETTERS, log_probs + 7, "go", frame_shift=1, blank=0).words[0].confidence == pytest.approx(1, abs=1e-4)
    assert aligned(LETTERS, log_probs, " ") == aligned(LETTERS, log_probs[:0], "") == []
    for content in (b"0.5 0.5\n", (tmp_path / "a.npy").read_bytes()[:-9]):
        (tmp_path / "b.npy").write_bytes(content)
        with pytest.raises(FormatError, match=r"b\.npy: .* \.npy file"):
            aligned(LETTERS, tmp_path / "b.npy", "go")


def with_value(log_probs, value):
    log_probs[4] = value
    return log_probs


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda p: with_value(p, np.nan), UsageError, "NaN in frame 4"),
        (lambda p: with_value(p, -np.inf), UsageError, "only -inf in frame 4"),
        (lambda p: p.T, UsageError, "Transpose"),
        (lambda p: p[None], UsageError, "one recording of the batch"),
        (lambda p: p[:, :20], UsageError, r"shape \(frames, 30\)"),
        (lambda p: p[:3], UsageError, "its 3 tokens need 4 frames, and log_probs has 3 frames"),
        (lambda p: np.exp(p) / 0.9, UsageError, "Take their log"),
        (lambda p: None, WrongTypeError, "array of numbers"),
    ],
    ids=range(8),
)
def test_bad_scores(change, error, message):
    with pytest.raises(error, match=message):
        aligned(LETTERS, change(spelled("TOO")[0]), "too")


def test_the_blank_must_be_known():
    with pytest.raises(UsageError, match="name no blank"):
        align(vocable.load(b"a 0\nb 1\n"), np.zeros((2, 2)), "b", frame_shift=1)


@pytest.mark.parametrize(("labels", "columns"), [([0, 0], [[0]]), ([1], [[0]]), ([0], [[2]]), ([0], [[-1]])])
def test_the_core_checks_its_trellis(labels, columns):
    with pytest.raises(FormatError):
        _core.CtcSearch(labels, [0], columns, 0, [1, 1, 1], 2, 0)
