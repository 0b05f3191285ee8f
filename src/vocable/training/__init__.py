"""Training a tokenizer from a corpus, and carrying a model's weights over to an edited vocabulary."""

from vocable.editing.embeddings import carry_rows
from vocable.errors import SizeError
from vocable.training.options import KINDS, PRESETS
from vocable.training.trainer import train, train_sizes

__all__ = ["KINDS", "PRESETS", "SizeError", "carry_rows", "train", "train_sizes"]
