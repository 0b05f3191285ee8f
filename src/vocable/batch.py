"""The ids of many texts, stored flat."""

from vocable.engine.batch import Batch, Loss

__all__ = ["Batch", "Loss"]
