"""The segmenters, written the slow and obvious way. Each cuts a sequence (str or bytes) into pieces."""

import struct


def float32(value):
    return struct.unpack("f", struct.pack("f", value))[0]


def units(text):
    return [text[i : i + 1] for i in range(len(text))]


def bpe(symbols, rank):
    """`rank(left, right)` is None for a pair that does not merge.

    >>> bpe(list("aaab"), lambda a, b: {"aa": 0, "ab": 1}.get(a + b))
    ['aa', 'ab']
    """
    symbols = list(symbols)
    while True:
        ranked = [(r, i) for i in range(len(symbols) - 1) if (r := rank(symbols[i], symbols[i + 1])) is not None]
        if not ranked:
            return symbols
        _, i = min(ranked)
        symbols[i : i + 2] = [symbols[i] + symbols[i + 1]]


def unigram(text, scores, arithmetic):
    """Viterbi over the whole text, with the reference's rounding. An unknown unit is a piece of its own.

    >>> unigram("abx", {"a": -1, "b": -1, "ab": -1.5}, "sentencepiece")
    ['ab', 'x']
    """
    rounded = float if arithmetic == "tokenizers" else float32
    unknown, longest = rounded(min(scores.values()) - 10), max(map(len, scores))
    best = {0: (0.0, None)}
    for start in range(len(text)):
        if arithmetic == "sentencepiece" and abs(offset := best[start][0]) > 100_000:
            best |= {at: (rounded(best[at][0] - offset), best[at][1]) for at in best if at >= start}
        for end in range(start + 1, min(start + longest, len(text)) + 1):
            score = scores.get(text[start:end], unknown if end == start + 1 else None)
            compared = float if arithmetic == "sentencepiece-0.2.1" and text[start:end] in scores else rounded
            if score is not None and (end not in best or compared(best[start][0] + score) > best[end][0]):
                best[end] = (rounded(best[start][0] + score), start)
    pieces, end = [], len(text)
    while end:
        pieces.append(text[best[end][1] : end])
        end = best[end][1]
    return pieces[::-1]


def every_path(text, scores):
    """Yield each way to cut `text` into known pieces."""
    if not text:
        yield ()
    for size in range(1, len(text) + 1):
        if text[:size] in scores:
            yield from ((text[:size], *rest) for rest in every_path(text[size:], scores))


def wordpiece(word, known, prefix, most):
    """Return the pieces, or None if the word is unknown.

    >>> wordpiece("abc", {"a", "ab", "##c", "##bc"}, "##", 9)
    ['ab', '##c']
    """
    pieces, rest = [], word
    while rest:
        options = [(prefix if pieces else "") + rest[:size] for size in range(len(rest), 0, -1)]
        if len(word) > most or (piece := next((p for p in options if p in known), None)) is None:
            return None
        rest = rest[len(rest) - options.index(piece) :]
        pieces.append(piece)
    return pieces
