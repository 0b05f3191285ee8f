"""tiktoken's rank files: a token in base64 and its id on each line."""

import re
from binascii import a2b_base64, b2a_base64
from collections.abc import Mapping, Sequence
from dataclasses import replace

from vocable import limits, patterns
from vocable._util.options import option
from vocable.errors import FormatError, UsageError, shown
from vocable.formats import byte_level, regexes
from vocable.formats.format_entry import LoadOptions, Match
from vocable.formats.source_file import File
from vocable.formats.tables import known_ranks, symbols, whisper_tokens
from vocable.spec import Bpe, Spec, Split, UnicodeForm
from vocable.vocabulary import Kind, Vocabulary

RANKS = Bpe("ids", whole_spans=True)
_BASE64 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
_LINE = re.compile(r"[ \t]*(=|(?:[\w+/]{4})*(?:[\w+/]{4}|[\w+/]{3}=|[\w+/]{2}==))[ \t]+([0-9]+)\s*", re.ASCII)


def recognise(file: File) -> Match:
    """Identify a rank file by its tokens of one byte, which no symbol table would list."""
    has_id = re.match(rb"[A-Za-z0-9+/]+={0,2}[ \t]+[0-9]", file.text_head)
    return Match.CERTAIN if has_id and re.search(rb"(?m)^[A-Za-z0-9+/]{2}==[ \t]", file.text_head) else Match.NO


def read_file(file: File, options: LoadOptions) -> Spec:
    """Return the Spec of a rank file. Raises as `read` does."""
    given = options.special_tokens
    special = given and {text: symbols.check_id(text, i, where="special_tokens") for text, i in given.items()}
    return read(
        file.data,
        where=file.where,
        pattern=options.pattern,
        num_languages=100 if options.num_languages == 99 and _is_large_v3(file) else options.num_languages,
        special_tokens=special,
        name="o200k_harmony" if _config_has(file, rb'"model_type":\s*"gpt_oss"') else file.name.split(".")[0],
    )


def _is_large_v3(file: File) -> bool:
    """Return whether the name that sherpa-onnx gave the file, or its model's config, tells of 100 languages."""
    is_named = re.search(r"large-v3|turbo", file.name)
    return bool(is_named) or _config_has(file, rb'"(n_vocab|vocab_size)":\s*51866\b')


def _config_has(file: File, regex: bytes) -> bool:
    config = file.beside("config.json")
    return bool(config and re.search(regex, config.start_of_text(limits.YAML_BYTES)))


def read(
    data: bytes,
    *,
    where: str,
    pattern: str | None = None,
    num_languages: int = 99,
    special_tokens: Mapping[str, int] | None = None,
    name: str = "",
) -> Spec:
    """Return the Spec of a rank file. Well-known ones are recognised, and get their pattern and special tokens.

    `pattern` may also name an encoding, for a file that serves several. Without it, `name` does, if it fits the file.

    Raises FormatError with the line, LimitError, or UsageError for another file without `pattern`.
    """
    tokens = parse(data, where=where)
    family = whisper_tokens.family(tokens)
    if pattern and pattern.lower() in known_ranks.encodings():
        return _build_known(tokens, pattern.lower(), None, special_tokens, where)
    fitting = known_ranks.recognise(tokens) if family is None or name in known_ranks.encodings() else []
    if name in fitting or (fitting and family is None):
        return _build_known(tokens, name if name in fitting else fitting[0], pattern, special_tokens, where)
    if pattern is None and family is None:
        raise UsageError(
            f"{where}: a rank file does not say how text is split. "
            f'Give {option("pattern")}: "gpt2", "cl100k", "o200k" or a regex.'
        )
    if special_tokens is None:
        special_tokens = whisper_tokens.special_tokens(len(tokens), num_languages) if family else {}
    return build(
        tokens, "gpt2" if pattern is None else pattern, special_tokens, family=family or "tiktoken", where=where
    )


