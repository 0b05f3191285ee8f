"""Rendering a chat template so that its own special tokens can be told from those that content spells.

A mark goes before each special token in the template's source. Content cannot hold the mark, which is random, so a
special token with no mark is plain text, whatever the template has done to the content.
"""

import json
import re
import secrets
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple, NoReturn

from jinja2 import TemplateError, ext, nodes, parser, sandbox

from vocable.errors import FormatError, UnsupportedError, UsageError, shown

# Digits pass through `upper` and `tojson` unchanged. With one 0 in front, no text can overlap a mark's start.
_MARK = "0" + "".join(secrets.choice("123456789") for _ in range(32))
_TOKEN, _PART, _OPEN, _CLOSE = "1234"  # after a mark: a special token, the start of one, and a generation block's ends


class Rendered(NamedTuple):
    """A template's output. Places count its characters."""

    text: str
    special: list[tuple[str, int]]  # each of the template's own special tokens, and where it ends
    generated: list[int]  # where each `generation` block starts and ends, in turn


class _Generation(ext.Extension):
    """transformers' `{% generation %}` block, around what the assistant writes."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: parser.Parser) -> nodes.Node:
        next(parser.stream)
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        first, last = (nodes.Output([nodes.TemplateData(_MARK + kind)]) for kind in (_OPEN, _CLOSE))
        return nodes.Scope([first, *body, last])


def _raise_exception(message: str) -> NoReturn:
    raise TemplateError(message)


def _to_json(
    value: Any, ensure_ascii: bool = False, indent: Any = None, separators: Any = None, sort_keys: bool = False
) -> str:
    """jinja2's own filter escapes HTML and sorts the keys."""
    return json.dumps(value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys)


# Templates are written for transformers, and this is how it sets jinja2 up.
_SANDBOX = sandbox.ImmutableSandboxedEnvironment(
    trim_blocks=True, lstrip_blocks=True, extensions=[_Generation, ext.loopcontrols]
)
_SANDBOX.filters["tojson"] = _to_json
_SANDBOX.globals |= {"raise_exception": _raise_exception, "strftime_now": lambda form: datetime.now().strftime(form)}


def _rewrite_texts(among: Iterable[nodes.Node], rewrite: Callable[[str], str]) -> None:
    for node in among:
        if isinstance(node, nodes.Literal) and isinstance(text := getattr(node, node.fields[0]), str):
            setattr(node, node.fields[0], rewrite(text))


class Template:
    """A compiled chat template, for a tokenizer with these `special` tokens. Raises FormatError."""

    def __init__(self, source: str, special: Collection[str]) -> None:
        self._tokens = re.compile("|".join(map(re.escape, sorted(special, key=len, reverse=True))) or "(?!)")
        self._starts = {token[:size] for token in special for size in range(1, len(token))}
        try:
            tree = _SANDBOX.parse(source)
            self.marks_generation = any(tree.find_all(nodes.Scope)) and "endgeneration" in source
            _rewrite_texts(tree.find_all(nodes.Literal), self.mark)
            for joining in tree.find_all((nodes.Output, nodes.Add, nodes.Concat)):
                _rewrite_texts(joining.iter_child_nodes(), self._mark_start)
            self._compiled = _SANDBOX.from_string(tree)
        except (TemplateError, RecursionError, SyntaxError) as error:
            raise FormatError(f"the chat template, line {getattr(error, 'lineno', 1)}: {error}") from None

    def mark(self, text: str) -> str:
        """Return `text` with its special tokens marked as the template's own."""
        return self._tokens.sub(lambda token: _MARK + _TOKEN + token[0], text)

    def _mark_start(self, text: str) -> str:
        """Mark an end such as `<|`, which the template may join to a role."""
        size = next((size for size in range(min(len(text), 64), 0, -1) if text[-size:] in self._starts), 0)
        return text[:-size] + _MARK + _PART + text[-size:] if size else text

    def render(self, messages: Sequence[Mapping[str, Any]], variables: Mapping[str, Any]) -> Rendered:
        """Return the chat's text. Raises UsageError if the template fails on it, and UnsupportedError."""
        try:
            first, *parts = self._compiled.render(variables, messages=messages).split(_MARK)
        except Exception as error:  # a template is a program, and can raise anything
            cause = re.sub(f"{_MARK}.", "", str(error))
            raise UsageError(f"the chat template cannot render these messages: {shown(cause, 300)}") from None
        pieces, size, special, generated = [first], len(first), [], []
        for part in parts:
            kind, text = part[:1], part[1:]
            if kind in (_OPEN, _CLOSE):
                generated.append(size)
            elif match := self._tokens.match(text):
                if kind == _PART and not _names_role(match[0], messages):
                    raise UnsupportedError(
                        f"the chat template builds {shown(match[0])} from a value that is no role, and may be content"
                    )
                special.append((match[0], size + match.end()))
            pieces.append(text)
            size += len(text)
        return Rendered("".join(pieces), special, generated)

    def check_unmarked(self, rendered: Rendered, messages: Sequence[Mapping[str, Any]], variables: object) -> None:
        """Raise UnsupportedError if a role became a special token with no mark, as in `'<|%s|>' % role`."""
        for token in {(it[0], it.end()) for it in self._tokens.finditer(rendered.text)}.difference(rendered.special):
            if _names_role(token[0], messages) and token[0] not in f"{messages}{variables}":
                raise UnsupportedError(
                    f"vocable cannot tell whether the chat template or content made {shown(token[0])}"
                )


def _names_role(token: str, messages: Sequence[Mapping[str, Any]]) -> bool:
    return any(message["role"].lower() in token.lower() for message in messages)
