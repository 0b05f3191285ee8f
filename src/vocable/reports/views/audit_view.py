"""What an audit's report says."""

from collections import Counter
from itertools import accumulate, islice

from vocable._util.messages import format_count
from vocable.display.document import Bars, Cell, Document, Heading, Part, Sentence, Table, Tokens
from vocable.display.formatting import format_count_and_share, format_ratio, format_share, quote, quote_with_name
from vocable.reports.findings import Example, Findings, Fix, ScriptUse
from vocable.reports.views.language_view import language_parts

_ROWS = 10
_CAUSES = {
    "exact": "the same",
    "spacing": "only spaces differ",
    "case": "case changed",
    "rewritten": "characters rewritten",
    "other": "changed in context",
    "lost": "text lost",
}


def audit_document(audit: Findings) -> Document:
    """Return the report: the verdict first, then a section for each finding."""
    parts = _judge(audit)
    if audit.lines:
        parts += language_parts(audit) + _describe_lost_text(audit) + _describe_round_trip(audit) + _describe_ctc(audit)
        parts += _describe_scripts(audit) + _describe_lengths(audit) + _describe_vocabulary(audit)
    if audit.samples:
        parts += [Heading("First lines"), *(Tokens(sample.tokens) for sample in audit.samples)]
    return Document(f"Audit of {audit.model}", parts)


def corpus_sentence(audit: Findings) -> Sentence:
    """Return the size of the corpus."""
    skipped = f"; {format_count(audit.skipped_records, 'bad record')} skipped" if audit.skipped_records else ""
    sizes = map(format_count, (audit.lines, audit.words, audit.characters), ("line", "word", "character"))
    return Sentence(f"The corpus has {', '.join(sizes)}{skipped}.")


def fix_sentence(fix: Fix) -> str:
    """Return what a fix achieves."""
    amount = f"about {format_share(fix.removes)}" if fix.is_estimate and fix.removes < 1 else format_share(fix.removes)
    sampled = " in a sample of the lines" if fix.is_estimate and fix.removes == 1 else ""
    return f"{fix.change} removes {amount} of the unknowns{sampled}" + (f" ({fix.option})" if fix.option else "")


def _format_place(example: Example) -> str:
    return f"{example.source.replace(chr(92), '/').rpartition('/')[2]}:{example.line}"


def _judge(audit: Findings) -> list[Part]:
    made = f"The model ({audit.family}, size {audit.vocab_size:,}) makes {format_count(audit.tokens, 'token')} of it."
    parts: list[Part] = [corpus_sentence(audit), Sentence(made)]
    if audit.lines_with_unknown:
        amounts = ((audit.unknown_tokens, "unknown token"), (audit.dropped_tokens, "dropped token"))
        lost = " and ".join(format_count(*amount) for amount in amounts if amount[0])
        lines = format_count(audit.lines_with_unknown, "line")
        share = format_share(audit.lines_with_unknown, audit.lines)
        parts.append(Sentence(f"Text is lost in {lines} ({share}): {lost}.", "bad"))
    for what, count in audit.other_loss.items():
        parts.append(Sentence(f"Loss: {what}: {format_count(count, 'time')}.", "bad"))
    if not audit.has_loss:
        parts.append(Sentence("No text is lost.", "good") if audit.lines else Sentence("The corpus is empty.", "bad"))
    if audit.ctc and audit.ctc.too_long:
        parts.append(Sentence(f"Too many tokens for CTC in {format_count(audit.ctc.too_long, 'utterance')}.", "bad"))
    parts += [Sentence(f"Likely fix: {fix_sentence(fix)}.") for fix in audit.fixes]
    if audit.lines_with_unknown and not (audit.fixes and audit.fixes[-1].removes > 0.5):
        total = audit.unknown_tokens + audit.dropped_tokens
        counts = sorted([*audit.unknown.values(), *audit.dropped.values()], reverse=True)
        covers = enumerate(accumulate(counts), 1)
        if enough := next(((texts, covered) for texts, covered in covers if covered >= 0.9 * total), None):
            tokens, share = format_count(enough[0], "new token"), format_share(enough[1], total)
            parts.append(Sentence(f"{tokens} would cover {share} of the unknowns: see vocable extend."))
    return parts


def _describe_lost_text(audit: Findings) -> list[Part]:
    parts: list[Part] = []
    for title, texts in (("Unknown text", audit.unknown), ("Dropped text", audit.dropped)):
        rows: list[tuple[Cell, ...]] = []
        for text, count in islice(texts.items(), _ROWS):
            example = audit.loss_examples.get(text)
            where = (_format_place(example), Tokens(example.tokens)) if example else ("", "")
            rows.append((quote_with_name(text, 30), f"{count:,}", *where))
        if rows:
            parts += [Heading(title), Table(("text", "count", "line", "example"), "lrll", rows)]
            parts += _mention_more(len(texts))
    return parts