def _build_known(
    tokens: Sequence[bytes | None], name: str, pattern: str | None, special: Mapping[str, int] | None, where: str
) -> Spec:
    known = known_ranks.encodings()[name]
    if special is None and len(tokens) != known.size:
        raise UsageError(f"{where}: {name} has {known.size:,} ranks, and this file has {len(tokens):,}")
    special = known.special if special is None else special
    spec = build(tokens, known.pattern if pattern is None else pattern, special, family=f"tiktoken {name}", where=where)
    return replace(
        spec,
        steps=(UnicodeForm("NFC"), *spec.steps) if known.nfc and pattern is None else spec.steps,
        roles=tuple((role, special[token]) for role, token in known.roles.items() if token in special),
    )


def build(tokens: Sequence[bytes | None], pattern: str, special: Mapping[str, int], *, family: str, where: str) -> Spec:
    """Return the Spec that runs `tokens` as tiktoken would. `pattern` is a regex or the name of one."""
    named = patterns.resolve_pattern(pattern)
    regex = named if named != pattern else regexes.translate(pattern, "fancy_regex", where=where)
    split = Split(regex, "removed", invert=True)
    spec = byte_level.build(family, tokens, [split], RANKS, special, where=where)
    return replace(spec, roles=whisper_tokens.roles(special))


def parse(data: bytes, *, where: str) -> Sequence[bytes | None]:
    """Return the tokens of a rank file by id, with None for a gap. Raises FormatError or LimitError.

    >>> parse(b"YQ== 0\\nYg== 2\\n", where="ranks")
    [b'a', None, b'b']
    """
    if (tokens := _parse_in_order(data)) is not None:
        return tokens
    return _parse_line_by_line(symbols.table_lines(data, where=where), where)


def _parse_in_order(data: bytes) -> list[bytes] | None:
    """Return the tokens of a file just as tiktoken writes it, by bulk operations. For any other, return None."""
    count = data.count(b"\n")
    is_plain = 0 < count <= limits.ID_LIMIT and data.translate(None, _BASE64) == b" \n" * count
    if not is_plain or data.count(b"=") != data.count(b"= ") + data.count(b"== "):
        return None
    fields = data.split()
    if b" ".join(fields[1::2]) != " ".join(map(str, range(count))).encode():
        return None
    try:
        tokens = list(map(a2b_base64, fields[::2]))
    except ValueError:
        return None
    return tokens if len(set(tokens)) == len(tokens) == count else None


def _parse_line_by_line(lines: list[str], where: str) -> list[bytes | None]:
    by_id: dict[int, bytes] = {}
    seen: set[bytes] = set()
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        here = f"{where}:{number}"
        match = _LINE.fullmatch(line)
        if match is None or "_" in line:
            raise FormatError(f"{here}: expected base64 and an id, like 'IQ== 0', but found {shown(line)}")
        token, token_id = a2b_base64(match[1]), int(match[2].lstrip("0")[:20] or 0)
        limits.check(token_id, limits.ID_LIMIT - 1, what="the id", where=here)
        if token_id in by_id or token in seen:
            repeated = f"the id {token_id}" if token_id in by_id else f"the token {shown(token)}"
            raise FormatError(f"{here}: {repeated} is listed twice")
        by_id[token_id] = token
        seen.add(token)
    if not by_id:
        raise FormatError(f"{where}: the file is empty")
    return list(map(by_id.get, range(max(by_id) + 1)))


def write(vocabulary: Vocabulary, without: frozenset[int] = frozenset()) -> bytes:
    """Return the rank file for the tokens of a vocabulary of bytes, less the added ones and the ids in `without`."""
    return b"".join(
        b"%s %d\n" % (b2a_base64(token, newline=False) or b"=", token_id)
        for token_id, (token, kind) in enumerate(zip(vocabulary.tokens, vocabulary.kinds, strict=True))
        if kind not in (Kind.GAP, Kind.ADDED) and token_id not in without
    )
