"""SentencePiece's module of this name: ModelProto, TrainerSpec and NormalizerSpec."""

from vocable.formats.sentencepiece.model_proto import members as _members

globals().update(_members("sentencepiece_model"))
