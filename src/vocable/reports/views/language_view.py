"""What reports say about languages."""

from collections.abc import Mapping, Sequence

from vocable.display.document import Bars, Cell, Heading, Part, Sentence, Table, Tokens
from vocable.display.formatting import format_count_and_share, format_ratio, quote
from vocable.reports.findings import Findings, LanguageUse


def language_parts(audit: Findings) -> list[Part]:
    """Return an audit's section: a chart, a table, and examples from each language."""
    if not (languages := audit.languages):
        return []
    unit, costs = _rank_costs(languages)
    is_timed = audit.ctc is not None
    header: tuple[str, ...] = ("language", "lines", "tokens", "per character", "lines with loss")
    header += ("per second", "too long for CTC") if is_timed else ()
    rows: list[tuple[Cell, ...]] = []
    examples: list[tuple[Cell, ...]] = []
    for name in costs:
        use, label = languages[name], _format_label(name)
        cells = [label, f"{use.lines:,}", f"{use.tokens:,}", format_ratio(use.tokens_per_character), _format_lossy(use)]
        rows.append((*cells, format_ratio(use.tokens_per_second), _format_too_long(use))[: len(header)])
        examples += [(label, "first line", Tokens(it.tokens)) for it in use.samples[:1]]
        examples += [(label, f"loss in line {it.line}", Tokens(it.tokens)) for it in use.loss_examples[:1]]
        for it in use.ctc.examples[:1] if use.ctc else ():
            examples.append((label, "too long", f"{it.source}:{it.line} needs {it.needed} frames, and has {it.frames}"))
    return [
        Heading("Tokens by language"),
        Bars(f"Tokens a {unit}", [(_format_label(name), cost, format_ratio(cost)) for name, cost in costs.items()]),
        Table(header, "l" + "r" * (len(header) - 1), rows),
        *_describe_parity([audit]),
        Table(("language", "example", ""), "lll", examples),
    ]


def compared_language_parts(audits: Sequence[Findings]) -> list[Part]:
    """Return a comparison's section, with a column and a bar for each model."""
    if not audits[0].languages:
        return []
    unit, order = _rank_costs(audits[0].languages)
    costs = [_rank_costs(audit.languages)[1] for audit in audits]
    bars, rows, examples = [], list[tuple[Cell, ...]](), list[tuple[Cell, ...]]()
    for name in order:
        uses, label = [audit.languages[name] for audit in audits], _format_label(name)
        rows.append((f"{label}, tokens", *(f"{use.tokens:,}" for use in uses)))
        rows.append((f"{label}, per character", *(format_ratio(use.tokens_per_character) for use in uses)))
        if any(use.lines_with_unknown for use in uses):
            rows.append((f"{label}, lines with loss", *map(_format_lossy, uses)))
        if uses[0].ctc:
            rows.append((f"{label}, per second", *(format_ratio(use.tokens_per_second) for use in uses)))
            rows.append((f"{label}, too long for CTC", *map(_format_too_long, uses)))
        for audit, use, cost in zip(audits, uses, costs, strict=True):
            bars.append((f"{label}, {audit.model}", cost[name], format_ratio(cost[name])))
            examples += [(label, audit.model, Tokens(it.tokens)) for it in use.samples[:1]]
    return [
        Heading("Tokens by language"),
        Bars(f"Tokens a {unit}", bars),
        Table(("", *(audit.model for audit in audits)), "l" + "r" * len(audits), rows),
        *_describe_parity(audits),
        Table(("language", "model", "first line"), "lll", examples),
    ]


def _describe_parity(audits: Sequence[Findings]) -> list[Part]:
    """Return what each language costs beside the cheapest, if the corpus may be parallel text."""
    languages = audits[0].languages
    costs = [{name: use.tokens for name, use in audit.languages.items()} for audit in audits]
    if (
        len(languages) < 2
        or len({use.lines for use in languages.values()}) > 1
        or any(0 in it.values() for it in costs)
    ):
        return []
    rows: list[tuple[Cell, ...]] = [
        (_format_label(name), *(format_ratio(own[name] / min(own.values())) for own in costs))
        for name in sorted(languages, key=lambda name: -costs[0][name])
    ]
    return [
        Sentence("Each language has as many lines. If they say the same things, this is its cost beside the cheapest:"),
        Table(("language", *(audit.model for audit in audits)), "l" + "r" * len(audits), rows),
    ]


def _rank_costs(languages: Mapping[str, LanguageUse]) -> tuple[str, dict[str, float]]:
    """Return a unit, and each language's tokens per unit, the most first. Seconds compare best across scripts."""
    is_timed = all(use.ctc for use in languages.values())
    costs = {name: (use.tokens_per_second if is_timed else use.tokens_per_character) for name, use in languages.items()}
    ranked = sorted(((name, cost or 0.0) for name, cost in costs.items()), key=lambda pair: -pair[1])
    return "second" if is_timed else "character", dict(ranked)


def _format_label(name: str) -> str:
    return name if name[0].isalnum() and len(name) <= 30 else quote(name, 30)


def _format_lossy(use: LanguageUse) -> str:
    return format_count_and_share(use.lines_with_unknown, use.lines)


def _format_too_long(use: LanguageUse) -> str:
    return format_count_and_share(use.ctc.too_long, use.ctc.checked) if use.ctc else "-"
