"""Chats as ids, by the model's own template. `Tokenizer.encode_chat` is the way in."""

from vocable._util.public import publish
from vocable.chat.encoding import Chat

__all__ = ["Chat"]
publish(__name__, Chat)
