"""Normalizers and pre-tokenizers as steps."""

import base64
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, get_args, get_type_hints

from vocable import limits, patterns
from vocable.errors import FormatError, UnsupportedError, shown
from vocable.formats.json_yaml import Fields
from vocable.formats.regexes import translate
from vocable.spec import (
    Case,
    Clean,
    GraphemeMap,
    MarkSpaces,
    Prepend,
    Replace,
    SpaceAround,
    Split,
    Step,
    Strip,
    UnicodeForm,
)

BEHAVIORS = {
    name.title().replace("_", ""): name for name in get_args(get_type_hints(Split)["behavior"]) if name != "fields"
}
PLAIN_NORMALIZERS: dict[str, Step] = {
    "NFC": UnicodeForm("NFC"),
    "NFD": UnicodeForm("NFD"),
    "NFKC": UnicodeForm("NFKC"),
    "NFKD": UnicodeForm("NFKD"),
    "Lowercase": Case("lower_each"),
    "StripAccents": Clean("marks"),
    "Nmt": Clean("nmt"),
}
BERT_OPTIONS: dict[str, tuple[Step, ...]] = {  # in the order that they run
    "clean_text": (Clean("bert"),),
    "handle_chinese_chars": (SpaceAround(patterns.BERT_CJK),),
    "strip_accents": (UnicodeForm("NFD"), Clean("nonspacing_marks")),
    "lowercase": (Case("lower_each"),),
}
PLAIN_PRE_TOKENIZERS = {
    "BertPreTokenizer": Split(patterns.BERT, "removed", invert=True),
    "Whitespace": Split(patterns.WORDS, "removed", invert=True),
    "WhitespaceSplit": Split(patterns.WHITESPACE, "removed"),
}
_NUMERIC_LETTERS = frozenset("²³¹¼½¾")  # the byte letters that are numbers to Unicode


def make_unsupported_error(component: Fields, detail: str = "") -> UnsupportedError:
    """Return the error that names a component which vocable cannot reproduce."""
    name = shown(component.values.get("type"))
    return UnsupportedError(f"{component.where}: vocable cannot reproduce {name}{detail and ' '}{detail}")


def list_members(parent: Fields, key: str, sequence_key: str) -> list[Fields]:
    """Return the component in a field as a list, with each Sequence replaced by its members."""

    def flat(component: Fields) -> Iterator[Fields]:
        if component.need("type", str) != "Sequence":
            yield component
            return
        for member in component.children(sequence_key):
            yield from flat(member)

    found = list(flat(parent.child(key))) if parent.has(key) else []
    limits.check(len(found), limits.STEPS, what="the number of components", where=f"{parent.where}: {key}")
    return found


def read_choice(component: Fields, key: str, default: str, allowed: Any) -> Any:
    """Return a field that must be one of `allowed`."""
    if (value := component.get(key, default)) not in allowed:
        raise FormatError(f"{component.where}: {key}: expected one of {', '.join(allowed)}, but found {shown(value)}")
    return value


def read_character(component: Fields, key: str) -> str:
    """Return a field that must be one character."""
    if len(value := component.need(key, str)) != 1:
        raise FormatError(f"{component.where}: {key}: expected one character, but found {shown(value)}")
    return value


def prepend_scheme(component: Fields) -> Any:
    """Return "always", "first" or "never" for a Metaspace, however its version of tokenizers spelled that."""
    key = "prepend" if component.has("prepend") else "prepend_scheme"
    default = "always" if component.get("add_prefix_space", True) else "never"
    return read_choice(component, key, default, ("always", "first", "never"))


def read_pattern(component: Fields) -> tuple[str, bool]:
    """Return the pattern of a Split or a Replace, and whether it is a regex."""
    field = component.child("pattern")
    if field.has("String"):
        if not (text := field.need("String", str)):
            raise make_unsupported_error(component, "with an empty pattern")
        return text, False
    if not isinstance(field.values.get("Regex"), dict):
        return translate(field.need("Regex", str), "oniguruma", where=component.where), True
    regex = field.child("Regex")
    syntax = read_choice(regex, "syntax", "", ("oniguruma", "fancy_regex"))
    return translate(regex.need("pattern", str), syntax, where=component.where), True


def normalizer_steps(top: Fields) -> list[Step]:
    """Return the steps of a file's normalizer. Raises FormatError or UnsupportedError."""
    return [
        step for component in list_members(top, "normalizer", "normalizers") for step in _read_normalizer(component)
    ]


