"""vocable inside transformers. Importing this does not import transformers."""

from vocable.compat.transformers.auto import AutoTokenizer, accelerate
from vocable.compat.transformers.hotwords import HotwordLogitsProcessor

__all__ = ["AutoTokenizer", "HotwordLogitsProcessor", "accelerate"]
