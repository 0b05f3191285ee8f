"""The reports that `audit` and `compare` return."""

from dataclasses import dataclass

from vocable.display.document import Document
from vocable.display.report import Report
from vocable.reports.findings import Findings
from vocable.reports.views.audit_view import audit_document
from vocable.reports.views.compare_view import comparison_document


@dataclass(frozen=True, repr=False)
class Audit(Findings, Report):
    """What one vocabulary does to one corpus. Counts of text are in order, the most frequent first.

    Attributes:
        model: The report's label.
        family: The kind of tokenizer.
        vocab_size: The size of the vocabulary.
        lines: The number of utterances.
        skipped_records: The number of bad records that were left out.
        characters: The number of characters, without whitespace.
        words: The number of runs between spaces.
        tokens: The number of tokens.
        tokens_per_character: Tokens divided by characters.
        tokens_per_word: Tokens divided by words.
        has_loss: Whether any text is unknown, dropped or in `other_loss`.
        unknown_tokens: The number of unknown tokens.
        dropped_tokens: The number of tokens dropped because there is no unknown token.
        lines_with_unknown: The number of lines with unknown or dropped text.
        unknown: The count of each unknown text.
        dropped: The count of each dropped text.
        other_loss: What is lost without an unknown token, such as Korean word boundaries under icefall's CJK spacing,
            or a lower-case `[noise]` symbol that upper-casing keeps from matching.
        loss_examples: A line for each of the most frequent unknown and dropped texts.
        fixes: Changes to the transcripts, with the share of lost characters that each removes.
        round_trip: Lines by how they decode, each under the last cause that applies. The causes are "exact", "spacing"
            (only whitespace or `▁` differs), "case", "rewritten" (normalization replaced or removed a character),
            "other" (no single character explains it, as when an accent joins its letter) and "lost".
        round_trip_examples: Example lines for each cause.
        rewrites: The characters that normalization changes.
        used_tokens: The number of distinct tokens used.
        unused: The unused tokens, apart from special ones.
        rare_below: The threshold for `rare`.
        rare: The count of each token that is used fewer times than that, the rarest first.
        scripts: The cost of each script. A token counts for the first script that it touches, and a lone space token
            for the token after it. "Common" is digits, punctuation, symbols and a space token before unknown text.
            Scripts written without spaces have no figure for words.
        lengths: Percentiles and a histogram of the tokens in a line.
        ctc: The utterances with too few frames, or None if the corpus has no durations.
        samples: The first lines.
        languages: The figures for each language, if the corpus names any. The chart ranks them by tokens a second if
            all have durations, and otherwise by tokens a character.
    """

    def document(self) -> Document:
        return audit_document(self)


@dataclass(frozen=True, repr=False)
class Comparison(Report):
    """Several vocabularies on one corpus.

    Attributes:
        models: One audit for each vocabulary.
    """

    models: list[Audit]

    def document(self) -> Document:
        return comparison_document(self.models)
