"""Comparing an export, read back, with its source.

The export is read back by vocable and encodes the same texts as its source: lines that tokenizers tend to disagree
on, the text of every token, phrases made of tokens, and every line of `--verify`. If the source has special tokens
that can be found in text, both settings of `allow_special` are compared. For `table`, `vocab` and `sherpa-onnx` the
check is for the same piece at each id. An export whose ordinary tokens would decode differently is refused too.
"""

import random
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

from vocable.engine.base import BaseTokenizer
from vocable.errors import UnsupportedError, shown
from vocable.export.draft import loses_only_controls
from vocable.spec import DecodeOnly, Protect, Spec
from vocable.vocabulary import SPACE_MARK, Kind

_SHOWN = 3
_BATCH = 10_000
_PHRASES = 200
_AWKWARD = (
    "",
    " ",
    "Hello, world! It's 3.14159 o'clock; I'LL pay $1,234,567.89 (won't I?)",
    "THE QUICK BROWN FOX jumps over the lazy dog",
    "  two  spaces,\ta tab,\r\nline ends\n\n  and trailing  ",
    "no\u00a0break\u3000wide\u2028line\u0085next\x1fseparator",
    "你好，世界。今天 天气 OK吗？㐀𠀀",
    "こんにちは カタカナ ｶﾞｷﾞ 안녕하세요 \u1112\u1161\u11ab",
    "Привет, мир! ΟΔΟΣ οδός İstanbul'da STRAßE",
    "مرحبا بالعالم שָׁלוֹם नमस्ते दुनिया สวัสดีน้ำ",
    "e\u0301 é Vie\u0323\u0302t ﬁ ①② Ｆｕｌｌ ～ ½ x²",
    "👨‍👩‍👧 🇳🇱 ❤️ \u200b\u00ad\ufeff\ufffd",
    "\x00\x01\x7f a_b a-b a/b ## @@ |",
    f"{SPACE_MARK}marks{SPACE_MARK} of{SPACE_MARK}{SPACE_MARK}space {SPACE_MARK}",
    "[NOISE] {BRK} <COUGH>a[b]c",
    "x" * 150,
)


def make_probes(spec: Spec) -> Iterator[str]:
    """Yield texts that tokenizers tend to disagree on, the text of every token, and phrases made of tokens."""
    yield from _AWKWARD
    vocabulary = spec.own_pieces
    texts = [
        token.decode(errors="ignore").replace(SPACE_MARK, " ")
        for token, kind in zip(vocabulary.tokens, vocabulary.kinds, strict=True)
        if kind in (Kind.NORMAL, Kind.USER_DEFINED, Kind.UNUSED)
    ]
    yield from texts
    draw = random.Random(0)
    for _ in range(_PHRASES if texts else 0):
        yield draw.choice(("", " ")).join(draw.choices(texts, k=6))
    for step in spec.steps:
        for token in step.tokens if isinstance(step, Protect) else ():
            yield f"a {token.text} b{token.text}c"


def compare_ids(
    source: BaseTokenizer, copy: BaseTokenizer, corpus: Iterable[str], probes: Iterable[str] = ()
) -> tuple[int, int]:
    """Return the numbers of probes and of lines of `corpus` that were compared.

    Raises UnsupportedError with the first lines whose ids differ, or a text that decodes differently.
    """
    if isinstance(source.spec.segmenter, DecodeOnly):
        if copy.spec != source.spec:
            raise UnsupportedError("it is a table of subwords without its model, so nothing can prove its ids")
        return 0, 0
    source, copy = _allow_unknown(source), _allow_unknown(copy)
    # Where the source has no special tokens to find in text, the copy's are no part of the comparison.
    has_special = any(t.special for step in source.spec.steps if isinstance(step, Protect) for t in step.tokens)
    modes = (False, True) if has_special and not loses_only_controls(source.spec, copy.spec) else (False,)
    count = _compare(source, copy, chain(make_probes(source.spec), probes), "probe", modes)
    _compare_decoding(source, copy)
    return count, _compare(source, copy, corpus, "line", modes)


def _allow_unknown(tok: BaseTokenizer) -> BaseTokenizer:
    """Return `tok`, but with no error for unknown text, which many probes have."""
    unknown = tok.spec.unknown
    return BaseTokenizer(replace(tok.spec, unknown=replace(unknown, refuse=False))) if unknown.refuse else tok


def _compare(
    source: BaseTokenizer, copy: BaseTokenizer, texts: Iterable[str], noun: str, modes: tuple[bool, ...]
) -> int:
    count, remaining = 0, iter(texts)
    while batch := list(islice(remaining, _BATCH)):
        for allow_special in modes:
            ours, theirs = (tok.encode_batch(batch, allow_special=allow_special).tolist() for tok in (source, copy))
            if ours != theirs:
                differing = [i for i in range(len(batch)) if ours[i] != theirs[i]]
                lines = [
                    _describe_difference(f"{noun} {count + i + 1}", batch[i], ours[i], theirs[i])
                    for i in differing[:_SHOWN]
                ]
                summary = f"the ids differ on {len(differing):,} of the first {count + len(batch):,} {noun}s"
                raise UnsupportedError("\n".join([f"{summary}, so nothing was written", *lines]))
        count += len(batch)
    return count


def _describe_difference(name: str, text: str, ours: list[int], theirs: list[int]) -> str:
    at = next((i for i, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), min(len(ours), len(theirs)))
    return f"  {name}: {shown(text, 100)}\n    from token {at}: {ours[at : at + 6]} became {theirs[at : at + 6]}"


def _compare_decoding(source: BaseTokenizer, copy: BaseTokenizer) -> None:
    # Each tool has its own way to show unknown and special tokens, and WeNet shows a space as it is spelled.
    hidden = {*source.spec.special, source.unknown_id}
    for text in islice(make_probes(source.spec), 2000):
        ids = [token_id for token_id in source.encode(text) if token_id not in hidden]
        ours, theirs = (tok.decode(ids) for tok in (source, copy))
        if ours.replace(SPACE_MARK, " ").strip() != theirs.replace(SPACE_MARK, " ").strip():
            raise UnsupportedError(f"the ids hold, but it decodes differently: {shown(ours)} becomes {shown(theirs)}")
