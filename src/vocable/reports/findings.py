"""What an audit finds, as plain data. `to_json` writes these fields under these names."""

from dataclasses import dataclass, field

from vocable.display.document import TokenView

# How a line comes back from encoding and decoding. The first five are in the order of the core's Difference.
CAUSES = ("exact", "spacing", "case", "rewritten", "other", "lost")


@dataclass(frozen=True)
class Example:
    """A line of the corpus, or the part of a long one that matters."""

    source: str
    line: int
    text: str
    decoded: str
    tokens: list[TokenView]


@dataclass(frozen=True)
class Fix:
    """A change to the transcripts, and the share of unknown and dropped characters that it removes."""

    change: str
    removes: float
    is_estimate: bool  # measured on a sample of the lines, not on all
    option: str | None  # a command-line option that has the same effect, without changing the transcripts


@dataclass(frozen=True)
class Rewrite:
    """A character that normalizing changes."""

    character: str
    to: str
    cause: str  # "spacing", "case" or "rewritten"
    count: int


@dataclass(frozen=True)
class ScriptUse:
    """What one script costs. `words` is None where spaces do not mark them."""

    characters: int
    words: int | None
    tokens: int
    lost: int  # unknown and dropped tokens
    tokens_per_character: float | None
    tokens_per_word: float | None


@dataclass(frozen=True)
class Lengths:
    """Tokens in a line."""

    mean: float
    median: int
    p90: int
    p99: int
    max: int
    empty: int  # lines with no token
    longest: str | None  # its file and line
    histogram: dict[int, int]  # lines, by their number of tokens


@dataclass(frozen=True)
class CtcExample:
    """An utterance with fewer frames than CTC needs for its tokens."""

    source: str
    line: int
    key: str | None
    duration: float
    frames: int
    needed: int


@dataclass(frozen=True)
class Ctc:
    """Whether labels fit their audio."""

    frame_rate: float  # encoder frames a second
    checked: int  # utterances with a duration
    too_long: int
    examples: list[CtcExample]  # the first of them


@dataclass(frozen=True)
class LanguageUse:
    """What one language costs and loses. The fields mean what they do in Findings."""

    lines: int
    characters: int
    tokens: int
    tokens_per_character: float | None
    seconds: float  # of the utterances that have a duration
    tokens_per_second: float | None
    unknown_tokens: int
    dropped_tokens: int
    lines_with_unknown: int
    ctc: Ctc | None
    samples: list[Example]
    loss_examples: list[Example]  # the first lines with loss


@dataclass(frozen=True, repr=False)
class Findings:
    """What one vocabulary does to one corpus. Counts of text are in order, the most frequent first."""

    model: str
    family: str
    vocab_size: int
    lines: int
    skipped_records: int
    characters: int  # not counting spaces
    words: int  # runs between spaces
    tokens: int
    tokens_per_character: float | None
    tokens_per_word: float | None
    has_loss: bool
    unknown_tokens: int
    dropped_tokens: int
    lines_with_unknown: int  # lines with unknown or dropped text
    unknown: dict[str, int]
    dropped: dict[str, int]
    other_loss: dict[str, int]  # descriptions of text that is lost without leaving an unknown token
    loss_examples: dict[str, Example]  # for the most frequent unknown and dropped texts
    fixes: list[Fix]
    round_trip: dict[str, int]  # lines, for each of CAUSES
    round_trip_examples: dict[str, list[Example]]
    rewrites: list[Rewrite]
    used_tokens: int
    unused: list[str]  # special tokens aside
    rare_below: int
    rare: dict[str, int]  # used, but fewer than `rare_below` times; the rarest first
    scripts: dict[str, ScriptUse]
    lengths: Lengths
    ctc: Ctc | None  # None if the corpus has no durations
    samples: list[Example]  # the first lines
    languages: dict[str, LanguageUse] = field(default_factory=dict)  # empty if the corpus names none

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update({"languages": {}} | state)  # the first release's pickles lack it
