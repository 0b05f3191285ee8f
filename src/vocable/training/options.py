"""The options of `train`: which kinds have them, and which values can work."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from vocable import limits, patterns
from vocable._util.arguments import check_coverage, check_integer, check_text, check_tokens
from vocable._util.options import option
from vocable.editing.superwords import MOST_WORDS, check_share
from vocable.errors import UsageError, shown

KINDS = ("char", "unigram", "bpe", "bbpe", "bytelevel", "dlib", "sp-char", "sp-word")
PRESETS = ("icefall", "wenet")
_LONGEST_PIECE = 512  # SentencePiece's own limit

_SUBWORDS = ("unigram", "bpe", "bbpe")
_TEXT_MODELS = ("unigram", "bpe", "sp-char", "sp-word")
_MODELS = (*_TEXT_MODELS, "bbpe")
# The options that each group of kinds has. Any other option is for every kind but dlib, which takes only a size.
_OWNERS = {
    ("char", *_SUBWORDS): ("preset",),
    ("char", *_MODELS): ("unk_token",),
    ("char", *_TEXT_MODELS): ("character_coverage", "min_count", "required_characters", "byte_fallback"),
    (*_MODELS, "bytelevel"): ("roles",),
    _MODELS: ("add_dummy_prefix", "remove_extra_whitespaces"),
    (*_SUBWORDS, "bytelevel"): ("max_piece_length", "split_digits"),
    _SUBWORDS: (
        "whitespace_as_suffix",
        "split_by_script",
        "split_by_number",
        "split_by_whitespace",
        "whitespace_pieces",
    ),
    ("bbpe",): ("keep_korean_spaces",),
    ("bytelevel",): ("pattern", "superwords", "max_token_words"),
    ("bpe", "bytelevel"): ("parity",),
    KINDS: ("kind", "vocab_size", "exact_size"),
}


class Options(NamedTuple):
    """What decides the vocabulary, beside the corpus and the memory cap. The fields are `train`'s arguments."""

    kind: str
    vocab_size: int | None = None
    exact_size: bool = True
    preset: str | None = None
    special_tokens: Mapping[str, int | None] | None = None
    user_defined_symbols: tuple[str, ...] = ()
    unk_token: str | None = "<unk>"
    roles: Mapping[str, str] | None = None
    character_coverage: float = 1.0
    min_count: int = 1
    required_characters: str = ""
    byte_fallback: bool = False
    normalization: str | Mapping[str, str] | None = None
    case: Literal["upper", "lower", "keep"] | None = None
    add_dummy_prefix: bool = True
    remove_extra_whitespaces: bool = True
    whitespace_as_suffix: bool = False
    max_piece_length: int | None = None
    split_digits: bool = False
    split_by_script: bool = True
    split_by_number: bool = True
    split_by_whitespace: bool = True
    whitespace_pieces: bool = False
    keep_korean_spaces: bool | None = None
    pattern: str | None = None
    superwords: float = 0.0
    max_token_words: int = MOST_WORDS
    parity: bool = False  # the job has the parallel text
    language_tags: tuple[str, ...] = ()  # spelled out, like <|en|>

    @classmethod
    def parse(cls, values: dict[str, Any]) -> "Options":
        """Return the options with these values. Raises UsageError or WrongTypeError for one that cannot work."""
        kind = values["kind"]
        _check_choice("kind", kind, KINDS)
        _check_choice("preset", values["preset"], (None, *PRESETS))
        _check_choice("case", values["case"], (None, "upper", "lower", "keep"))
        for name, most in (("vocab_size", limits.ID_LIMIT), ("max_piece_length", _LONGEST_PIECE)):
            values[name] = None if values[name] is None else check_integer(name, values[name], 1, most)
        values["min_count"] = check_integer("min_count", values["min_count"], 1, limits.COUNTED_CHARACTERS)
        values["special_tokens"] = _check_special_tokens(values["special_tokens"])
        values["user_defined_symbols"] = check_tokens("user_defined_symbols", values["user_defined_symbols"] or ())
        for name in ("unk_token", "pattern", "required_characters"):
            if values[name] not in (None, cls._field_defaults[name]):
                check_text(name, values[name])
        check_coverage(values["character_coverage"])
        values["superwords"] = check_share(values["superwords"])
        values["max_token_words"] = check_integer("max_token_words", values["max_token_words"], 1, limits.TOKEN_BYTES)
        values["parity"] = values["parity"] is not None and values["parity"] is not False
        if values["parity"] and values["superwords"]:
            raise UsageError(f"{option('parity')} and {option('superwords')} cannot be used together")
        roles = values["roles"]
        if roles is not None and not (isinstance(roles, Mapping) and set(roles) <= {"bos", "eos", "pad"}):
            raise UsageError(f"roles must give the tokens for 'bos', 'eos' and 'pad', not {shown(roles)}")
        if values["pattern"] is not None:
            values["pattern"] = patterns.resolve_pattern(values["pattern"])
        if values["vocab_size"] is None and kind not in ("char", "sp-char", "sp-word"):
            raise UsageError(f"a {kind} vocabulary needs a size: pass {option('vocab_size')}")
        for name, default in cls._field_defaults.items():
            owners = next((kinds for kinds, names in _OWNERS.items() if name in names), set(KINDS) - {"dlib"})
            changes_nothing = name in ("normalization", "case") and values[name] in ("identity", "keep")
            if kind not in owners and values[name] != default and not changes_nothing:
                listed = ", ".join(other for other in KINDS if other in owners)
                raise UsageError(f"{kind} has no option {name}. It is for {listed}.")
            if isinstance(default, bool):
                values[name] = bool(values[name])
        return cls(**values)


def _check_choice(name: str, value: object, choices: tuple[str | None, ...]) -> None:
    if value not in choices:
        raise UsageError(f"{name} must be one of {', '.join(filter(None, choices))}, not {shown(value)}")


def _check_special_tokens(tokens: object) -> dict[str, int | None] | None:
    if tokens is None:
        return None
    ids: dict[str, int | None] = dict.fromkeys(check_tokens("special_tokens", tokens))
    for token, token_id in tokens.items() if isinstance(tokens, Mapping) else ():
        if token_id is not None:
            ids[token] = check_integer(f"the id of {shown(token)}", token_id, -limits.ID_LIMIT, limits.ID_LIMIT - 1)
    return ids
