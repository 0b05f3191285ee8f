"""The vocabulary of a tokenizer.json as the core read it, with no Python object for each token."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from vocable._native import _core
from vocable.errors import VocableError
from vocable.formats.json_yaml import parse_json
from vocable.vocabulary import Column


class PackedTokens(Mapping[str, int]):
    """{token: id} for ids that count from 0, and the merges that came with them."""

    def __init__(self, native: _core.JsonVocabulary) -> None:
        self._native = native
        self.merges = native.merges()

    def __repr__(self) -> str:
        return repr(dict(self))

    def __len__(self) -> int:
        return len(self._native)

    def __iter__(self) -> Iterator[str]:
        return map(bytes.decode, self.to_column(on_bytes=False))

    def __contains__(self, token: object) -> bool:
        return isinstance(token, str) and self._native.find(token.encode(errors="surrogatepass")) >= 0

    def __getitem__(self, token: str) -> int:
        if token not in self:
            raise KeyError(token)
        return self._native.find(token.encode())

    def find_each(self, tokens: list[str]) -> list[int]:
        """Return the id of each, or -1. They must be valid Unicode."""
        return self._native.find_each(tokens)

    def values(self) -> Any:
        return range(len(self))

    def to_column(self, *, on_bytes: bool) -> Column:
        """Return the tokens. Raises ValueError if they are to be bytes, and one is not in GPT-2's letters."""
        return Column(*self._native.column(on_bytes))


class Columns(NamedTuple):
    """A JSON list of objects that all have the same fields, as a list of values for each field."""

    by_field: dict[str, list[Any]]


def parse(data: bytes, *, where: str) -> Any:
    """Do as `parse_json` does, but give PackedTokens for the "vocab" of a plain BPE, WordPiece or WordLevel model.

    Its "added_tokens" may then be Columns.
    """
    native = _core.JsonVocabulary()
    if rest := native.read(data):
        try:
            value = parse_json(rest, where=where)
            if added := native.take_added():
                value["added_tokens"] = Columns(parse_json(added, where=where))
        except VocableError:  # whose line would be wrong
            return parse_json(data, where=where)
        tokens = PackedTokens(native)
        if not (tokens.merges and value["model"].get("continuing_subword_prefix")):
            value["model"]["vocab"] = tokens
            return value
    return parse_json(data, where=where)
