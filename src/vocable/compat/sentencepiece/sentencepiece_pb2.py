"""SentencePiece's module of this name: SentencePieceText and NBestSentencePieceText."""

from vocable.formats.sentencepiece.model_proto import members as _members

globals().update(_members("sentencepiece"))
