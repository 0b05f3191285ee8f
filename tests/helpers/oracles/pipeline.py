"""Protect, normalize and split, written the slow and obvious way.

A part is a str (a span) or a (text, id) pair (a protected token).
"""

import unicodedata
from itertools import groupby

import regex

from vocable import spec as s

UNICODE_SPACES = "".join(regex.findall(r"\s", "".join(map(chr, range(0x3001)))))


def run(steps, text, allow_special=False, table=None):
    parts = [text] if text else []
    for step in steps:
        done = []
        for index, part in enumerate(parts):
            done += apply(step, part, index == 0, allow_special, table or {}) if isinstance(part, str) else [part]
        parts = [part for part in done if part != ""]
    return parts


def within(character, ranges):
    return any(first <= ord(character) <= last for first, last in ranges)


def apply(step, text, opens_text, allow_special, table):
    match step:
        case s.Protect():
            return protect(step, text, allow_special)
        case s.ProtectCharacters(ranges):
            groups = groupby(text, lambda c: within(c, ranges))
            return [p for hit, run in groups for p in ([(c, table.get(c, -1)) for c in run] if hit else ["".join(run)])]
        case s.Split():
            return split(step, text)
    return [rewrite(step, text, opens_text)]


def rewrite(step, text, opens_text):
    match step:
        case s.Case("upper"):
            return text.upper()
        case s.Case("lower"):
            return text.lower()
        case s.Case("lower_each"):
            return "".join(c.lower() for c in text)
        case s.UnicodeForm(form):
            return unicodedata.normalize(form, text)
        case s.Clean("bert"):
            return regex.sub(r"\s", " ", regex.sub(r"(?![\t\n\r])[\p{Cc}\p{Cf}\p{Co}\ufffd]", "", text))
        case s.Clean("nonspacing_marks"):
            return regex.sub(r"\p{Mn}", "", text)
        case s.Clean("marks"):
            return regex.sub(r"\p{M}", "", text)
        case s.Clean("nmt"):
            text = regex.sub("[\x01-\x08\x0b\x0e-\x1f\x7f\x8f\x9f]", "", text)
            return regex.sub("[\t\n\f\r\u1680\u200b-\u200f\u2028\u2029▁\ufeff\ufffd]", " ", text)
        case s.SpaceAround(ranges):
            return "".join(f" {c} " if within(c, ranges) else c for c in text)
        case s.Squeeze():
            return " ".join(text.split())
        case s.Strip(left, right, spaces):
            which = None if spaces == "python" else UNICODE_SPACES
            text = text.lstrip(which) if left else text
            return text.rstrip(which) if right else text
        case s.DropBlank():
            return text if text.strip() else ""
        case s.Prepend(prefix):
            return prefix + text
        case s.Replace(pattern, new, is_regex):
            return regex.sub(pattern, lambda _: new, text) if is_regex else text.replace(pattern, new)
        case s.MarkSpaces(marker, prepend):
            text = text.replace(" ", marker)
            wanted = prepend == "always" or (prepend == "first" and opens_text)
            return marker + text if wanted and not text.startswith(marker) else text
        case s.PieceNormalize(charsmap=b"", keep=()):
            return piece_whitespace(step, text)
    raise AssertionError(f"no oracle for {step}")


def piece_whitespace(step, text):
    mark = "▁" if step.escape_whitespaces else " "
    if step.remove_extra_whitespaces and not (text := regex.sub(" +", " ", text.lstrip(" "))):
        return ""
    text = (" " * (step.add_dummy_prefix and not step.whitespace_as_suffix) + text).replace(" ", mark)
    text = text.rstrip(mark) if step.remove_extra_whitespaces else text
    return text + mark * (step.add_dummy_prefix and step.whitespace_as_suffix)


def protect(step, text, allow_special):
    if step.whole:
        return [(text, t.id) for t in step.tokens if t.text == text and (allow_special or not t.special)][-1:] or [text]
    parts, done, at = [], 0, 0
    while at < len(text):
        token = max((t for t in step.tokens if text.startswith(t.text, at)), key=lambda t: len(t.text), default=None)
        end = at + len(token.text) if token else at
        if token and token.special and not allow_special:
            at = end
        elif not token or (token.single_word and regex.search(r"\w", text[:at][-1:] + text[end : end + 1])):
            at += 1
        else:
            start = done + len(text[done:at].rstrip(UNICODE_SPACES)) if token.lstrip else at
            end = len(text) - len(text[end:].lstrip(UNICODE_SPACES)) if token.rstrip else end
            parts += [text[done:start], (text[start:end], token.id)]
            done = at = end
    return [*parts, text[done:]]


def split(step, text):
    if step.behavior == "fields":
        return [field or ("", -1) for field in text.split(step.pattern)]
    runs, done = [], 0  # (text, whether it counts as a match)
    for match in regex.finditer(step.pattern if step.is_regex else regex.escape(step.pattern), text):
        runs += [(text[done : match.start()], step.invert)] * (match.start() > done) + [(match[0], not step.invert)]
        done = match.end()
    runs += [(text[done:], step.invert)] * (done < len(text))
    spans = []
    for (_, before), (part, hit) in zip([("", None), *runs], runs, strict=False):
        joins = {"merged_with_previous": hit and before is False, "merged_with_next": before and not hit}
        if joins.get(step.behavior) or (step.behavior == "contiguous" and before == hit):
            spans[-1] += part
        elif not (hit and step.behavior == "removed"):
            spans.append(part)
    return spans
