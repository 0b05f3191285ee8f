"""Decoding, written the slow and obvious way from the description of spec.Decoder."""

import re
from itertools import groupby

from vocable.vocabulary import Kind


def each_bad_byte(data):
    return "".join("\ufffd" if "\udc80" <= c <= "\udcff" else c for c in data.decode(errors="surrogateescape"))


def repaired(data, broken):
    text = each_bad_byte(data)
    return "\ufffd" * len(data) if broken == "run" and text.encode() != data else text


def decode(spec, ids):
    """For a vocabulary that is spelled as text."""
    rules, kinds = spec.decoder, spec.vocabulary.kinds
    ids = [i for i, _ in groupby(ids)] if rules.collapse_repeats else ids
    out, is_first, marks_go, owes_space = b"", True, rules.lead in ("marks", "one_mark"), False
    for is_run, group in groupby(ids, lambda i: kinds[i] == Kind.BYTE and rules.broken in ("each", "run")):
        if is_run:
            out += repaired(bytes(int(spec.vocabulary.token(i)[3:5], 16) for i in group), rules.broken).encode()
            is_first = False
            continue
        for i in (i for i in group if kinds[i] != Kind.CONTROL):
            token = spec.vocabulary.token(i)
            if marks_go and not out and token.startswith("▁"):
                token, marks_go = token[1:], rules.lead == "marks"
            out += b" " * owes_space + token_bytes(rules, token, kinds[i], is_first)
            is_first, owes_space = False, bool(rules.word_end) and token.endswith(rules.word_end)
    text = out.decode(errors="ignore" if rules.broken == "ignore" else "replace")
    text = text.removeprefix(" ") if rules.lead == "one_space" and out.startswith(b" ") else text
    return text.strip() if rules.strip else text


def token_bytes(rules, token, kind, is_first):
    if kind == Kind.BYTE:
        return bytes([int(token[3:5], 16)])
    separator = "" if is_first else rules.separator
    if kind == Kind.UNKNOWN and rules.unknown_text is not None:
        return (separator + rules.unknown_text).encode()
    if rules.continuation is not None and not is_first:
        token = token[len(rules.continuation) :] if token.startswith(rules.continuation) else " " + token
    token = token.removesuffix(rules.word_end)
    for old, new in rules.replace:
        token = token.replace(old, "" if is_first and rules.lead == "first_token" else new)
    return (separator + token).encode()


def paraformer(tokens):
    """Paraformer's joining, with the whole sequence in view."""

    def chinese(text):
        return "\u4e00" <= text <= "\u9fff" or "0" <= text <= "9" or text == "@"

    def alphabetic(text):
        return text == "'" or (text.isalpha() and not chinese(text))

    tokens = [token for token in tokens if token not in ("<sos>", "<eos>", "<blank>")]
    bare = [t.replace(" ", "").replace("</s>", "").replace("<s>", "").replace("<unk>", "") for t in tokens]
    if all(map(chinese, bare)):
        return "".join(tokens).replace(" ", "")
    if all(map(alphabetic, bare)):
        return " ".join(tokens).strip()
    text, word, after_word = "", "", False
    for token in tokens:
        is_word = False
        if all(map(chinese, token)):
            text = (text[:-1] if after_word else text) + token
        elif "@@" in token:
            word += token.replace("@@", "")
        elif is_word := all(map(alphabetic, token)):
            text, word = text + word + token + " ", ""
        else:
            text += token
        after_word = is_word
    return text.strip()


def funasr(tokens):
    """FunASR's joining: a list of items, in which single letters with a space between them then join."""

    def chinese(text):
        return "\u4e00" <= text <= "\u9fff" or "0" <= text <= "9" or text == "@"

    def alphabetic(text):
        return text == "'" or (text.isalpha() and not chinese(text))

    tokens = [token for token in tokens if token not in ("<s>", "</s>", "<unk>", "<OOV>")]
    bare = [token.replace("<s>", "") for token in tokens]
    items, word, after_word = [], "", False
    for token in tokens:
        if all(map(chinese, bare)) or all(map(chinese, token)):
            items, after_word = [*items[: len(items) - after_word], token], False
        elif "@@" in token:
            word, after_word = word + token.replace("@@", ""), False
        elif all(map(alphabetic, bare)) or all(map(alphabetic, token)):
            items, word, after_word = [*items, word + token, " "], "", True
        else:
            items.append(token)
    joined = re.sub(
        r"(?<=\0)[A-Za-z](\0 \0[A-Za-z])+(?=\0)", lambda m: m[0].upper().replace(" ", ""), "\0".join(["", *items, ""])
    )
    return joined.replace("\0", "").strip()
