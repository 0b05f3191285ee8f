"""From a corpus's Tally to its Audit."""

from bisect import bisect_left
from collections import Counter
from itertools import accumulate, chain

from vocable.corpus.block import NO_LANGUAGE
from vocable.corpus.loss import shorten_lost_text, sort_by_count
from vocable.display.token_views import view_tokens
from vocable.reports.audit_reports import Audit
from vocable.reports.findings import CAUSES, Ctc, Example, LanguageUse, Lengths, Rewrite, ScriptUse
from vocable.reports.statistics.counts import EXAMPLES, Meter, Tally, rewrite_cause
from vocable.reports.statistics.fixes import find_fixes
from vocable.reports.statistics.sampling import Line
from vocable.reports.statistics.scripts import COMMON, NAMES, SPACE, UNSPACED, script_table
from vocable.tokenizer import Tokenizer
from vocable.vocabulary import Kind

_LOSS_EXAMPLES = 20
_EXAMPLE_CHARACTERS = 60


def summarize(tally: Tally, meter: Meter, *, name: str, skipped: int, rare_below: int) -> Audit:
    """Return the audit of the corpus that `meter` counted into `tally`."""
    tokenizer, loss = meter.tokenizer, tally.loss
    scripts = _scripts(tally)
    characters = sum(use.characters for use in scripts.values())
    tokens = sum(length * lines for length, lines in tally.lengths.items())
    usage = _usage(tokenizer, tally)
    rewrites = [
        Rewrite(c, to, rewrite_cause(c, to), tally.characters[ord(c)])
        for c, to in meter.rewrites(+tally.characters).items()
    ]
    return Audit(
        model=name,
        family=tokenizer.spec.family,
        vocab_size=tokenizer.vocab_size(),
        lines=tally.lengths.total(),
        skipped_records=skipped,
        characters=characters,
        words=tally.words,
        tokens=tokens,
        tokens_per_character=_per(tokens, characters),
        tokens_per_word=_per(tokens, tally.words),
        has_loss=bool(loss),
        unknown_tokens=loss.unknown_tokens,
        dropped_tokens=loss.dropped_tokens,
        lines_with_unknown=loss.lines,
        unknown=sort_by_count(loss.unknown),
        dropped=sort_by_count(loss.dropped),
        other_loss=sort_by_count(loss.other),
        loss_examples=_loss_examples(tokenizer, tally),
        fixes=find_fixes(tokenizer, tally.lossy, tally.clean),
        round_trip={cause: tally.causes[index] for index, cause in enumerate(CAUSES)},
        round_trip_examples={
            CAUSES[cause]: [_difference(tokenizer, line) for line in lines]
            for cause, lines in sorted(tally.examples.items())
            if cause
        },
        rewrites=sorted(rewrites, key=lambda rewrite: (-rewrite.count, rewrite.character)),
        used_tokens=int((tally.used > 0).sum()),
        unused=[token for token, count in usage if not count],
        rare_below=rare_below,
        rare=dict(sorted((pair for pair in usage if 0 < pair[1] < rare_below), key=lambda pair: pair[1])),
        scripts=scripts,
        lengths=_lengths(tally, tokens),
        ctc=Ctc(meter.frame_rate, tally.timed, tally.too_long, tally.too_long_examples) if tally.timed else None,
        samples=[_example(tokenizer, line, 0) for line in tally.first],
        languages={name: _language(own, meter) for name, own in sorted(tally.languages.items())}
        if set(tally.languages) != {NO_LANGUAGE}
        else {},
    )


def _language(tally: Tally, meter: Meter) -> LanguageUse:
    characters = sum(use.characters for use in _scripts(tally).values())
    tokens = sum(length * lines for length, lines in tally.lengths.items())
    ctc = Ctc(meter.frame_rate, tally.timed, tally.too_long, tally.too_long_examples[:EXAMPLES])
    return LanguageUse(
        lines=tally.lengths.total(),
        characters=characters,
        tokens=tokens,
        tokens_per_character=_per(tokens, characters),
        seconds=round(tally.seconds, 3),
        tokens_per_second=_per(tally.timed_tokens, round(tally.seconds, 3)),
        unknown_tokens=tally.loss.unknown_tokens,
        dropped_tokens=tally.loss.dropped_tokens,
        lines_with_unknown=tally.loss.lines,
        ctc=ctc if tally.timed else None,
        samples=[_example(meter.tokenizer, line, 0) for line in tally.first],
        loss_examples=[_difference(meter.tokenizer, line) for line in tally.examples.get(CAUSES.index("lost"), ())],
    )