def _read_normalizer(component: Fields) -> Iterator[Step]:
    kind = component.need("type", str)
    if kind in PLAIN_NORMALIZERS:
        yield PLAIN_NORMALIZERS[kind]
    elif kind == "BertNormalizer":
        for option, steps in BERT_OPTIONS.items():
            if component.get(option, component.get("lowercase", True) if option == "strip_accents" else True):
                yield from steps
    elif kind == "Strip":
        yield Strip(component.need("strip_left", bool), component.need("strip_right", bool), "unicode")
    elif kind == "Prepend":
        yield Prepend(component.need("prepend", str))
    elif kind == "Replace":
        text, is_regex = read_pattern(component)
        yield Replace(text, component.need("content", str), is_regex)
    elif kind == "Precompiled":
        encoded = component.get("precompiled_charsmap", "")
        try:
            charsmap = base64.b64decode(encoded, validate=True)
        except ValueError:
            raise FormatError(f"{component.where}: precompiled_charsmap is not base64") from None
        if charsmap:
            yield GraphemeMap(charsmap)
    else:
        raise make_unsupported_error(component)


def pre_tokenizer_steps(top: Fields) -> tuple[list[Step], bool]:
    """Return the steps of a file's pre-tokenizer, and whether the model then works on bytes."""
    steps: list[Step] = []
    on_bytes = False
    for component in list_members(top, "pre_tokenizer", "pretokenizers"):
        if on_bytes:
            steps.append(_read_after_byte_level(component, top.child("model")))
        else:
            steps += _read_pre_tokenizer(component)
            on_bytes = component.need("type", str) == "ByteLevel"
    if top.has("piece_normalizer"):  # where files of version 2.0 keep Metaspace and ByteLevel's space
        steps[:0] = _read_piece_normalizer(top.child("piece_normalizer"), steps)
    return steps, on_bytes or top.child("model").get("byte_level", False)


def _read_pre_tokenizer(component: Fields) -> Iterator[Step]:
    kind = component.need("type", str)
    if kind in PLAIN_PRE_TOKENIZERS:
        yield PLAIN_PRE_TOKENIZERS[kind]
    elif kind == "ByteLevel":
        if component.get("add_prefix_space", False):
            yield MarkSpaces(" ")
        if component.get("use_regex", True):
            yield Split(patterns.GPT2)
    elif kind == "Metaspace":
        marker = read_character(component, "replacement")
        yield MarkSpaces(marker, prepend_scheme(component))
        if component.get("split", True):
            yield Split(marker, "merged_with_next", is_regex=False)
    elif kind == "Split":
        text, is_regex = read_pattern(component)
        yield Split(text, _read_behavior(component), component.get("invert", False), is_regex)
    elif kind == "Punctuation":
        yield Split(patterns.PUNCTUATION, _read_behavior(component))
    elif kind == "Digits":
        yield Split(patterns.DIGIT, "isolated" if component.get("individual_digits", False) else "contiguous")
    elif kind == "CharDelimiterSplit":
        yield Split(read_character(component, "delimiter"), "removed", is_regex=False)
    elif kind == "FixedLength" and component.need("length", int) > 0:
        yield Split(rf"[\s\S]{{1,{component.need('length', int)}}}")
    else:
        raise make_unsupported_error(component)


def _read_behavior(component: Fields) -> Any:
    return BEHAVIORS[read_choice(component, "behavior", "Isolated", BEHAVIORS)]


def _read_after_byte_level(component: Fields, model: Fields) -> Step:
    """Return a step that cuts the text where `component` would cut its byte letters, as in Falcon's file."""
    if component.need("type", str) in ("Split", "Digits"):
        step = next(_read_pre_tokenizer(component))
        assert isinstance(step, Split)
        if step.is_regex and re.fullmatch(r"(\[0-9\])+", step.pattern):
            return step
        # Digits also cuts at six letters that are parts of characters, which is moot if no token crosses there.
        pairs = ({*pair} for token in model.need("vocab", dict) for pair in pairwise(token))
        alone = step.behavior == "isolated"
        crosses = any(pair & _NUMERIC_LETTERS and (alone or pair - _NUMERIC_LETTERS) for pair in pairs)
        has_affix = model.get("continuing_subword_prefix", "") or model.get("end_of_word_suffix", "")
        if step.pattern == patterns.DIGIT and not crosses and not has_affix:
            return Split("[0-9]", step.behavior)
    raise make_unsupported_error(component, "after ByteLevel")


def _read_piece_normalizer(component: Fields, later: list[Step]) -> list[Step]:
    kind = component.need("type", str)
    if kind == "PrefixSpace":
        return [MarkSpaces(" ")]
    if kind != "Metaspace":
        raise make_unsupported_error(component)
    mark = MarkSpaces(read_character(component, "replacement"), prepend_scheme(component))
    if read_choice(component, "whitespace_match", "only_space", ("only_space", "any_unicode")) == "only_space":
        return [mark]
    if mark.prepend == "always" and later[:1] == [Split(mark.marker, "merged_with_next", is_regex=False)]:
        return [PLAIN_PRE_TOKENIZERS["WhitespaceSplit"], mark]
    raise make_unsupported_error(component, "over any whitespace, unless each word gets a marker and is cut there")
