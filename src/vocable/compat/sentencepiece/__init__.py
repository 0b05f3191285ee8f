"""The `sentencepiece` package, as recipes call it: `import vocable.compat.sentencepiece as spm`.

The reference is version 0.2.3, which is also the layer's `__version__`. It has the processor, with offsets and
protos; the trainer, with `normalizer` and `pretokenizer`; `SentencePieceNormalizer`; `ThreadPool`; and the modules
`sentencepiece_pb2` and `sentencepiece_model_pb2`. Each method has both spellings (`piece_to_id`, `PieceToId`). From
0.2.1 it keeps `init`, `set_encode_extra_options`, `set_decode_extra_options`, `set_vocabulary`, `reset_vocabulary`,
`load_vocabulary` and the `*_as_serialized_proto` methods.

Of the 54 tests in 0.2.3's `sentencepiece_test.py`, 51 pass. One uses a private member, and the other two need
`convert_to_flatbuffer` and a timeout. Of the 17 in `numpy_test.py`, 14 pass; the rest need its own read-only
buffer.

An id outside the vocabulary raises `IdError`, which is an `IndexError` and a `ValueError`. A lone surrogate is read
as U+FFFD. It differs from the original in these ways.

- Training: models match in form and quality, not piece for piece. Nothing is logged, and a model's `trainer_spec`
  holds only what encoding and decoding need.
- Long lines: all are trained on, unless `max_sentence_length` is given. SentencePiece skips those over 4,192 bytes.
- Flags that are refused: unknown ones; `enable_differential_privacy`, `auto_character_coverage` and
  `escape_whitespaces`, except at their defaults; and likewise for unigram `seed_sentencepiece_size`,
  `seed_sentencepieces_file`, `shrinking_factor` and `num_sub_iterations`. A flag that SentencePiece ignores for a
  model type is ignored for it here.
- Sampling: the same distribution, but other draws for the same seed.
- N best: equal scores may come in another order. `set_nbest_timeout` does nothing, as the search takes time in
  proportion to the text.
- Threads: only a batch of ids is encoded on several. `parallel_encode` is `encode`.
- Numpy: arrays can be written to. SentencePiece's are read-only.
- Offsets: for a text that normalizes to nothing, `normalize(with_offsets=True)` gives `[0]`, or `[]` for bytes.
- These are refused: bytes that are not UTF-8; offsets together with extra options; `decode` to `offset_mapping` for
  a model with a denormalizer.
- These are absent: `convert_to_flatbuffer`, whose files are for SentencePiece's lite runtime (vocable has its own C
  library). From 0.2.1: the `*_as_immutable_proto` methods, `sample_encode_and_score`, `calculate_entropy` and
  `override_normalizer_spec`.
- Order of arguments: `encode`'s second may be `add_bos`, as in 0.2.3, or `out_type`. `nbest_encode` and
  `parallel_encode` take their options by keyword.

Under `vocable run`, the `spm_*` commands have the flags and output of Debian's `sentencepiece` 0.1.97. Of a
repeated flag they take the last, as those do; `SentencePieceTrainer.train` takes the first, as the Python package
does. The commands differ in these ways.

- Ids are 0.2.3's, which can differ from 0.1.97's where two unigram paths all but tie.
- Bad input: a line that is not UTF-8, or an id that is no number, is an error with its file and line. SentencePiece
  reads U+FFFD, and 0.
- `--output` is written whole or not at all.
- `--vocabulary` leaves the pieces of byte fallback in use.
- `--help`, `--version` have their own text.
- `spm_normalize` is not replaced.
"""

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
