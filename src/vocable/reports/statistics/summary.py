"""Turns the statistics of a corpus into its Audit."""

from bisect import bisect_left
from collections import Counter
from itertools import accumulate, chain

from vocable.corpus.block import NO_LANGUAGE
from vocable.corpus.loss import shorten_lost_text, sort_by_count
from vocable.display.token_views import view_tokens
from vocable.reports.audit_reports import Audit
from vocable.reports.findings import CAUSES, Ctc, Example, LanguageUse, Lengths, Rewrite, ScriptUse
from vocable.reports.statistics.counts import EXAMPLES, Meter, Statistics, rewrite_cause
from vocable.reports.statistics.fixes import find_fixes
from vocable.reports.statistics.sampling import Line
from vocable.reports.statistics.scripts import COMMON, NAMES, SPACE, is_unspaced, script_table
from vocable.tokenizer import Tokenizer
from vocable.vocabulary import Kind

_LOSS_EXAMPLES = 20
_EXAMPLE_CHARACTERS = 60


def summarize(stats: Statistics, meter: Meter, *, name: str, skipped: int, rare_below: int) -> Audit:
    """Return the audit of the corpus that `meter` counted into `stats`."""
    tokenizer, loss = meter.tokenizer, stats.loss
    scripts = _summarize_scripts(stats)
    characters = sum(use.characters for use in scripts.values())
    tokens = sum(length * lines for length, lines in stats.lengths.items())
    usage = _count_usage(tokenizer, stats)
    rewrites = [
        Rewrite(c, to, rewrite_cause(c, to), stats.characters[ord(c)])
        for c, to in meter.rewrites(+stats.characters).items()
    ]
    languages = stats.languages if set(stats.languages) != {NO_LANGUAGE} else {}
    return Audit(
        model=name,
        family=tokenizer.spec.family,
        vocab_size=tokenizer.vocab_size(),
        lines=stats.lengths.total(),
        skipped_records=skipped,
        characters=characters,
        words=stats.words,
        tokens=tokens,
        tokens_per_character=_divide(tokens, characters),
        tokens_per_word=_divide(tokens, stats.words),
        has_loss=bool(loss),
        unknown_tokens=loss.unknown_tokens,
        dropped_tokens=loss.dropped_tokens,
        lines_with_unknown=loss.lines,
        unknown=sort_by_count(loss.unknown),
        dropped=sort_by_count(loss.dropped),
        other_loss=sort_by_count(loss.other),
        loss_examples=_find_lost_examples(tokenizer, stats),
        fixes=find_fixes(tokenizer, stats.lossy, stats.clean),
        round_trip={cause: stats.causes[index] for index, cause in enumerate(CAUSES)},
        round_trip_examples={
            CAUSES[cause]: [_find_difference(tokenizer, line) for line in lines]
            for cause, lines in sorted(stats.examples.items())
            if cause
        },
        rewrites=sorted(rewrites, key=lambda rewrite: (-rewrite.count, rewrite.character)),
        used_tokens=int((stats.used > 0).sum()),
        unused=[token for token, count in usage if not count],
        rare_below=rare_below,
        rare=dict(sorted((pair for pair in usage if 0 < pair[1] < rare_below), key=lambda pair: pair[1])),
        scripts=scripts,
        lengths=_summarize_lengths(stats, tokens),
        ctc=Ctc(meter.frame_rate, stats.timed, stats.too_long, stats.too_long_examples) if stats.timed else None,
        samples=[_make_example(tokenizer, line, 0) for line in stats.first],
        languages={name: _summarize_language(own, meter) for name, own in sorted(languages.items())},
    )


def _summarize_language(stats: Statistics, meter: Meter) -> LanguageUse:
    characters = sum(use.characters for use in _summarize_scripts(stats).values())
    tokens = sum(length * lines for length, lines in stats.lengths.items())
    ctc = Ctc(meter.frame_rate, stats.timed, stats.too_long, stats.too_long_examples[:EXAMPLES])
    return LanguageUse(
        lines=stats.lengths.total(),
        characters=characters,
        tokens=tokens,
        tokens_per_character=_divide(tokens, characters),
        seconds=round(stats.seconds, 3),
        tokens_per_second=_divide(stats.timed_tokens, round(stats.seconds, 3)),
        unknown_tokens=stats.loss.unknown_tokens,
        dropped_tokens=stats.loss.dropped_tokens,
        lines_with_unknown=stats.loss.lines,
        ctc=ctc if stats.timed else None,
        samples=[_make_example(meter.tokenizer, line, 0) for line in stats.first],
        loss_examples=[
            _find_difference(meter.tokenizer, line) for line in stats.examples.get(CAUSES.index("lost"), ())
        ],
    )


