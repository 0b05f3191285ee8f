"""What a comparison's report says."""

from collections.abc import Callable, Sequence

from vocable.display.document import Bars, Cell, Document, Heading, Part, Sentence, Table, Tokens
from vocable.display.formatting import format_count_and_share, format_ratio, format_share, quote
from vocable.reports.findings import Findings
from vocable.reports.views.audit_view import corpus_sentence, fix_sentence
from vocable.reports.views.language_view import compared_language_parts

_MEASURES: dict[str, Callable[[Findings], str]] = {
    "kind": lambda it: it.family,
    "vocabulary size": lambda it: f"{it.vocab_size:,}",
    "of it used": lambda it: format_count_and_share(it.used_tokens, it.vocab_size),
    "of it rare": lambda it: format_count_and_share(len(it.rare), it.vocab_size),
    "tokens": lambda it: f"{it.tokens:,}",
    "per character": lambda it: format_ratio(it.tokens_per_character),
    "per word": lambda it: format_ratio(it.tokens_per_word),
    "median line": lambda it: f"{it.lengths.median:,}",
    "99th percentile": lambda it: f"{it.lengths.p99:,}",
    "longest line": lambda it: f"{it.lengths.max:,}",
    "unknown tokens": lambda it: format_count_and_share(it.unknown_tokens, it.tokens),
    "dropped tokens": lambda it: f"{it.dropped_tokens:,}",
    "lines with either": lambda it: format_count_and_share(it.lines_with_unknown, it.lines),
    "exact round trip": lambda it: format_share(it.round_trip["exact"], it.lines),
    "but for case, spaces": lambda it: format_share(
        sum(it.round_trip[why] for why in ("exact", "spacing", "case")), it.lines
    ),
}


def comparison_document(audits: Sequence[Findings]) -> Document:
    """Return the report, with a column for each model."""
    names, align = tuple(audit.model for audit in audits), "l" + "r" * len(audits)
    rows: list[tuple[Cell, ...]] = [(name, *map(measure, audits)) for name, measure in _MEASURES.items()]
    if ctc := audits[0].ctc:
        too_long = (format_count_and_share(audit.ctc.too_long, ctc.checked) for audit in audits if audit.ctc)
        rows.append((f"too long for CTC at {ctc.frame_rate:g}/s", *too_long))
    tokens = [(audit.model, float(audit.tokens), f"{audit.tokens:,}") for audit in audits]
    lossy = [(it.model, float(it.lines_with_unknown), _MEASURES["lines with either"](it)) for it in audits]
    parts: list[Part] = [corpus_sentence(audits[0]), Table(("", *names), align, rows), Bars("Tokens in all", tokens)]
    parts += compared_language_parts(audits)
    if any(audit.has_loss for audit in audits):
        parts += [Heading("Loss"), Sentence("A model that loses text can seem to need fewer tokens than it would.")]
        parts.append(Bars("Lines with unknown or dropped text", lossy))
        for audit in audits:
            parts += [Sentence(f"{audit.model}: {fix_sentence(fix)}.") for fix in audit.fixes[-1:]]
            parts += [Sentence(f"{audit.model}: {what} ({count:,}).") for what, count in audit.other_loss.items()]
    if audits[0].characters:
        by_script = Table(("", *names), align, _make_script_rows(audits))
        parts += [Heading("Tokens by script"), by_script, Heading("First lines")]
    for samples in zip(*(audit.samples for audit in audits), strict=True):
        cuts: list[tuple[Cell, ...]] = [(name, Tokens(it.tokens)) for name, it in zip(names, samples, strict=True)]
        parts += [Sentence(quote(samples[0].text)), Table(("", ""), "ll", cuts)]
    return Document("Comparison of vocabularies", parts)


def _make_script_rows(audits: Sequence[Findings]) -> list[tuple[Cell, ...]]:
    rows: list[tuple[Cell, ...]] = []
    for script, first in audits[0].scripts.items():
        if first.characters:  # and so every model has it
            uses = [audit.scripts[script] for audit in audits]
            rows.append((f"{script}, per character", *(format_ratio(use.tokens_per_character) for use in uses)))
            if first.words:
                rows.append((f"{script}, per word", *(format_ratio(use.tokens_per_word) for use in uses)))
    return rows