def _mention_more(total: int, listed: int = _ROWS) -> list[Part]:
    return [Sentence(f"And {total - listed:,} more, which the JSON report lists.")] if total > listed else []


def _describe_round_trip(audit: Findings) -> list[Part]:
    causes = {cause: count for cause, count in audit.round_trip.items() if count}
    if set(causes) == {"exact"}:
        return [Heading("Round trip"), Sentence("Every line decodes to exactly its own text.")]
    bars = [
        (_CAUSES[cause], float(count), format_count_and_share(count, audit.lines)) for cause, count in causes.items()
    ]
    examples: list[tuple[Cell, ...]] = [
        (_CAUSES[cause], _format_place(first), quote(first.text), quote(first.decoded))
        for cause, (first, *_) in audit.round_trip_examples.items()
    ]
    parts: list[Part] = [
        Heading("Round trip"),
        Bars("Lines, by how they come back from encoding and decoding", bars),
        Table(("why", "line", "text", "decoded"), "llll", examples),
    ]
    if case := sum(rewrite.count for rewrite in audit.rewrites if rewrite.cause == "case"):
        parts.append(Sentence(f"Normalizing changes the case of {format_count(case, 'letter')}."))
    rows: list[tuple[Cell, ...]] = [
        (quote_with_name(it.character), quote(it.to) if it.to else "nothing", f"{it.count:,}")
        for it in audit.rewrites
        if it.cause != "case"
    ]
    if rows:
        parts += [Table(("normalizing rewrites", "as", "count"), "llr", rows[:_ROWS]), *_mention_more(len(rows))]
    return parts


def _describe_ctc(audit: Findings) -> list[Part]:
    if not (ctc := audit.ctc):
        return []
    unchecked = f" No duration is given for {audit.lines - ctc.checked:,} more." if ctc.checked < audit.lines else ""
    finding = (
        f"At {ctc.frame_rate:g} frames a second, the tokens do not fit in {ctc.too_long:,} of "
        f"{format_count(ctc.checked, 'utterance')}.{unchecked}"
    )
    rows: list[tuple[Cell, ...]] = [
        (quote(it.key) if it.key else "", f"{it.source}:{it.line}", f"{it.duration:g}", str(it.frames), str(it.needed))
        for it in ctc.examples[:_ROWS]
    ]
    table = [Table(("key", "line", "seconds", "frames", "needed"), "llrrr", rows)] if rows else []
    return [Heading("CTC"), Sentence(finding), *table]


def _describe_scripts(audit: Findings) -> list[Part]:
    def make_row(name: str, use: ScriptUse | Findings, lost: int) -> tuple[Cell, ...]:
        ratios = format_ratio(use.tokens_per_character), format_ratio(use.tokens_per_word)
        return name, f"{use.characters:,}", f"{use.tokens:,}", *ratios, f"{lost:,}"

    rows = [make_row(name, use, use.lost) for name, use in audit.scripts.items()]
    rows.append(make_row("all", audit, audit.unknown_tokens + audit.dropped_tokens))
    header = ("script", "characters", "tokens", "per character", "per word", "lost")
    return [Heading("Tokens by script"), Table(header, "lrrrrr", rows)]


def _describe_lengths(audit: Findings) -> list[Part]:
    lengths = audit.lengths
    step = lengths.p99 // _ROWS + 1
    last = lengths.p99 // step + 1  # the bin for the long tail
    bins: Counter[int] = Counter()
    for length, lines in lengths.histogram.items():
        bins[min(length // step, last)] += lines
    bars = []
    for at in range(min(bins), max(bins) + 1):
        low, high = at * step, lengths.max if at == last else at * step + step - 1
        bars.append((f"{low}-{high}" if high > low else str(low), float(bins[at]), f"{bins[at]:,}"))
    summary = (
        f"Mean {lengths.mean:.1f}, median {lengths.median:,}, 90th percentile {lengths.p90:,}, 99th {lengths.p99:,}, "
        f"longest {lengths.max:,} ({lengths.longest}). Lines with no token: {lengths.empty:,}."
    )
    return [Heading("Length"), Sentence(summary), Bars("Lines, by their number of tokens", bars)]


def _describe_vocabulary(audit: Findings) -> list[Part]:
    most = 3 * _ROWS
    unused = [quote(token, 30) for token in audit.unused[:most]]
    rare = [f"{quote(token, 30)} ({count})" for token, count in islice(audit.rare.items(), most)]
    rows: list[tuple[Cell, ...]] = [("used", format_count_and_share(audit.used_tokens, audit.vocab_size), "")]
    rarely = f"used under {format_count(audit.rare_below, 'time')}"
    for label, count, listed in ((rarely, len(audit.rare), rare), ("unused, not special", len(audit.unused), unused)):
        rows.append((label, format_count_and_share(count, audit.vocab_size), " ".join(listed) + " …" * (count > most)))
    return [Heading("Vocabulary"), Table(("tokens", "count", "such as"), "lrl", rows)]