def _divide(amount: int, units: float | None) -> float | None:
    return round(amount / units, 4) if units else None


def _count_usage(tokenizer: Tokenizer, stats: Statistics) -> list[tuple[str, int]]:
    """Return each ordinary token and its count, by id."""
    spec = tokenizer.spec
    special = {*spec.special, spec.unknown.id}
    counts = stats.used.tolist() or [0] * tokenizer.id_limit()
    rows = enumerate(zip(spec.vocabulary.spelled(), spec.vocabulary.kinds, counts, strict=True))
    never = (Kind.GAP, Kind.CONTROL, Kind.UNUSED)
    return [(token, count) for token_id, (token, kind, count) in rows if kind not in never and token_id not in special]


def _summarize_scripts(stats: Statistics) -> dict[str, ScriptUse]:
    table = script_table()
    characters: Counter[int] = Counter()
    for code, count in stats.characters.items():
        characters[table[code] if code < len(table) else COMMON] += count
    found = {}
    for script in sorted({*characters, *stats.script_tokens, *stats.script_lost} - {SPACE}):
        words = None if script == COMMON or is_unspaced(script) else stats.script_words[script]
        count, tokens, lost = characters[script], stats.script_tokens[script], stats.script_lost[script]
        found[NAMES[script]] = ScriptUse(count, words, tokens, lost, _divide(tokens, count), _divide(tokens, words))
    return dict(sorted(found.items(), key=lambda item: -item[1].characters))


def _summarize_lengths(stats: Statistics, tokens: int) -> Lengths:
    histogram = dict(sorted(stats.lengths.items()))
    lengths, ranks = list(histogram) or [0], list(accumulate(histogram.values())) or [0]
    median, p90, p99, most = (lengths[bisect_left(ranks, -(-ranks[-1] * part // 100))] for part in (50, 90, 99, 100))
    longest = f"{stats.longest[1].source}:{stats.longest[1].line}" if stats.longest else None
    return Lengths(_divide(tokens, ranks[-1]) or 0.0, median, p90, p99, most, stats.lengths[0], longest, histogram)


def _find_lost_examples(tokenizer: Tokenizer, stats: Statistics) -> dict[str, Example]:
    wanted = [*sort_by_count(stats.loss.unknown, _LOSS_EXAMPLES), *sort_by_count(stats.loss.dropped, _LOSS_EXAMPLES)]
    found: dict[str, Example] = {}
    is_over_bytes = tokenizer.spec.vocabulary.on_bytes
    for line in stats.lossy.lines:
        if len(found) == len(wanted):
            break
        for token in tokenizer.explain(line.text):
            lost = line.text[token.start : token.start + 1] if is_over_bytes else shorten_lost_text(token.text)
            if token.loss and lost in wanted and lost not in found:
                found[lost] = _make_example(tokenizer, line, token.start)
    return {text: found[text] for text in wanted if text in found}


def _find_difference(tokenizer: Tokenizer, line: Line) -> Example:
    """Return the part of `line` where text is first lost, or else where a round trip first changes it."""
    if lost := next((token for token in tokenizer.explain(line.text) if token.loss), None):
        return _make_example(tokenizer, line, lost.start)
    decoded = _run_round_trip(tokenizer, line.text)
    places = [at for at, character in enumerate(line.text) if not character.isspace()]
    letters = zip(places, "".join(decoded.replace("▁", " ").split()), strict=False)
    serious = (at for at, letter in letters if line.text[at].lower() != letter.lower())
    any_change = (at for at, (one, other) in enumerate(zip(line.text, decoded, strict=False)) if one != other)
    return _make_example(tokenizer, line, next(chain(serious, any_change), len(line.text)))


def _make_example(tokenizer: Tokenizer, line: Line, at: int) -> Example:
    """Return the stretch of `line` around the character `at`, cut at spaces where there are some."""
    text = line.text
    is_wide = sum(character >= "\u2e80" for character in text[max(0, at - 10) : at + 20]) > 10  # as CJK is
    size = _EXAMPLE_CHARACTERS // 3 if is_wide else _EXAMPLE_CHARACTERS
    start = max(0, at - size // 3) if len(text) > size else 0  # early, so that a narrow column still shows it
    end = start + size
    if start:
        start = max(start, text.find(" ", start, at) + 1)
    if end < len(text) and (space := text.rfind(" ", max(at + 1, end - size // 4), end + 1)) > 0:
        end = space
    text = text[start:end]
    return Example(line.source, line.line, text, _run_round_trip(tokenizer, text), view_tokens(tokenizer, text))


def _run_round_trip(tokenizer: Tokenizer, text: str) -> str:
    """Return `text` encoded and decoded, also where `encode` refuses unknown text."""
    return tokenizer.decode([token.id for token in tokenizer.explain(text) if token.id is not None])
