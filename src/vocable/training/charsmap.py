"""SentencePiece's precompiled character map: a double-array trie of UTF-8 keys, then the texts they become.

The trie is in the layout of darts-clone. A unit holds its byte, a flag for "a key ends here", and an offset;
its position XOR that offset is its base, the base XOR a byte is a child, and the base itself holds the value.
Equal subtrees share one base, which keeps the 225,000 rules of NFKC to a quarter of a megabyte.
"""

from array import array
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from vocable.errors import LimitError, UsageError, shown
from vocable.vocabulary import unspell

# A node's children by byte. Under 0, which no key holds, is the text for the key that ends there.
Node: TypeAlias = dict[int, Any]

_BLOCK = 256
_ENDS_KEY, _IS_VALUE = 1 << 8, 1 << 31
_MOST_UNITS = 1 << 21  # an offset has 21 bits
_LONGEST_KEY = 31  # characters; SentencePiece follows at most 31 nested keys
_OPEN_BLOCKS = 4  # how far back to look for a gap


def compile_rules(rules: Mapping[str, str], *, over: bytes = b"", rewrite: Callable[[str], str] = str) -> bytes:
    """Return the map that replaces each key of `rules` by its value, the longest match first.

    The rules of the map `over` are kept, with their results passed through `rewrite`, and win over `rules`.
    Raises UsageError for a rule that a map cannot hold, and LimitError for too many.

    >>> from vocable.engine.compiler import normalize
    >>> from vocable.spec import PieceNormalize
    >>> normalize([PieceNormalize(compile_rules({"ae": "ä", "a": "A"}))], "aea")
    '▁äA'
    """
    root = _read(over, rewrite) if over else {}
    for key, text in rules.items():
        is_text = all(isinstance(it, str) and "\0" not in it and unspell(it, "text") is not None for it in (key, text))
        if not is_text or not 0 < len(key) <= _LONGEST_KEY:
            raise UsageError(
                f"a rule must replace 1 to {_LONGEST_KEY} characters by text without NUL, "
                f"but one is {shown(key)}: {shown(text)}"
            )
        node = root
        for byte in key.encode():
            # Nodes that were read are shared between keys, so those on the path are copied.
            child = dict(node.get(byte, ())) if over else node.get(byte, {})
            node[byte] = child
            node = child
        node.setdefault(0, text)
    return _Writer().write(root) if root else b""


def list_rules(charsmap: bytes) -> list[tuple[str, str]]:
    """Return each (key, replacement) of a map, sorted.

    >>> list_rules(compile_rules({"ae": "ä", "a": "A"}))
    [('a', 'A'), ('ae', 'ä')]
    """
    rules, left = [], [(b"", _read(charsmap, str))] if charsmap else []
    while left:
        key, node = left.pop()
        rules += [(key.decode(), node[0])] if 0 in node else []
        left += [(key + bytes([byte]), child) for byte, child in node.items() if byte]
    return sorted(rules)


def _read(charsmap: bytes, rewrite: Callable[[str], str]) -> Node:
    end = 4 + int.from_bytes(charsmap[:4], "little")
    units = array("I", charsmap[4:end])
    children: dict[int, list[int]] = {}
    for position, unit in enumerate(units):
        if position and not unit & _IS_VALUE:
            children.setdefault(position ^ (unit & 0xFF), []).append(position)
    nodes: dict[int, Node] = {}

    def node_at(position: int) -> Node:
        base = position ^ (units[position] >> 10)
        if base not in nodes:
            nodes[base] = {child ^ base: node_at(child) for child in children.get(base, ())}
            if units[position] & _ENDS_KEY:
                start = end + (units[base] ^ _IS_VALUE)
                nodes[base][0] = rewrite(charsmap[start : charsmap.index(0, start)].decode())
        return nodes[base]

    return node_at(0)


class _Writer:
    """Places each distinct node after its children, at the first recent base that has room."""

    def __init__(self) -> None:
        self._units = array("I")
        self._free: list[int] = []  # for each block, a bit for each unit
        self._bases = {0}
        self._texts: dict[str, int] = {}
        self._blob = bytearray()
        self._placed: dict[tuple[tuple[int, int], ...], int] = {}
        self._visited: dict[int, int] = {}
        self._add_block()
        self._free[0] &= ~1  # the root

    def write(self, root: Node) -> bytes:
        base = self._place_node(root)
        self._units[0] = base << 10
        trie = self._units.tobytes()
        return len(trie).to_bytes(4, "little") + trie + self._blob

    def _place_node(self, node: Node) -> int:
        if id(node) not in self._visited:
            shape = tuple((byte, self._make_unit(byte, child)) for byte, child in sorted(node.items()))
            if shape not in self._placed:
                self._placed[shape] = base = self._claim([byte for byte, _ in shape])
                for byte, target in shape:
                    self._units[base ^ byte] = target ^ (base ^ byte) << 10 | byte if byte else target
            self._visited[id(node)] = self._placed[shape]
        return self._visited[id(node)]

    def _make_unit(self, byte: int, child: Any) -> int:
        """Return the unit for `child`, apart from its byte and its own position."""
        if byte:
            return self._place_node(child) << 10 | (_ENDS_KEY if 0 in child else 0)
        if child not in self._texts:
            self._texts[child] = len(self._blob)
            self._blob += child.encode() + b"\0"
        return self._texts[child] | _IS_VALUE

    def _claim(self, labels: list[int]) -> int:
        block = max(len(self._free) - _OPEN_BLOCKS, 0)
        while True:
            if block == len(self._free):
                self._add_block()
            free = left = self._free[block]
            while left and free.bit_count() >= len(labels):
                low = (left & -left).bit_length() - 1 ^ labels[0]
                left &= left - 1
                if (base := block * _BLOCK + low) not in self._bases and all(free >> (low ^ b) & 1 for b in labels):
                    self._free[block] -= sum(1 << (low ^ label) for label in labels)
                    self._bases.add(base)
                    return base
            block += 1

    def _add_block(self) -> None:
        if len(self._units) >= _MOST_UNITS:
            raise LimitError(f"the normalization rules need more than the {_MOST_UNITS:,} units that a map can have")
        self._units.extend([_IS_VALUE] * _BLOCK)  # no byte matches an unused unit
        self._free.append((1 << _BLOCK) - 1)
