"""The `sentencepiece` package, as recipes call it: `import vocable.compat.sentencepiece as spm`."""

from vocable.compat.sentencepiece.processor import SentencePieceProcessor
from vocable.compat.sentencepiece.sampling import set_random_generator_seed
from vocable.compat.sentencepiece.trainer import SentencePieceTrainer

SetRandomGeneratorSeed = set_random_generator_seed

__all__ = ["SentencePieceProcessor", "SentencePieceTrainer", "SetRandomGeneratorSeed", "set_random_generator_seed"]
