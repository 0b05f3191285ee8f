"""SentencePiece's module of this name: SentencePieceText and NBestSentencePieceText."""

from vocable.compat.sentencepiece.messages import members as _members

globals().update(_members("sentencepiece"))
