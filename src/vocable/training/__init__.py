"""From a corpus to counts to a Spec; and extending and pruning a vocabulary."""

from vocable.training.layout import SizeError
from vocable.training.options import KINDS, PRESETS
from vocable.training.trainer import train

__all__ = ["KINDS", "PRESETS", "SizeError", "train"]