def _per(amount: int, units: float | None) -> float | None:
    return round(amount / units, 4) if units else None


def _usage(tokenizer: Tokenizer, tally: Tally) -> list[tuple[str, int]]:
    """Return each ordinary token and its count, by id."""
    spec = tokenizer.spec
    special = {*spec.special, spec.unknown.id}
    counts = tally.used.tolist() or [0] * tokenizer.id_limit()
    rows = enumerate(zip(spec.vocabulary.spelled(), spec.vocabulary.kinds, counts, strict=True))
    never = (Kind.GAP, Kind.CONTROL, Kind.UNUSED)
    return [(token, count) for token_id, (token, kind, count) in rows if kind not in never and token_id not in special]


def _scripts(tally: Tally) -> dict[str, ScriptUse]:
    table = script_table()
    characters: Counter[int] = Counter()
    for code, count in tally.characters.items():
        characters[table[code] if code < len(table) else COMMON] += count
    found = {}
    for script in sorted({*characters, *tally.script_tokens, *tally.script_lost} - {SPACE}):
        words = None if script == COMMON or NAMES[script] in UNSPACED else tally.script_words[script]
        count, tokens, lost = characters[script], tally.script_tokens[script], tally.script_lost[script]
        found[NAMES[script]] = ScriptUse(count, words, tokens, lost, _per(tokens, count), _per(tokens, words))
    return dict(sorted(found.items(), key=lambda item: -item[1].characters))


def _lengths(tally: Tally, tokens: int) -> Lengths:
    histogram = dict(sorted(tally.lengths.items()))
    lengths, ranks = list(histogram) or [0], list(accumulate(histogram.values())) or [0]
    median, p90, p99, most = (lengths[bisect_left(ranks, -(-ranks[-1] * part // 100))] for part in (50, 90, 99, 100))
    longest = f"{tally.longest[1].source}:{tally.longest[1].line}" if tally.longest else None
    return Lengths(_per(tokens, ranks[-1]) or 0.0, median, p90, p99, most, tally.lengths[0], longest, histogram)


def _loss_examples(tokenizer: Tokenizer, tally: Tally) -> dict[str, Example]:
    wanted = [*sort_by_count(tally.loss.unknown, _LOSS_EXAMPLES), *sort_by_count(tally.loss.dropped, _LOSS_EXAMPLES)]
    found: dict[str, Example] = {}
    is_over_bytes = tokenizer.spec.vocabulary.on_bytes
    for line in tally.lossy.lines:
        if len(found) == len(wanted):
            break
        for token in tokenizer.explain(line.text):
            lost = line.text[token.start : token.start + 1] if is_over_bytes else shorten_lost_text(token.text)
            if token.loss and lost in wanted and lost not in found:
                found[lost] = _example(tokenizer, line, token.start)
    return {text: found[text] for text in wanted if text in found}


def _difference(tokenizer: Tokenizer, line: Line) -> Example:
    """Return the part of `line` that starts to come back changed: lost, or else by more than spaces and case."""
    if lost := next((token for token in tokenizer.explain(line.text) if token.loss), None):
        return _example(tokenizer, line, lost.start)
    decoded = _round_trip(tokenizer, line.text)
    places = [at for at, character in enumerate(line.text) if not character.isspace()]
    letters = zip(places, "".join(decoded.replace("▁", " ").split()), strict=False)
    serious = (at for at, letter in letters if line.text[at].lower() != letter.lower())
    any_change = (at for at, (one, other) in enumerate(zip(line.text, decoded, strict=False)) if one != other)
    return _example(tokenizer, line, next(chain(serious, any_change), len(line.text)))


def _example(tokenizer: Tokenizer, line: Line, at: int) -> Example:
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
    return Example(line.source, line.line, text, _round_trip(tokenizer, text), view_tokens(tokenizer, text))


def _round_trip(tokenizer: Tokenizer, text: str) -> str:
    """Return `text` encoded and decoded, also where `encode` refuses unknown text."""
    return tokenizer.decode([token.id for token in tokenizer.explain(text) if token.id is not None])
