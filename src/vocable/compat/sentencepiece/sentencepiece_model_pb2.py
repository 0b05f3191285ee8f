"""SentencePiece's module of this name: ModelProto, TrainerSpec and NormalizerSpec."""

from vocable.compat.sentencepiece.messages import members as _members

globals().update(_members("sentencepiece_model"))
