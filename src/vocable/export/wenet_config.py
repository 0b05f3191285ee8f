"""Putting the tokenizer's keys into a training config, and leaving the rest of it as it was written."""

import yaml

from vocable._io.files import decode_text
from vocable.errors import FormatError

_KEYS = ("tokenizer", "tokenizer_conf")


def merge_config(config: bytes, block: bytes, *, where: str) -> bytes:
    """Return `config` with the YAML `block` in place of its tokenizer's keys, or after all others if it has none.

    Raises FormatError if that cannot be done without changing anything else.

    >>> print(merge_config(b"a: 1\\ntokenizer: char\\n# why\\nb: 2", b"tokenizer: bpe\\n", where="").decode(), end="")
    a: 1
    tokenizer: bpe
    # why
    b: 2
    """
    text = decode_text(config, where=where)
    line_end = "\r\n" if "\r\n" in text else "\n"
    text += line_end if text and not text.endswith("\n") else ""
    try:
        old = _parse_entries(text)
        spans = [(key.start_mark.index, _find_end(value, text)) for key, value in old if key.value in _KEYS]
        spans = spans or [(len(text), len(text))]
        for start, end in reversed(spans):
            text = text[:start] + (block.decode().replace("\n", line_end) if start == spans[0][0] else "") + text[end:]
        if _serialize_others(_parse_entries(text)) != _serialize_others(old):
            raise yaml.YAMLError("other keys would change")
    except (yaml.YAMLError, RecursionError) as error:
        cause = getattr(error, "problem", error)
        raise FormatError(f"{where}: cannot change only the tokenizer's keys ({cause}). Use another folder.") from None
    return text.encode()


def _parse_entries(text: str) -> list[tuple[yaml.Node, yaml.Node]]:
    root = yaml.compose(text, yaml.SafeLoader)  # builds no objects, so any tag may stand there
    if root is not None and (not isinstance(root, yaml.MappingNode) or root.flow_style):
        raise yaml.YAMLError("it has no key on each line")
    return [] if root is None else list(root.value)


def _serialize_others(entries: list[tuple[yaml.Node, yaml.Node]]) -> list[tuple[object, str]]:
    return [(key.value, yaml.serialize(value)) for key, value in entries if key.value not in _KEYS]


def _find_end(node: yaml.Node, text: str) -> int:
    """Return where the last line of `node` ends. A block's own end mark lies past the next key's comments."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        last = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
        if last.start_mark.index <= node.start_mark.index:  # an alias, whose marks are its anchor's
            break
        node = last
    return text.index("\n", node.end_mark.index - 1) + 1
