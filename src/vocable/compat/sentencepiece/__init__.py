"""The `sentencepiece` package, as recipes call it: `import vocable.compat.sentencepiece as spm`."""

from vocable._util.public import publish
from vocable.compat.sentencepiece.normalizer import SentencePieceNormalizer
from vocable.compat.sentencepiece.processor import SentencePieceProcessor
from vocable.compat.sentencepiece.sampling import set_random_generator_seed
from vocable.compat.sentencepiece.settings import ThreadPool, set_data_dir, set_min_log_level, set_nbest_timeout
from vocable.compat.sentencepiece.training.trainer import SentencePieceTrainer

__version__ = "0.2.3"  # of the package that this one matches

SetRandomGeneratorSeed, SetMinLogLevel = set_random_generator_seed, set_min_log_level
SetNBestTimeout, SetDataDir = set_nbest_timeout, set_data_dir

__all__ = [
    "SentencePieceNormalizer",
    "SentencePieceProcessor",
    "SentencePieceTrainer",
    "SetDataDir",
    "SetMinLogLevel",
    "SetNBestTimeout",
    "SetRandomGeneratorSeed",
    "ThreadPool",
    "set_data_dir",
    "set_min_log_level",
    "set_nbest_timeout",
    "set_random_generator_seed",
]
publish(__name__, SentencePieceNormalizer, SentencePieceProcessor, SentencePieceTrainer, ThreadPool)
