"""Seeded corpora for the training tests."""

import io
import random

SUBWORD_SIZES = {"unigram": 150, "bpe": 150, "bbpe": 350, "bytelevel": 400, "dlib": 400}
ALL_SIZES = SUBWORD_SIZES | {"char": None, "sp-char": None, "sp-word": 60}
SYLLABLES = ["a", "aa", "an", "ba", "ki", "lo", "ré", "the", "ing", "S", "好", "中国", "の", "7", "42", ",", "'s"]


def lines(seed, count=300, syllables=SYLLABLES):
    rng = random.Random(seed)
    words = ["".join(rng.choices(syllables, k=rng.randint(1, 4))) for _ in range(count * 2)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    return [" ".join(rng.choices(words, weights, k=rng.randint(0, 9))) for _ in range(count)]


def russian(seed, count=200):
    return lines(seed, count, ["при", "вет", "ми", "р", "да", "но", "ст", "ь", "ко"])


def saved(tok, format="vocable"):
    file = io.BytesIO()
    tok.save(file) if format == "vocable" else tok.export(file, format)
    return file.getvalue()
