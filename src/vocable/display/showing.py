"""What a tokenizer is, and how it cuts one text."""

from dataclasses import dataclass
from itertools import islice

from vocable import patterns, spec
from vocable._util.messages import format_count
from vocable.display.document import Cell, Document, Part, Sentence, Table, Tokens, TokenView
from vocable.display.formatting import quote, quote_with_name
from vocable.display.report import Report
from vocable.display.token_views import view_tokens
from vocable.engine.base import AllowSpecial, BaseTokenizer


@dataclass(frozen=True, repr=False)
class Shown(Report):
    """A text cut into tokens. It displays in colour in a notebook and with rich, and prints as plain text.

    A token of a vocabulary over bytes shows the characters that begin in it, or `·` if it only continues one.

    Attributes:
        text: The text.
        tokens: Its tokens, and any dropped text.
        ids: Its ids.
        decoded: What the ids decode to.
    """

    text: str
    tokens: list[TokenView]  # dropped text too
    ids: list[int]
    decoded: str

    def document(self) -> Document:
        rows: list[tuple[Cell, ...]] = [
            (format_count(len(self.ids), "token"), Tokens(self.tokens)),
            ("ids", " ".join(map(str, self.ids))),
            ("decoded", quote(self.decoded, len(self.decoded))),
        ]
        if any(token.spelled != token.text for token in self.tokens):
            rows.insert(1, ("spelled", " ".join(token.spelled for token in self.tokens)))
        for loss in ("unknown", "dropped"):
            if texts := dict.fromkeys(token.text for token in self.tokens if token.loss == loss):
                rows.append((loss, ", ".join(map(quote_with_name, texts))))
        return Document("", [Table(("", ""), "ll", rows)])


def show(
    tokenizer: BaseTokenizer, text: str, *, allow_special: AllowSpecial = False, add_special: bool = False
) -> Shown:
    """Return `text` as `tokenizer` cuts it, with `encode`'s options."""
    tokens = view_tokens(tokenizer, text, allow_special=allow_special, add_special=add_special)
    ids = [token.id for token in tokens if token.id is not None]
    return Shown(text, tokens, ids, tokenizer.decode(ids))


def describe(tokenizer: BaseTokenizer, name: str) -> Document:
    """Return what `tokenizer` is: its kind, size, steps and special tokens."""
    model, special = tokenizer.spec, tokenizer.special_ids
    size, limit = tokenizer.vocab_size(), tokenizer.id_limit()
    listed = [f"{token} {token_id}" for token, token_id in islice(special.items(), 8)]
    rows: list[tuple[Cell, ...]] = [
        ("kind", model.family),
        ("size", format_count(size, "token") + (f", with ids up to {limit - 1:,}" if limit != size else "")),
        ("steps", "; ".join(map(_describe_step, model.steps)) or "none"),
        ("segmenter", _describe_model(model)),
        ("unknown text", _describe_unknown(model)),
        ("special", ", ".join(listed + [f"and {len(special) - 8:,} more"] * (len(special) > 8)) or "none"),
    ]
    parts: list[Part] = [Table(("", ""), "ll", rows)]
    if isinstance(model.segmenter, spec.DecodeOnly):
        parts.append(Sentence(model.segmenter.reason))
    return Document(name, parts)


def _describe_step(step: spec.Step) -> str:
    match step:
        case spec.Protect():
            return f"protect {format_count(len(step.tokens), 'token')}"
        case spec.Case():
            return "upper-case" if step.to == "upper" else "lower-case"
        case spec.UnicodeForm():
            return step.form
        case spec.Clean():
            return f"clean ({step.rule})"
        case spec.Prepend():
            return f"prepend {quote(step.text)}"
        case spec.Replace():
            return f"replace {quote(step.pattern, 30)} with {quote(step.text, 30)}"
        case spec.MarkSpaces():
            return f"mark spaces with {quote(step.marker)}"
        case spec.PieceNormalize():
            return f"SentencePiece's normalizer ({step.name})"
        case spec.Split():
            known = {patterns.GPT2: "GPT-2", patterns.CL100K: "cl100k", patterns.O200K: "o200k"}.get(step.pattern)
            return f"split as {known} does" if known else f"split at {quote(step.pattern, 40)}"
    return _PLAIN_STEPS.get(type(step), type(step).__name__)


_PLAIN_STEPS: dict[type, str] = {
    spec.ProtectCharacters: "one token for each CJK character",
    spec.SpaceAround: "space out CJK characters",
    spec.Squeeze: "squeeze spaces",
    spec.Strip: "strip",
    spec.DropBlank: "drop blank spans",
    spec.GraphemeMap: "character map",
}


def _describe_model(model: spec.Spec) -> str:
    names = {spec.Bpe: "BPE", spec.WordPiece: "WordPiece", spec.DecodeOnly: "none: it only decodes"}
    name = names.get(type(model.segmenter), type(model.segmenter).__name__.lower())
    over = ", over bytes" if model.vocabulary.on_bytes and not isinstance(model.segmenter, spec.DecodeOnly) else ""
    return name + over + (", with ids from a symbol table" if model.pieces else "")


def _describe_unknown(model: spec.Spec) -> str:
    if model.unknown.byte_fallback:
        return "falls back to byte tokens"
    if model.unknown.id != spec.NO_ID:
        return f"becomes {model.vocabulary.token(model.unknown.id)} {model.unknown.id}"
    single_bytes = {token for token in model.vocabulary.tokens if len(token) == 1}
    return "cannot occur" if model.vocabulary.on_bytes and len(single_bytes) == 256 else "is dropped"
