"""Seeded text that is hard on tokenizers. Every character is old enough for all Unicode versions to agree."""

FRAGMENTS = [
    *"abzAZ019  \t\n\r'.,!/-_$[]<>{}▁",
    *("'s", "'T", "'re", "'LL", "'ſ", "   ", "\r\n", " \n ", "the", "HELLO", "CamelCase", "12345", "[X]", "<é>"),
    *"\x00\x0b\x1c\x1f\x7f\x85\xa0\xad\u2003\u2028\u3000\u200b\u200d\ufeff\ufffd",
    *"éßİǅΣςσдЖאبकि्กั你好鳄あア한각，。½²٣①ﬁ™ʰ€",
    *("e\u0301", "\u0323\u0307", "\u0344", "\u1100\u1161\u11a8", "\u212b", "ΟΔΟΣ", "😀", "👩‍👧", "🇩🇪", "𠮷", "𝐀"),
]


def awkward(rng, most=24):
    """Half the time from only a few fragments, so that runs and repeats come up."""
    pool = FRAGMENTS if rng.random() < 0.5 else rng.sample(FRAGMENTS, 4)
    return "".join(rng.choices(pool, k=rng.randrange(most)))
