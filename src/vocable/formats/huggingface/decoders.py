"""Decoders as a Decoder."""

from collections.abc import Iterable
from dataclasses import replace

from vocable.formats.huggingface.components import (
    list_members,
    make_unsupported_error,
    prepend_scheme,
    read_character,
    read_pattern,
)
from vocable.formats.json_yaml import Fields
from vocable.spec import Decoder

CLEANUP = (
    *((f" {mark}", mark) for mark in ".?!,"),
    (" ' ", "'"),
    (" n't", "n't"),
    (" 'm", "'m"),
    (" do not", " don't"),
    *((f" {ending}", ending) for ending in ("'s", "'ve", "'re")),
)
_PLAIN = Decoder(byte_tokens=False)


def read_decoder(top: Fields, tokens: Iterable[str]) -> Decoder:
    """Return the Decoder of a file whose model works on characters. Raises FormatError or UnsupportedError."""
    if not top.has("decoder"):
        return replace(_PLAIN, separator=" ")
    result, fused = _PLAIN, False
    for component in list_members(top, "decoder", "decoders"):
        kind = component.need("type", str)
        # A Decoder rewrites each token, then reads bytes, then trims the start. Other orders mean something else.
        may_rewrite = not fused and not result.byte_tokens and result.lead == "keep"
        if kind == "Fuse":
            fused = True
        elif kind == "ByteFallback" and not fused and result.continuation is None and not result.word_end:
            result = replace(result, byte_tokens=True, broken="run")
        elif kind == "Replace" and may_rewrite and not result.word_end:
            text, is_regex = read_pattern(component)
            if is_regex:
                raise make_unsupported_error(component, "with a regex, as a decoder")
            result = replace(result, replace=(*result.replace, (text, component.need("content", str))))
        elif kind == "Strip":
            how = (read_character(component, "content"), component.need("start", int), component.need("stop", int))
            if how == (" ", 1, 0) and fused and result.lead == "keep":
                result = replace(result, lead="one_space")
            elif how[1:] != (0, 0):
                raise make_unsupported_error(component, "except for one leading space, after Fuse")
        elif may_rewrite and result == _PLAIN:
            result = _read_first_decoder(component, tokens)
        else:
            raise make_unsupported_error(component, "at this place in a decoder")
    return result


def _read_first_decoder(component: Fields, tokens: Iterable[str]) -> Decoder:
    kind = component.need("type", str)
    if kind == "Metaspace":
        spaced = replace(_PLAIN, replace=((read_character(component, "replacement"), " "),))
        return spaced if prepend_scheme(component) == "never" else replace(spaced, lead="first_token")
    if kind == "WordPiece":
        rules = CLEANUP if component.get("cleanup", True) else ()
        return replace(_PLAIN, continuation=component.get("prefix", "##"), replace=rules)
    if kind == "BPEDecoder":
        suffix = component.get("suffix", "</w>")
        if any(suffix in token.removesuffix(suffix) for token in tokens):
            raise make_unsupported_error(component, "with its suffix inside a token")
        return replace(_PLAIN, word_end=suffix)
    if kind == "CTC" and (pad := component.get("pad_token", "<pad>")):
        spacing = (*CLEANUP, (component.get("word_delimiter_token", "|"), " "))
        rules = ((pad, ""), *(spacing if component.get("cleanup", True) else ()))
        return replace(_PLAIN, replace=rules, collapse_repeats=True)
    raise make_unsupported_error(component, "without the ByteLevel pre-tokenizer" if kind == "ByteLevel" else "")
