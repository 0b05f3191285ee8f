"""An audit's counts, one line and one character at a time."""

from collections import Counter
from itertools import groupby, pairwise

import regex

SCRIPTS = ("Latin", "Han", "Cyrillic", "Hangul", "Greek")


def script(character):
    if character.isspace() or character == "▁":
        return None
    return next((name for name in SCRIPTS if regex.match(rf"\p{{Script={name}}}", character)), "Common")


def characters_by_script(texts):
    return Counter(filter(None, map(script, "".join(texts))))


def words_by_script(texts):
    words = " ".join(texts).split()
    return Counter(name for word in words for name, _ in groupby(s for s in map(script, word) if s != "Common"))


def tokens_by_script(rows):
    """`rows` holds the bytes of each token of each line."""
    counts = Counter()
    for tokens in rows:
        of_byte = [script(c) for c in b"".join(tokens).decode() for _ in c.encode()]
        at = waiting = 0
        for token in tokens:
            touched = list(filter(None, of_byte[at : at + len(token)]))
            at, waiting = at + len(token), waiting + 1
            if touched:
                counts[next((name for name in touched if name != "Common"), "Common")] += waiting
                waiting = 0
        counts["Common"] += waiting
    return +counts


def cause(tok, text, normalize):
    """Return how `text` comes back, given what normalizing makes of one character."""
    if any(token.loss for token in tok.explain(text)):
        return "lost"
    decoded = tok.decode(tok.encode(text))
    if decoded == text:
        return "exact"
    made = "".join(decoded.replace("▁", " ").split())
    if made != "".join("".join(map(normalize, text)).split()):
        return "spacing" if made == "".join(text.split()) else "other"
    changed = [c for c in text if normalize(c).split() != c.split()]
    if any(normalize(c) not in (c.upper(), c.lower()) for c in changed):
        return "rewritten"
    return "case" if changed else "spacing"


def ctc_frames(ids):
    return len(ids) + sum(one == other for one, other in pairwise(ids))
