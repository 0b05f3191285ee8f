"""A block of chats as rows of ids, with their masks."""

from array import array

from vocable._native import _core
from vocable.chat.encoding import encode_chat
from vocable.corpus.block import Block
from vocable.engine.base import BaseTokenizer
from vocable.engine.batch import Batch
from vocable.errors import FormatError, VocableError

_CHAT_VARIABLES = ("tools", "documents")  # of a record, beside those under its chat_template_kwargs


def encode_chats(block: Block, tokenizer: BaseTokenizer) -> tuple[Batch, list[list[int]]]:
    """Return the ids and the mask of each chat. Raises FormatError with the line of one that gives neither."""
    ids, offsets, masks = array("i"), array("q", [0]), []
    for line, record in zip(block.lines, block.chats or (), strict=True):
        variables = record.get("chat_template_kwargs") or {}
        try:
            if not isinstance(variables, dict) or any(name.endswith(("_token", "chat_template")) for name in variables):
                raise FormatError("chat_template_kwargs must be an object that names no template or special token")
            variables = {name: record[name] for name in _CHAT_VARIABLES if record.get(name)} | variables
            chat = encode_chat(tokenizer, record["messages"], False, variables)
            masks.append(chat.mask)
        except VocableError as error:
            raise FormatError(f"{block.source}:{line}: {error}") from None
        ids.extend(chat.ids)
        offsets.append(len(ids))
    return Batch(_core.Rows.from_bytes(ids.tobytes(), offsets.tobytes())), masks
