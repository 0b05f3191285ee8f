"""Mistral's tekken.json. The reference is mistral-common 1.13.

Special tokens are never found in text, and decode to nothing. `add_special=True` adds `<s>`.
"""

import base64
import re
from dataclasses import replace

from vocable import limits
from vocable.errors import FormatError, shown
from vocable.formats.format_entry import LoadOptions, Match
from vocable.formats.json_yaml import Fields
from vocable.formats.source_file import File
from vocable.formats.tables import symbols, tiktoken
from vocable.spec import Spec
from vocable.vocabulary import Kind

# Up to v7, a file need not list these.
_EARLY_SPECIAL = (
    "<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]", "[TOOL_RESULTS]",
    "[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]", "[IMG_END]", "[PREFIX]", "[MIDDLE]",
    "[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]", "[TOOL_CONTENT]",
)  # fmt: skip


def recognise(file: File) -> Match:
    """Identify the file by a key of its config."""
    config = file.keys.get("config")
    return Match.CERTAIN if isinstance(config, dict) and "default_num_special_tokens" in config else Match.NO


def read_file(file: File, options: LoadOptions) -> Spec:
    """Return the Spec of a tekken.json. Raises FormatError, LimitError, or UnsupportedError for its pattern."""
    whole = Fields(file.json, file.where)
    config = whole.child("config")
    size, count = config.need("default_vocab_size", int), config.need("default_num_special_tokens", int)
    limits.check(size, limits.ID_LIMIT, what="default_vocab_size", where=config.where)
    rows = whole.need("vocab", list)
    if not 0 <= count < size <= count + len(rows):
        raise FormatError(
            f"{config.where}: {shown(count)} special and {len(rows):,} other tokens cannot make {shown(size)}"
        )
    special = _read_special(whole, count)
    tokens = [_read_token(row, rank, file.where) for rank, row in enumerate(rows[: size - count])]
    if len(set(tokens)) < len(tokens):
        raise FormatError(f"{file.where}: vocab lists a token twice")
    names = [name.encode() for name in special]
    spec = tiktoken.build([*names, *tokens], config.need("pattern", str), {}, family="Tekken", where=file.where)
    roles = symbols.Table.of(special).roles(bos="<s>", eos="</s>", pad="<pad>")
    return replace(
        spec,
        # Control tokens are never matched when encoding, and are dropped when decoding.
        vocabulary=replace(spec.vocabulary, kinds=bytes([Kind.CONTROL]) * count + spec.vocabulary.kinds[count:]),
        special=tuple(range(count)),
        before=tuple(token_id for role, token_id in roles if role == "bos"),
        roles=roles,
    )


def _read_special(whole: Fields, count: int) -> list[str]:
    if whole.has("special_tokens"):
        listed = whole.children("special_tokens")
        if [each.need("rank", int) for each in listed] != list(range(len(listed))):
            raise FormatError(f"{whole.where}: special_tokens are not in the order of their ranks, from 0")
        names = [each.need("token_str", str) for each in listed]
    elif re.fullmatch("v[1-7]", version := whole.child("config").need("version", str)):
        names = list(_EARLY_SPECIAL)
    else:
        raise FormatError(f"{whole.where}: a file of version {shown(version)} must list its special_tokens")
    if len(names) > count:
        raise FormatError(f"{whole.where}: there are {len(names)} special tokens, but room for {count}")
    return names + [f"<SPECIAL_{token_id}>" for token_id in range(len(names), count)]


def _read_token(row: object, rank: int, where: str) -> bytes:
    try:
        if isinstance(row, dict) and row["rank"] == rank:
            return base64.b64decode(row["token_bytes"], validate=True)
    except (KeyError, TypeError, ValueError):
        pass
    raise FormatError(f"{where}: vocab[{rank}]: expected this rank and token_bytes in base64, but found {shown(row)}")
