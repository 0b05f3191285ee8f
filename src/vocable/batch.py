"""The ids of many texts, stored flat."""

from vocable._util.public import publish
from vocable.engine.batch import Batch, Loss, _unpickle

__all__ = ["Batch", "Loss"]
publish(__name__, Batch, Loss, _unpickle)
