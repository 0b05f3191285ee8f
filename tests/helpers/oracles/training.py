"""Slow, obvious trainers."""

import math
from collections import Counter
from itertools import pairwise

import regex


def bpe_merges(words, first_id, count, fits=lambda left, right: True):
    """Return up to `count` merges of {tuple of ids: count}: the most frequent pair each time, the smallest on a tie."""
    merges = []
    while len(merges) < count:
        pairs = Counter()
        for word, weight in words.items():
            for pair in pairwise(word):
                pairs[pair] += weight
        allowed = [pair for pair in pairs if fits(*(expand(part, merges, first_id) for part in pair))]
        if not allowed:
            break
        best = min(allowed, key=lambda pair: (-pairs[pair], pair))
        words = {replace_pair(word, best, first_id + len(merges)): weight for word, weight in words.items()}
        merges.append(best)
    return merges


def replace_pair(word, pair, joined):
    out = []
    for symbol in word:
        if out and (out[-1], symbol) == pair:
            out[-1] = joined
        else:
            out.append(symbol)
    return tuple(out)


def expand(symbol, merges, first_id):
    if symbol < first_id:
        return [symbol]
    return [unit for part in merges[symbol - first_id] for unit in expand(part, merges, first_id)]


def paths(word, pieces):
    """Yield every way to write `word` with `pieces`."""
    if not word:
        yield []
    for size in range(1, len(word) + 1):
        if word[:size] in pieces:
            yield from ([word[:size], *rest] for rest in paths(word[size:], pieces))


def expected_counts(words, scores):
    """Return how often each piece is used, over every path of every word, weighted by the path's probability."""
    counts = dict.fromkeys(scores, 0.0)
    for word, weight in words.items():
        scored = [(path, sum(scores[piece] for piece in path)) for path in paths(word, scores)]
        top = max(score for _, score in scored)
        total = sum(math.exp(score - top) for _, score in scored)
        for path, score in scored:
            for piece in path:
                counts[piece] += weight * math.exp(score - top) / total
    return counts


def seed_pieces(words, longest):
    """Return the substrings that occur twice, and end a word, are `longest`, or go on in more than one way."""
    counts, followers = Counter(), {}
    for word, weight in words.items():
        for start in range(len(word)):
            for end in range(start + 2, min(len(word), start + longest) + 1):
                counts[word[start:end]] += weight
                followers.setdefault(word[start:end], set()).add(word[end : end + 1])
    return {s for s in counts if counts[s] > 1 and (len(followers[s]) > 1 or "" in followers[s] or len(s) == longest)}


def piece_words(line):
    """Return the words of a line of Latin, Han, kana and common characters: cut at spaces and between scripts."""
    return regex.findall(r"▁?(?:\p{Latin}+|[\p{Han}\p{Hiragana}]+|[^▁\p{L}]+)", "".join("▁" + w for w in line.split()))
